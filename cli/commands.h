/* The commands, one to a file. main.c parses their options and reports their failures. */
#ifndef HWT_CLI_COMMANDS_H
#define HWT_CLI_COMMANDS_H

#include "run/options.h"

/* For every command but `stat`, whose statuses are its workload's. */
enum { EXIT_TROUBLE = 2 };

struct subcommand {
    const char *name;
    const char *summary;
    struct syntax syntax;
    size_t state_size; /* of the zeroed state that `syntax.take` and `run` are given */
    int failure_status;
    /* Gives the exit status, or a negative errno with the options' error filled in. */
    int (*run)(void *state, struct options *options, char **operands, size_t count);
};

extern const struct subcommand stat_command, list_command, encode_command, doctor_command, compare_command,
    diff_command, report_command;

#endif
