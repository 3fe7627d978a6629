/* Building a list of arguments, starting the program, and the loop that waits for it between callbacks. */
#include "run/command.h"

#include "sys/clock.h"
#include "sys/files.h"
#include "sys/launch.h"
#include "sys/usage.h"

enum { STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND = 127 };

void hwt_command_add(struct pool *pool, struct command *command, const char *argument)
{
    if (!command->arguments) {
        size_t empty = 0;
        if (!POOL_APPEND(pool, command->arguments, empty))
            return;
    }

    /* The array has one more element than the command counts: its nullptr. The argument takes the place of
     * that, and the appended element is the new nullptr. */
    size_t length = command->count + 1;
    if (!POOL_APPEND(pool, command->arguments, length))
        return;
    command->arguments[command->count++] = (char *)(uintptr_t)argument;
}

void hwt_command_add_all(struct pool *pool, struct command *command, const struct command *other)
{
    for (size_t i = 0; i < other->count; i++)
        hwt_command_add(pool, command, other->arguments[i]);
}

static int fail_to_start(const char *program, int code, struct ending *ending, hwtally_error *error)
{
    if (code == ENOENT) {
        ending->status = STATUS_NOT_FOUND;
        return FAIL(error, code, "cannot run %.300s: not found", program);
    }

    ending->status = STATUS_CANNOT_RUN;
    return FAIL(error, code, "cannot run %.300s: %s", program, strerror(code));
}

int hwt_command_check(const struct command *command, struct ending *ending, hwtally_error *error)
{
    char path[PATH_MAX];
    int result = hwt_sys_find_program(command->arguments[0], path);
    return result < 0 ? fail_to_start(command->arguments[0], -result, ending, error) : 0;
}

/* False if the ticker asks to stop. Ticks keep to their original schedule, and missed ones are skipped. */
static bool tick_if_due(const struct ticker *ticker, uint64_t *next_tick_ns)
{
    uint64_t now = hwt_sys_now();
    if (now < *next_tick_ns)
        return true;

    uint64_t missed_ticks = (now - *next_tick_ns) / ticker->period_ns;
    *next_tick_ns += (missed_ticks + 1) * ticker->period_ns;
    return ticker->tick(ticker->context);
}

static int64_t time_until(uint64_t deadline_ns)
{
    uint64_t now = hwt_sys_now();
    return deadline_ns > now ? (int64_t)(deadline_ns - now) : 0;
}

static int64_t shorter_timeout(int64_t one, int64_t other)
{
    if (one == FOREVER)
        return other;
    if (other == FOREVER)
        return one;
    return one < other ? one : other;
}

int hwt_command_run(const struct command *command, const struct ticker *ticker, drain_function *drain,
                    struct ending *ending, hwtally_error *error)
{
    hwt_sys_begin_supervising();
    *ending = (struct ending){};
    uint64_t next_tick_ns = 0;
    if (ticker)
        next_tick_ns = hwt_sys_now() + ticker->period_ns;

    bool has_program = command->count > 0;
    int child = 0;
    if (has_program && command->starter)
        child = hwt_sys_starter_spawn(command->starter, command->arguments, command->surroundings);
    else if (has_program)
        child = hwt_sys_spawn(command->arguments, command->surroundings);
    if (child < 0)
        return fail_to_start(command->arguments[0], -child, ending, error);

    for (;;) {
        int64_t timeout = FOREVER;
        if (ticker) {
            bool goes_on = tick_if_due(ticker, &next_tick_ns);
            if (!goes_on && !has_program)
                return 0;
            timeout = time_until(next_tick_ns);
        }
        if (drain)
            timeout = shorter_timeout(timeout, drain());

        if (hwt_sys_wait(child, timeout, &ending->status, &ending->signal))
            return 0;
        if (!has_program && hwt_sys_interruption())
            return 0;
    }
}

/* Such as ": no such file", from the last line that has any text; "" if there is none. */
static const char *last_words(struct pool *pool, const char *errors)
{
    const char *text = hwt_trimmed(pool, errors, strlen(errors));
    const char *line = strrchr(text, '\n');
    line = line ? line + 1 : text;

    /* A benchmark program's message would say our name twice. */
    const char *message = hwt_after(line, "hwtally: ");
    return *line ? hwt_pool_text(pool, ": %s", message ? message : line) : "";
}

int hwt_check_ending(const struct ending *ending, const char *label, hwtally_error *error)
{
    const char *errors = hwt_sys_take_errors();
    if (hwt_sys_interruption())
        return FAIL(error, EINTR, "interrupted");
    if (ending->status == 0)
        return 0;

    struct pool pool = {};
    if (ending->signal)
        hwt_error_set(error, ECHILD, "%.200s was killed by signal %d (%s)%s", label, ending->signal,
                      strsignal(ending->signal), last_words(&pool, errors));
    else
        hwt_error_set(error, ECHILD, "%.200s failed with exit status %d%s", label, ending->status,
                      last_words(&pool, errors));
    hwt_pool_free(&pool);
    return -ECHILD;
}

/* A `main` may have taken its own arguments out of those that it gave the harness, so they come from the
 * kernel. */
int hwt_own_command(struct pool *pool, struct command *command, hwtally_error *error)
{
    char path[PATH_MAX];
    size_t length = 0;
    const char *line = hwt_sys_read_whole(pool, "/proc/self/cmdline", &length);
    if (!pool->failed && (!line || !hwt_sys_own_program(path)))
        return FAIL(error, ENOENT, "cannot find this program's own file; is /proc mounted?");

    if (!pool->failed)
        hwt_command_add(pool, command, hwt_pool_copy(pool, path));
    for (size_t at = line ? strlen(line) + 1 : length; at < length; at += strlen(line + at) + 1)
        hwt_command_add(pool, command, line + at);
    return pool->failed ? OUT_OF_MEMORY(error) : 0;
}

void hwt_wait_for_orphans(void)
{
    enum { LONGEST_WAIT_NS = 1'000'000'000, STEP_NS = 2'000'000 };
    uint64_t start = hwt_sys_now();

    while (hwt_sys_has_unreaped_children()) {
        if (hwt_sys_interruption() || hwt_sys_now() - start >= LONGEST_WAIT_NS)
            return;

        int status = 0;
        int signal = 0;
        hwt_sys_wait(0, STEP_NS, &status, &signal);
    }
}
