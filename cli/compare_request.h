/* What `hwtally compare` was asked to do, and the comparison that it builds. */
#ifndef HWT_CLI_COMPARE_REQUEST_H
#define HWT_CLI_COMPARE_REQUEST_H

#include "run/command.h"
#include "run/options.h"
#include "run/paired.h"

/* What -L gave. */
struct parameter {
    const char *name;
    struct texts values;
};

/* Unmeasured commands for a shell. */
enum hook { HOOK_SETUP, HOOK_PREPARE, HOOK_CLEANUP, HOOKS };

/* One of the commands that are compared, with its parameters filled in. */
struct contender {
    const char *text;
    const char *label;
    struct command command;
    const char *hooks[HOOKS]; /* each may be nullptr */
};

struct compare_request {
    bool benchmarks;
    const char *shell; /* nullptr for none */
    bool show_output;
    bool discards_output;
    bool ignores_failure;
    bool has_warm_up;
    uint64_t warm_up;
    uint64_t runs;     /* 0 unless it was given */
    const char *input; /* nullptr unless it was given */
    struct texts filters;
    struct texts names;
    struct texts hooks[HOOKS];
    struct parameter *parameters;
    size_t parameter_count;

    struct options *options;
    struct contender *contenders; /* the first is the old side, and each other a new side */
    size_t contender_count;
    struct surroundings measured; /* of the contenders */
    struct surroundings unmeasured;

    struct comparison comparison;
    struct texts failures; /* of single contests */
    struct progress progress;
};

#endif
