/* A recursive-descent parser that writes postfix steps, and the stack machine that runs them. */
#include "event/formula.h"

#include <float.h>

#define SPACES " \t"
#define ITEM_ENDS ",;\r\n"
#define OPERATORS "+-*/"

struct parser {
    struct pool *pool;
    hwtally_error *error;
    const char *name;
    struct formula *formula;
    struct formula_step *steps;
    const char *next;
    unsigned depth;
};

/* The length of the number, name or operator at `text`. A PMU's terms, between its two slashes, may hold
 * commas. */
static size_t word_length(const char *text)
{
    bool may_have_terms = !hwt_after(text, "mem:") && *text != '/';
    bool in_terms = false;
    size_t length = 0;

    for (; text[length] && !strchr(BLANKS "();", text[length]) && (in_terms || text[length] != ','); length++)
        if (text[length] == '/' && may_have_terms)
            in_terms = !in_terms;
    return length;
}

size_t hwt_formula_length(const char *text)
{
    const char *end = text;
    for (;;) {
        end += strspn(end, SPACES "()");
        if (!*end || strchr(ITEM_ENDS, *end))
            return (size_t)(end - text);
        end += word_length(end);
    }
}

int hwt_reject_formula(const char *name, const char *text, size_t offset, int code, const char *cause,
                       hwtally_error *error)
{
    if (!text[offset])
        return FAIL(error, code, "in the metric '%.64s', at the end of its formula: %.300s", name, cause);
    return FAIL(error, code, "in the metric '%.64s', at character %zu of its formula ('%.40s'): %.300s", name,
                offset + 1, text + offset, cause);
}

static int reject(const struct parser *parser, int code, const char *cause)
{
    const char *text = parser->formula->text;
    return hwt_reject_formula(parser->name, text, (size_t)(parser->next - text), code, cause, parser->error);
}

static void advance(struct parser *parser, size_t length)
{
    parser->next += length;
    parser->next += strspn(parser->next, SPACES);
}

static void add_step(struct parser *parser, struct formula_step step)
{
    struct formula_step *added = POOL_APPEND(parser->pool, parser->steps, parser->formula->step_count);
    if (added)
        *added = step;
}

static enum input_kind kind_of_input(const char *name)
{
    if (hwt_same_word(name, DURATION_NAME))
        return INPUT_WALL_TIME;
    if (hwt_same_word(name, ITEMS_NAME))
        return INPUT_ITEMS;
    if (hwt_same_word(name, BYTES_NAME))
        return INPUT_BYTES;
    return hwt_same_word(name, CALLS_NAME) ? INPUT_CALLS : INPUT_EVENT;
}

static uint32_t builtin_key_of(const char *name)
{
    struct builtin builtin;
    return hwt_find_builtin(name, &builtin) ? hwt_builtin_key(builtin) : 0;
}

static int add_input(struct parser *parser, const char *name)
{
    struct formula *formula = parser->formula;
    size_t index = 0;
    while (index < formula->input_count && strcmp(formula->inputs[index].name, name) != 0)
        index++;
    if (index == FORMULA_MAX_INPUTS)
        return reject(parser, E2BIG,
                      hwt_pool_text(parser->pool, "it names more than %d events", FORMULA_MAX_INPUTS));

    if (index == formula->input_count) {
        struct formula_input *input = POOL_APPEND(parser->pool, formula->inputs, formula->input_count);
        if (input)
            *input = (struct formula_input){.name = name,
                                            .event = name,
                                            .kind = kind_of_input(name),
                                            .builtin = builtin_key_of(name),
                                            .offset = (size_t)(parser->next - formula->text)};
    }
    add_step(parser, (struct formula_step){.what = PUSH_INPUT, .input = (unsigned)index});
    return 0;
}

/* True for "a/b", "a*b" and the like. An event's name has no such signs but a PMU's pair of slashes. */
static bool holds_operator(const char *word)
{
    size_t slashes = 0;
    for (const char *letter = word; *letter; letter++)
        slashes += *letter == '/';

    bool has_lone_slash = slashes % 2 == 1 && !hwt_after(word, "mem:");
    return has_lone_slash || strpbrk(word, "+*") || *word == '-' || word[strlen(word) - 1] == '-';
}

static int parse_word(struct parser *parser)
{
    size_t length = word_length(parser->next);
    if (length == 0 || (length == 1 && strchr(OPERATORS, *parser->next)))
        return reject(parser, EINVAL, "a number, an event or '(' should be here");
    const char *word = hwt_pool_slice(parser->pool, parser->next, length);
    if (parser->pool->failed)
        return OUT_OF_MEMORY(parser->error);

    double number = 0;
    int result = 0;
    if (strchr(DIGITS ".-", *word) && hwt_parse_real(word, &number))
        add_step(parser, (struct formula_step){.what = PUSH_NUMBER, .number = number});
    else if (holds_operator(word))
        result =
            reject(parser, EINVAL, "an operator needs a blank on each side, since names hold '-' and '/'");
    else if (hwt_made_of(word, DIGITS ".eE-"))
        result = reject(parser, EINVAL, "this is not a number in range");
    else if (strpbrk(word, "@{}?[") || !strchr(NAME_CHARACTERS, *word))
        result = reject(parser, EINVAL, "this is not the name of one event");
    else
        result = add_input(parser, word);

    advance(parser, length);
    return result;
}

static int parse_sum(struct parser *parser);

static int parse_operand(struct parser *parser) // NOLINT(misc-no-recursion): the depth has a limit
{
    if (*parser->next != '(')
        return parse_word(parser);
    if (parser->depth == FORMULA_MAX_DEPTH)
        return reject(parser, E2BIG,
                      hwt_pool_text(parser->pool, "brackets nest more than %d deep", FORMULA_MAX_DEPTH));

    parser->depth++;
    advance(parser, 1);
    int result = parse_sum(parser);
    if (result < 0)
        return result;
    if (*parser->next != ')')
        return reject(parser, EINVAL, "an operator or ')' should be here");

    parser->depth--;
    advance(parser, 1);
    return 0;
}

/* True if one of these operators is next, with a blank before it and a blank or the end after it. */
static bool is_at_operator(const struct parser *parser, const char *signs)
{
    const char *next = parser->next;
    return *next && strchr(signs, *next) && strchr(SPACES, next[-1]) && strchr(SPACES, next[1]);
}

static int parse_product(struct parser *parser) // NOLINT(misc-no-recursion)
{
    int result = parse_operand(parser);
    while (result == 0 && is_at_operator(parser, "*/")) {
        enum step_kind what = *parser->next == '*' ? MULTIPLY : DIVIDE;
        advance(parser, 1);
        result = parse_operand(parser);
        add_step(parser, (struct formula_step){.what = what});
    }
    return result;
}

static int parse_sum(struct parser *parser) // NOLINT(misc-no-recursion)
{
    int result = parse_product(parser);
    while (result == 0 && is_at_operator(parser, "+-")) {
        enum step_kind what = *parser->next == '+' ? ADD : SUBTRACT;
        advance(parser, 1);
        result = parse_product(parser);
        add_step(parser, (struct formula_step){.what = what});
    }

    if (result == 0 && *parser->next && strchr(OPERATORS, *parser->next))
        return reject(parser, EINVAL, "an operator needs a blank on each side, since names hold '-' and '/'");
    return result;
}

int hwt_parse_formula(struct pool *pool, const char *name, const char *text, struct formula *formula,
                      hwtally_error *error)
{
    *formula = (struct formula){.text = text};
    if (strnlen(text, FORMULA_MAX_BYTES + 1) > FORMULA_MAX_BYTES)
        return FAIL(error, E2BIG, "the formula of the metric '%.64s' is longer than %d bytes", name,
                    FORMULA_MAX_BYTES);

    struct parser parser = {.pool = pool, .error = error, .name = name, .formula = formula, .next = text};
    advance(&parser, 0);
    int result = parse_sum(&parser);
    formula->steps = parser.steps;

    if (pool->failed)
        return OUT_OF_MEMORY(error);
    if (result == 0 && *parser.next == ')')
        return reject(&parser, EINVAL, "this ')' has no '('");
    if (result == 0 && *parser.next)
        return reject(&parser, EINVAL, "an operator should be here");
    return result;
}

bool hwt_input_names(const struct formula_input *input, const char *name, struct quantity quantity)
{
    if (!input->builtin)
        return hwt_same_word(input->name, name);
    return input->builtin == quantity.builtin &&
           strcmp(hwt_builtin_suffix(input->name), hwt_builtin_suffix(name)) == 0;
}

static const struct formula_step dividing[] = {{.what = PUSH_INPUT, .input = 0},
                                               {.what = PUSH_INPUT, .input = 1},
                                               {.what = DIVIDE},
                                               {.what = PUSH_NUMBER, .number = 100},
                                               {.what = MULTIPLY}};
const struct formula hwt_quotient = {.steps = dividing, .step_count = 3};
const struct formula hwt_percentage = {.steps = dividing, .step_count = LENGTH(dividing)};

static long double apply(enum step_kind what, long double left, long double right)
{
    switch (what) {
    case ADD:
        return left + right;
    case SUBTRACT:
        return left - right;
    case MULTIPLY:
        return left * right;
    default:
        return left / right;
    }
}

bool hwt_evaluate(const struct formula *formula, const long double *inputs, long double *result)
{
    /* Each level of brackets holds at most a sum and a product that wait for their right sides. */
    long double stack[2 * (FORMULA_MAX_DEPTH + 1) + 1];
    size_t height = 0;
    stack[0] = 0;

    for (const struct formula_step *step = formula->steps; step < formula->steps + formula->step_count;
         step++) {
        if (step->what == PUSH_NUMBER || step->what == PUSH_INPUT) {
            stack[height++] = step->what == PUSH_NUMBER ? step->number : inputs[step->input];
            continue;
        }
        if (height < 2)
            return false;

        height--;
        if (step->what == DIVIDE && stack[height] == 0)
            return false;
        stack[height - 1] = apply(step->what, stack[height - 1], stack[height]);
    }

    /* Adding 0 turns a negative zero into a plain one. */
    *result = stack[0] + 0.0L;
    return *result >= -DBL_MAX && *result <= DBL_MAX;
}
