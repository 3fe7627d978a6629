/* Whether a simulated run was seen whole. */
#ifndef HWT_RUN_SIM_ENDING_H
#define HWT_RUN_SIM_ENDING_H

#include "run/command.h"
#include "sys/sim_tool.h"

/* For when the command has ended. Fails with -ECHILD, and says why, if its counts cannot be trusted. If it
 * was Valgrind that failed, the ending is zeroed, since it is not the command's. */
int hwt_check_simulated_ending(const struct sim_files *files, const char *program, struct ending *ending,
                               hwtally_error *error);

#endif
