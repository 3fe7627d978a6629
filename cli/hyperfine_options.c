/* A table, which is searched before the options are parsed. */
#include "hyperfine_options.h"

#include "base/text.h"

#define RUNS_ADVICE "it runs until the verdict is clear; --runs fixes the number, and --time the length"
#define SCAN_ADVICE "list the values with -L"
#define SHELL_ADVICE "write --shell for sh, or --shell=PROGRAM"
#define STYLE_ADVICE "it chooses for itself; --format and NO_COLOR change the output"
#define EXPORT_ADVICE "-o FILE writes JSON, CSV, Markdown and more, by the file's ending"
#define BASE_ADVICE "the first command is the reference"

static const struct lacked {
    const char *word;
    const char *letter;
    const char *advice;
    /* If `compare` has an option of the same spelling: the values that show hyperfine's to be meant. */
    const char *values;
} lacked[] = {
    {"--min-runs", "-m", RUNS_ADVICE, nullptr},
    {"--max-runs", nullptr, RUNS_ADVICE, nullptr},
    {nullptr, "-M", RUNS_ADVICE, DIGITS},
    {"--parameter-scan", "-P", SCAN_ADVICE, nullptr},
    {"--parameter-step-size", "-D", SCAN_ADVICE, nullptr},
    {"--conclude", "-C", "--prepare runs before each run, and --cleanup after the last", nullptr},
    {nullptr, "-S", SHELL_ADVICE, nullptr},
    {"--shell", nullptr, SHELL_ADVICE, " none default sh bash dash zsh fish "},
    {"--output", nullptr, "write --stdout pipe, --stdout null or --show-output", " null pipe inherit "},
    {"--style", nullptr, STYLE_ADVICE, nullptr},
    {"--sort", nullptr, STYLE_ADVICE, nullptr},
    {"--time-unit", "-u", STYLE_ADVICE, nullptr},
    {"--reference", nullptr, BASE_ADVICE, nullptr},
    {"--reference-name", nullptr, BASE_ADVICE, nullptr},
    {"--export-json", nullptr, EXPORT_ADVICE, nullptr},
    {"--export-csv", nullptr, EXPORT_ADVICE, nullptr},
    {"--export-markdown", nullptr, EXPORT_ADVICE, nullptr},
    {"--export-asciidoc", nullptr, EXPORT_ADVICE, nullptr},
    {"--export-orgmode", nullptr, EXPORT_ADVICE, nullptr},
};

/* The option's value if it is spelt so, "" if it has none, and nullptr if it is another option. */
static const char *value_of(const char *option, const char *next, const char *spelling)
{
    if (!spelling || strncmp(option, spelling, strlen(spelling)) != 0)
        return nullptr;

    const char *rest = option + strlen(spelling);
    if (!*rest)
        return next ? next : "";
    if (spelling[1] != '-')
        return rest;
    return *rest == '=' && strcmp(spelling, "--shell") != 0 ? rest + 1 : nullptr;
}

/* `values` is a set of characters for a letter, and a list of words between blanks for a word. */
static bool is_hyperfines_value(const struct lacked *row, const char *value)
{
    if (!row->values)
        return true;
    if (row->letter)
        return hwt_made_of(value, row->values);

    size_t length = strlen(value);
    for (const char *word = row->values; word[1]; word = strchr(word + 1, ' '))
        if (strcspn(word + 1, " ") == length && strncmp(word + 1, value, length) == 0)
            return true;
    return false;
}

static int reject_if_lacked(const char *option, const char *next, hwtally_error *error)
{
    for (const struct lacked *row = lacked; row < lacked + LENGTH(lacked); row++) {
        const char *spelling = value_of(option, next, row->word) ? row->word : row->letter;
        const char *value = value_of(option, next, spelling);
        if (value && is_hyperfines_value(row, value))
            return FAIL(error, EINVAL, "compare does not have hyperfine's %s%s%.20s: %s", spelling,
                        row->values ? " " : "", row->values ? value : "", row->advice);
    }
    return 0;
}

/* True if the argument is one of our options whose value is the next argument. */
static bool takes_next(const struct option *words, const char *argument)
{
    for (const struct option *word = words; word->name; word++) {
        bool is_word = argument[1] == '-' && strcmp(argument + 2, word->name) == 0;
        bool is_letter = argument[1] == word->val && !argument[2];
        if (is_word || is_letter)
            return word->has_arg == required_argument;
    }
    return false;
}

/* Values, such as the "-march=native" in "-L flag -march=native,-O2", are no options. */
int hwt_reject_hyperfine_options(char **argv, const struct option *words, hwtally_error *error)
{
    int result = 0;
    for (char **at = argv + 1; *at && strcmp(*at, "--") != 0 && result == 0; at++) {
        if (**at != '-' || !(*at)[1])
            continue;

        result = reject_if_lacked(at[0], at[1], error);
        bool takes_two = strcmp(*at, "-L") == 0 || strcmp(*at, "--parameter-list") == 0;
        for (int values = takes_next(words, *at) + takes_two; values > 0 && at[1]; values--)
            at++;
    }
    return result;
}
