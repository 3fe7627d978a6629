/* Running a program to its end. */
#ifndef HWT_RUN_COMMAND_H
#define HWT_RUN_COMMAND_H

#include "base/error.h"
#include "base/text.h"

struct command {
    char **arguments; /* ends with NULL */
    size_t count;
    bool quiet; /* its standard streams are /dev/null */
};

/* As a shell has them: 128 + N for a signal, 127 if the program was not found, 126 if it could not be run. */
struct ending {
    int status;
    int signal;
};

/* Called every `period_ns` while a program runs. Returning false ends a wait that has no program. */
struct ticker {
    uint64_t period_ns;
    bool (*tick)(void *context);
    void *context;
};

void hwt_command_add(struct pool *pool, struct command *command, const char *argument);
/* Splits at blanks, as a shell would, with its quotes and backslashes but none of its expansions. */
int hwt_command_split(struct pool *pool, const char *line, struct command *command, hwtally_error *error);
/* The arguments as one line, quoted where a shell would need that. */
const char *hwt_command_text(struct pool *pool, const struct command *command);

/* Fails only if the program could not be started. With no arguments it waits for Ctrl-C or for the ticker,
 * which may be NULL. */
int hwt_command_run(const struct command *command, const struct ticker *ticker, struct ending *ending,
                    hwtally_error *error);
/* Fails, naming the command by `label`, unless it exited with 0 and we were not interrupted. */
int hwt_command_check(const struct ending *ending, const char *label, hwtally_error *error);

#endif
