/* What `hwtally compare` was asked to do, and the comparison that it builds. */
#ifndef HWT_CLI_COMPARE_REQUEST_H
#define HWT_CLI_COMPARE_REQUEST_H

#include "progress.h"
#include "run/command.h"
#include "run/options.h"

/* Arrays of two have the old side first and then the new. */
struct compare_request {
    bool benchmarks;
    bool shell;
    bool show_output;
    bool has_warm_up;
    bool has_runs;
    uint64_t warm_up;
    uint64_t runs;
    const char *filter; /* nullptr unless it was given, as for the next */
    const char *prepare_text;

    struct options *options;
    struct command commands[2];
    struct command prepare;

    struct document listings[2]; /* of the benchmarks in each program; the comparison points into them */
    struct comparison comparison;
    struct progress progress;
};

#endif
