/* What the parts of `hwtally compare` share. */
#ifndef HWT_CLI_COMPARE_H
#define HWT_CLI_COMPARE_H

#include "commands.h"
#include "run/command.h"
#include "run/paired.h"

struct compare_request {
    bool benchmarks;
    bool shell;
    bool show_output;
    bool has_warm_up;
    uint64_t warm_up;
    uint64_t runs;
    const char *filter;
    const char *prepare_text;

    struct options *options;
    struct command commands[2];
    struct command prepare;
    struct document listings[2]; /* of the benchmarks in each program */
    struct comparison comparison;

    /* For the progress bar. */
    const char *stage;
    size_t stages_done;
    uint64_t drawn_ns;
};

/* Both add rows to the request's comparison. */
int compare_commands(struct compare_request *request);
int compare_benchmarks(struct compare_request *request);

int compare_check_ending(const struct ending *ending, const char *label, hwtally_error *error);
/* Runs a command that is not measured, and fails unless it succeeds. */
int compare_run(const struct compare_request *request, const struct command *command, const char *label);
int compare_prepare(const struct compare_request *request);
/* Fills in the rest of the pairing, runs it with a progress bar, and gives two results of that kind and those
 * names, which live as long as the comparison. */
int compare_in_turns(struct compare_request *request, struct pairing pairing, enum result_kind kind,
                     const char *const names[2], struct result **results);

#endif
