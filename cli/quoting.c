/* The quoting rules of a POSIX shell. Its operators, such as a pipe, are refused instead of passed on. */
#include "quoting.h"

#define SHELL_OPERATORS "|&;<>`"
#define ESCAPABLE_IN_DOUBLE_QUOTES "\"\\$`"
#define NEEDS_QUOTES BLANKS "'\"\\|&;<>()$`*?[]#~!{}"
/* A single quote inside single quotes: close them, escape it, and open them again. */
#define QUOTED_QUOTE "'\\''"

/* `quote` is the quote that is open, or '\0'. */
static bool starts_with_escape(const char *text, char quote)
{
    if (text[0] != '\\' || !text[1])
        return false;
    if (quote == '"')
        return strchr(ESCAPABLE_IN_DOUBLE_QUOTES, text[1]) != nullptr;
    return !quote;
}

/* Copies one word without its quoting, and notes the last unquoted operator in it. Gives the text after the
 * word, or nullptr if a quote is left open. */
static const char *unquote(const char *text, char *word, char *shell_operator)
{
    char quote = '\0';
    for (; *text && (quote || !strchr(BLANKS, *text)); text++) {
        if (starts_with_escape(text, quote)) {
            text++;
            *word++ = *text;
        } else if (*text == quote) {
            quote = '\0';
        } else if (!quote && (*text == '"' || *text == '\'')) {
            quote = *text;
        } else if (!quote && strchr(SHELL_OPERATORS, *text)) {
            *shell_operator = *text;
        } else {
            *word++ = *text;
        }
    }

    return quote ? nullptr : text;
}

int hwt_command_split(struct pool *pool, const char *line, struct command *command, hwtally_error *error)
{
    /* The words follow one another in one zeroed buffer. Together they are no longer than the line. */
    char *word = POOL_ARRAY(pool, char, strlen(line) + 1);
    if (!word)
        return OUT_OF_MEMORY(error);

    for (const char *rest = line + strspn(line, BLANKS); *rest; rest += strspn(rest, BLANKS)) {
        char shell_operator = '\0';
        rest = unquote(rest, word, &shell_operator);
        if (!rest)
            return FAIL(error, EINVAL, "a quote is left open in: %.300s", line);
        if (shell_operator)
            return FAIL(error, EINVAL, "'%c' needs a shell; add --shell, or quote it, in: %.300s",
                        shell_operator, line);

        hwt_command_add(pool, command, word);
        word += strlen(word) + 1;
    }

    if (pool->failed)
        return OUT_OF_MEMORY(error);
    if (command->count == 0)
        return FAIL(error, EINVAL, "a command is empty");
    return 0;
}

/* Writes the word at `end`, and gives the new end. */
static char *append_word(char *end, const char *word)
{
    if (*word && !strpbrk(word, NEEDS_QUOTES))
        return stpcpy(end, word);

    *end++ = '\'';
    for (; *word; word++) {
        if (*word == '\'')
            end = stpcpy(end, QUOTED_QUOTE);
        else
            *end++ = *word;
    }
    return stpcpy(end, "'");
}

const char *hwt_command_text(struct pool *pool, const struct command *command)
{
    /* At worst every character is a single quote. A word also has two quotes around it and a space. */
    size_t size = 1;
    for (size_t i = 0; i < command->count; i++)
        size += strlen(QUOTED_QUOTE) * strlen(command->arguments[i]) + strlen("'' ");
    char *text = POOL_ARRAY(pool, char, size);
    if (!text)
        return "";

    char *end = text;
    for (size_t i = 0; i < command->count; i++) {
        if (i > 0)
            *end++ = ' ';
        end = append_word(end, command->arguments[i]);
    }
    return text;
}
