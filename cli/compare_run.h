/* The ways of running programs that `hwtally compare` uses both for commands and for benchmarks. */
#ifndef HWT_CLI_COMPARE_RUN_H
#define HWT_CLI_COMPARE_RUN_H

#include "compare_request.h"

/* It also adds to the options' events those that the metrics need. */
int compare_set_rules(struct compare_request *request);
/* With the limits and the progress bar that the options ask for. `budget_ns` is the default for --time. */
struct pairing compare_pairing(struct compare_request *request, uint64_t budget_ns);

/* Runs a command without measuring it. Gives -ECHILD, naming it by `label`, if it fails. */
int compare_run(const struct compare_request *request, const struct command *command, const char *label);
/* Runs a contender's --prepare, and checks that its input is there. */
int compare_prepare(const struct compare_request *request, const struct contender *contender);
/* Runs each different --setup or --cleanup once. */
int compare_run_hooks(const struct compare_request *request, enum hook hook);

/* Adds the row of a contest that lives in the comparison's pool. `result` is what the run gave. */
void compare_add_row(struct compare_request *request, const struct contest *contest, int result);

#endif
