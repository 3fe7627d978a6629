/* Parameters work as hyperfine's do: every operand is taken with every combination of their values, and
 * {NAME} is replaced in the text before it is split into words. */
#include "compare_contenders.h"

#include "quoting.h"

enum { MOST_CONTENDERS = 1000 };

/* A backslash keeps a comma or a backslash in a value. */
static struct texts split_values(struct pool *pool, const char *list)
{
    struct texts values = {};
    char *end = POOL_ARRAY(pool, char, strlen(list) + 1);
    if (!end)
        return values;

    hwt_add_text(pool, &values, end);
    for (; *list; list++) {
        if (*list == ',') {
            hwt_add_text(pool, &values, ++end);
            continue;
        }
        if (*list == '\\' && (list[1] == ',' || list[1] == '\\'))
            list++;
        *end++ = *list;
    }

    for (size_t i = 0; i < values.count; i++)
        values.items[i] = hwt_trimmed(pool, values.items[i], strlen(values.items[i]));
    return values;
}

int compare_add_parameter(struct compare_request *request, const char *name, const char *values)
{
    struct options *options = request->options;
    if (!values || !*name)
        return FAIL(&options->error, EINVAL, "-L takes a name and its values, such as -L level 1,6,9");
    for (size_t i = 0; i < request->parameter_count; i++)
        if (strcmp(request->parameters[i].name, name) == 0)
            return FAIL(&options->error, EINVAL, "-L %.100s is given twice", name);

    struct parameter *added = POOL_APPEND(&options->pool, request->parameters, request->parameter_count);
    if (added)
        *added = (struct parameter){name, split_values(&options->pool, values)};
    return 0;
}

/* The combinations are numbered with the first parameter changing fastest. */
static const char *value_in(const struct compare_request *request, size_t parameter, size_t combination)
{
    for (size_t i = 0; i < parameter; i++)
        combination /= request->parameters[i].values.count;

    const struct texts *values = &request->parameters[parameter].values;
    return values->items[combination % values->count];
}

/* The length of "{NAME}" if the text starts with that, and otherwise 0. */
static size_t mention_length(const char *text, const char *name)
{
    size_t length = strlen(name);
    if (text[0] != '{' || strncmp(text + 1, name, length) != 0 || text[1 + length] != '}')
        return 0;
    return length + 2;
}

/* A value is never searched for further names. */
static const char *filled_in(const struct compare_request *request, const char *text, size_t combination)
{
    struct pool *pool = &request->options->pool;
    struct texts pieces = {};
    const char *copied = text;

    for (const char *brace = strchr(text, '{'); brace; brace = strchr(brace + 1, '{')) {
        for (size_t i = 0; i < request->parameter_count && brace >= copied; i++) {
            size_t length = mention_length(brace, request->parameters[i].name);
            if (length == 0)
                continue;
            hwt_add_text(pool, &pieces, hwt_pool_slice(pool, copied, (size_t)(brace - copied)));
            hwt_add_text(pool, &pieces, value_in(request, i, combination));
            copied = brace + length;
        }
    }

    hwt_add_text(pool, &pieces, copied);
    return hwt_join(pool, pieces.items, pieces.count, "");
}

/* The command, and the values that do not show in it. */
static const char *default_label(const struct compare_request *request, const char *operand,
                                 size_t combination)
{
    struct pool *pool = &request->options->pool;
    const char *unseen = "";
    for (size_t i = 0; i < request->parameter_count; i++) {
        const char *name = request->parameters[i].name;
        if (!strstr(operand, hwt_pool_text(pool, "{%s}", name)))
            unseen = hwt_comma_joined(
                pool, unseen, hwt_pool_text(pool, "%s = %s", name, value_in(request, i, combination)));
    }
    return hwt_with_details(pool, filled_in(request, operand, combination), unseen);
}

/* An option is given once for all, once for each operand, or once for each contender. */
static const char *text_for(const struct compare_request *request, struct texts texts, size_t index,
                            size_t operand_count)
{
    if (texts.count == 0)
        return nullptr;
    return filled_in(request, texts.items[index % texts.count], index / operand_count);
}

static int check_counts(const struct compare_request *request, size_t operand_count)
{
    const struct {
        const char *option;
        size_t count;
    } repeated[] = {{"--command-name", request->names.count},
                    {"--setup", request->hooks[HOOK_SETUP].count},
                    {"--prepare", request->hooks[HOOK_PREPARE].count},
                    {"--cleanup", request->hooks[HOOK_CLEANUP].count}};

    for (size_t i = 0; i < LENGTH(repeated); i++) {
        size_t count = repeated[i].count;
        if (count > 1 && count != operand_count && count != request->contender_count)
            return FAIL(&request->options->error, EINVAL,
                        "%s is given %zu times; give it once, or once for each of the %zu commands",
                        repeated[i].option, count, request->contender_count);
    }
    return 0;
}

struct command compare_shell_command(struct pool *pool, const char *shell, const char *text)
{
    struct command command = {};
    hwt_command_add(pool, &command, shell);
    hwt_command_add(pool, &command, "-c");
    hwt_command_add(pool, &command, text);
    hwt_command_add(pool, &command, "sh"); /* the script's $0 */
    return command;
}

/* A benchmark program gets further arguments later. */
static int make_command(const struct compare_request *request, struct contender *contender)
{
    struct pool *pool = &request->options->pool;
    const char *text = contender->text;
    int result = 0;

    if (!request->shell)
        result = hwt_command_split(pool, text, &contender->command, &request->options->error);
    else if (request->benchmarks)
        contender->command =
            compare_shell_command(pool, request->shell, hwt_pool_text(pool, "%s \"$@\"", text));
    else
        contender->command = compare_shell_command(pool, request->shell, text);

    contender->command.surroundings = &request->measured;
    return result;
}

static int make_contender(struct compare_request *request, size_t index, char **operands,
                          size_t operand_count)
{
    struct contender *contender = &request->contenders[index];
    const char *operand = operands[index % operand_count];
    contender->text = filled_in(request, operand, index / operand_count);
    for (enum hook hook = 0; hook < HOOKS; hook++)
        contender->hooks[hook] = text_for(request, request->hooks[hook], index, operand_count);

    /* One name with no parameter in it would tell none apart, so it is the first's alone. */
    contender->label = text_for(request, request->names, index, operand_count);
    bool is_taken =
        index > 0 && request->names.count == 1 && strcmp(contender->label, request->names.items[0]) == 0;
    if (!contender->label || is_taken)
        contender->label = default_label(request, operand, index / operand_count);
    return make_command(request, contender);
}

static bool are_equal(const char *one, const char *other)
{
    return one == other || (one && other && strcmp(one, other) == 0);
}

/* hyperfine runs each command right after its own set-up. Here they take turns, after all the set-ups. */
static int reject_difference_in_set_up_alone(const struct compare_request *request)
{
    const struct contender *base = request->contenders;
    for (const struct contender *other = base + 1; other < base + request->contender_count; other++)
        if (are_equal(base->text, other->text) &&
            are_equal(base->hooks[HOOK_PREPARE], other->hooks[HOOK_PREPARE]) &&
            !are_equal(base->hooks[HOOK_SETUP], other->hooks[HOOK_SETUP]))
            return FAIL(
                &request->options->error, EINVAL,
                "the commands differ only in --setup, but they take turns after the last set-up, so both "
                "would measure the same thing; use --prepare, or have each set-up make a file of its own");
    return 0;
}

int compare_make_contenders(struct compare_request *request, char **operands, size_t count)
{
    struct options *options = request->options;
    size_t total = count;
    for (size_t i = 0; i < request->parameter_count && total <= MOST_CONTENDERS; i++)
        total *= request->parameters[i].values.count;

    if (total < 2)
        return FAIL(&options->error, EINVAL,
                    "compare takes two commands or more, each in quotes: the old and then the new");
    if (total > MOST_CONTENDERS)
        return FAIL(&options->error, E2BIG, "compare takes at most %d commands", MOST_CONTENDERS);
    request->contenders = POOL_ARRAY(&options->pool, struct contender, total);
    if (!request->contenders)
        return OUT_OF_MEMORY(&options->error);
    request->contender_count = total;

    int result = check_counts(request, count);
    for (size_t i = 0; i < total && result == 0; i++)
        result = make_contender(request, i, operands, count);
    if (options->pool.failed)
        return OUT_OF_MEMORY(&options->error);
    return result < 0 ? result : reject_difference_in_set_up_alone(request);
}
