/* Running a program to its end. */
#ifndef HWT_RUN_COMMAND_H
#define HWT_RUN_COMMAND_H

#include "base/error.h"
#include "base/text.h"
#include "sys/starter.h"

struct command {
    char **arguments; /* ends with nullptr */
    size_t count;
    const struct surroundings *surroundings; /* nullptr for our own */
    struct starter *starter;                 /* that is to start it, or nullptr */
};

/* How a program ended. */
struct ending {
    int status; /* as in a shell: 128 + N for signal N, 127 if it was not found, 126 if it could not be run */
    int signal; /* the one that killed it, or 0 */
};

/* `tick` is called every `period_ns` during a wait. If it returns false and the wait is not for a program,
 * the wait ends. */
struct ticker {
    uint64_t period_ns;
    bool (*tick)(void *context);
    void *context;
};

/* Empties ring buffers that fill while a program runs. Gives the nanoseconds within which it must be called
 * again, or FOREVER. */
typedef int64_t drain_function(void);

/* Both borrow the strings, and record any failure in the pool. */
void hwt_command_add(struct pool *pool, struct command *command, const char *argument);
void hwt_command_add_all(struct pool *pool, struct command *command, const struct command *other);

/* Fails only if the program could not be started. A command with no arguments starts nothing, and waits for
 * Ctrl-C or for the ticker to end the wait. `ticker` and `drain` may be nullptr. */
int hwt_command_run(const struct command *command, const struct ticker *ticker, drain_function *drain,
                    struct ending *ending, hwtally_error *error);
/* Fails in the same way, without starting anything, if the program is missing or may not be run. */
int hwt_command_check(const struct command *command, struct ending *ending, hwtally_error *error);

/* Fails, naming the program by `label`, unless it exited with 0 and we were not interrupted. The message ends
 * with the last that the program wrote to a drained stderr. */
int hwt_check_ending(const struct ending *ending, const char *label, hwtally_error *error);

/* This program again, with the arguments that it was started with. */
int hwt_own_command(struct pool *pool, struct command *command, hwtally_error *error);

/* The processes that a command left running have become our children. Most are about to end, but a daemon is
 * not, so the wait has a limit. */
void hwt_wait_for_orphans(void);

#endif
