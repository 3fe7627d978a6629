/* Running a command under Valgrind's Callgrind. */
#ifndef HWT_RUN_CALLGRIND_H
#define HWT_RUN_CALLGRIND_H

#include "result/simulation.h"
#include "run/command.h"

/* Opens a zeroed simulation on a temporary directory, which goes when it is freed. */
int hwt_callgrind_prepare(struct simulation *simulation, const char *events, hwtally_error *error);

/* With `whole` set, adds up the costs of all of the command's processes; otherwise the program collects its
 * own. Fails if any process crashed, since that leaves plausible but false totals. */
int hwt_callgrind_run(struct simulation *simulation, const struct command *command, bool whole,
                      struct ending *ending, hwtally_error *error);

#endif
