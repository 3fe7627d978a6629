/* The ways of running programs that `hwtally compare` uses both for commands and for benchmarks. */
#ifndef HWT_CLI_COMPARE_RUN_H
#define HWT_CLI_COMPARE_RUN_H

#include "compare_request.h"
#include "run/paired.h"

/* Comes before all else here. It also adds to the options' events those that the metrics need. */
int compare_set_rules(struct compare_request *request);

/* Fails, naming the command by `label`, unless it exited with 0 and we were not interrupted. */
int compare_check_ending(const struct ending *ending, const char *label, hwtally_error *error);
/* Runs a command without measuring it, and checks how it ended. */
int compare_run(const struct compare_request *request, const struct command *command, const char *label);
/* Runs the command of --prepare, if there is one. */
int compare_prepare(const struct compare_request *request);

/* Samples the two sides in turns, with a progress bar, and adds a row to the request's comparison for two
 * results of that kind and those names. The pairing needs only its `sample` and `context`. */
int compare_in_turns(struct compare_request *request, struct pairing pairing, enum result_kind kind,
                     const char *const names[2]);

#endif
