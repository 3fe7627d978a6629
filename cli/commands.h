/* The commands. Each is a struct subcommand in the file of its name, declared here and listed in main.c,
 * which parses its options, runs it and reports its failure. */
#ifndef HWT_CLI_COMMANDS_H
#define HWT_CLI_COMMANDS_H

#include "run/options.h"

/* The exit status for a failure of any command but `stat`, which leaves the low ones to what it counts. */
enum { EXIT_TROUBLE = 2 };

/* Help that `compare` and `diff` share. */
#define ALLOW_HELP                                                                                           \
    "      --allow-new         accept results and events that only the new side has\n"                       \
    "      --allow-removed     accept results that only the old side has\n"
#define VERDICT_STATUS_HELP                                                                                  \
    "\nExit status: 0 the same or faster, 1 slower, 2 cannot compare, 3 inconclusive.\n"

struct subcommand {
    const char *name;
    const char *summary; /* its line in `hwtally --help` */
    struct syntax syntax;
    size_t state_size;  /* of the zeroed state that `syntax.take` and `run` are given */
    int failure_status; /* the exit status if its options are wrong, or `run` gives a negative errno */
    /* Gives the exit status, or a negative errno with the options' error filled in. */
    int (*run)(void *state, struct options *options, char **operands, size_t count);
};

extern const struct subcommand stat_command;
extern const struct subcommand list_command;
extern const struct subcommand encode_command;
extern const struct subcommand doctor_command;
extern const struct subcommand compare_command;
extern const struct subcommand diff_command;
extern const struct subcommand report_command;

#endif
