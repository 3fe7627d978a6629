#include "run/command.h"

#include "run/exec_watch.h"
#include "sys/clock.h"
#include "sys/launch.h"

void hwt_command_add(struct pool *pool, struct command *command, const char *argument)
{
    /* The array has one more element than the command counts: its NULL. */
    size_t length = command->arguments ? command->count + 1 : 0;
    if (length == 0 && !POOL_APPEND(pool, command->arguments, length))
        return;
    char **end = POOL_APPEND(pool, command->arguments, length);
    if (!end)
        return;
    end[-1] = (char *)(uintptr_t)argument;
    command->count++;
}

/* Copies one word without its quoting. Gives the text after it, or NULL if a quote is left open. */
static const char *unquote(const char *text, char *word, char *shell_character)
{
    char quote = '\0';
    for (; *text && (quote || !strchr(BLANKS, *text)); text++) {
        if (*text == '\\' && text[1] && (!quote || (quote == '"' && strchr("\"\\$`", text[1]))))
            *word++ = *++text;
        else if (quote ? *text == quote : *text == '"' || *text == '\'')
            quote = (char)(quote ? '\0' : *text);
        else if (!quote && strchr("|&;<>`", *text))
            *shell_character = *text;
        else
            *word++ = *text;
    }
    return quote ? NULL : text;
}

int hwt_command_split(struct pool *pool, const char *line, struct command *command, hwtally_error *error)
{
    char *word = POOL_ARRAY(pool, char, strlen(line) + 1);
    for (const char *rest = line + strspn(line, BLANKS); word && *rest; rest += strspn(rest, BLANKS)) {
        char shell_character = '\0';
        rest = unquote(rest, word, &shell_character);
        if (!rest)
            return FAIL(error, EINVAL, "a quote is left open in: %.300s", line);
        if (shell_character)
            return FAIL(error, EINVAL, "'%c' needs a shell; add --shell, or quote it, in: %.300s",
                        shell_character, line);
        hwt_command_add(pool, command, word);
        word += strlen(word) + 1;
    }
    if (pool->failed)
        return OUT_OF_MEMORY(error);
    return command->count ? 0 : FAIL(error, EINVAL, "a command is empty");
}

const char *hwt_command_text(struct pool *pool, const struct command *command)
{
    size_t size = 1;
    for (size_t i = 0; i < command->count; i++)
        size += 4 * strlen(command->arguments[i]) + 3;
    char *text = POOL_ARRAY(pool, char, size);
    char *end = text;
    for (size_t i = 0; text && i < command->count; i++) {
        const char *word = command->arguments[i];
        const char *quote = !*word || strpbrk(word, BLANKS "'\"\\|&;<>()$`*?[]#~!{}") ? "'" : "";
        end = stpcpy(stpcpy(end, i ? " " : ""), quote);
        for (; *word; word++)
            end = *word == '\'' ? stpcpy(end, "'\\''") : mempcpy(end, word, 1);
        end = stpcpy(end, quote);
    }
    return text ? text : "";
}

int hwt_command_run(const struct command *command, const struct ticker *ticker, struct ending *ending,
                    hwtally_error *error)
{
    hwt_sys_begin_supervising();
    *ending = (struct ending){0};
    uint64_t next_tick = ticker ? hwt_sys_now() + ticker->period_ns : 0;
    int child = command->count ? hwt_sys_spawn(command->arguments, command->quiet) : 0;
    if (child < 0) {
        ending->status = child == -ENOENT ? 127 : 126;
        return FAIL(error, -child, "cannot run %.300s: %s", command->arguments[0],
                    child == -ENOENT ? "not found" : strerror(-child));
    }
    for (;;) {
        uint64_t now = ticker ? hwt_sys_now() : 0;
        if (ticker && now >= next_tick) {
            if (!ticker->tick(ticker->context) && !child)
                return 0;
            next_tick += ((now - next_tick) / ticker->period_ns + 1) * ticker->period_ns;
            now = hwt_sys_now();
        }
        int64_t timeout = FOREVER;
        if (ticker)
            timeout = next_tick > now ? (int64_t)(next_tick - now) : 0;
        int64_t until_next_drain = (int64_t)hwt_exec_watch_drain();
        if (until_next_drain && (timeout == FOREVER || until_next_drain < timeout))
            timeout = until_next_drain;

        if (hwt_sys_wait(child, timeout, &ending->status, &ending->signal))
            return 0;
        if (!child && hwt_sys_interruption())
            return 0;
    }
}

int hwt_command_check(const struct ending *ending, const char *label, hwtally_error *error)
{
    if (hwt_sys_interruption())
        return FAIL(error, EINTR, "interrupted");
    if (ending->signal)
        return FAIL(error, ECHILD, "%.300s was killed by signal %d (%s)", label, ending->signal,
                    strsignal(ending->signal));
    return ending->status ? FAIL(error, ECHILD, "%.300s failed with exit status %d", label, ending->status)
                          : 0;
}
