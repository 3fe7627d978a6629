/* The simulated PMU from outside: where its program is, and the files that a run shares with it. */
#ifndef HWT_SYS_SIM_TOOL_H
#define HWT_SYS_SIM_TOOL_H

#include "base/pool.h"
#include "base/sim_protocol.h"

/* Says where the tool is to a program that cannot tell from its own place. */
#define SIM_TOOL_VARIABLE "HWTALLY_SIM_TOOL"

/* nullptr if it is nowhere to be found. */
const char *hwt_sys_find_sim_tool(struct pool *pool);

/* Both are in memory, and are inherited by the programs that this process starts. */
struct sim_files {
    struct sim_run *run; /* zeroed at first */
    int run_descriptor;
    int log_descriptor; /* for Valgrind's messages */
};

/* Gives 0 or a negative errno. They must be closed in either case. */
int hwt_sys_open_sim_files(struct sim_files *files);
void hwt_sys_close_sim_files(struct sim_files *files);
/* All of the log so far, or nullptr. */
const char *hwt_sys_read_sim_log(struct pool *pool, const struct sim_files *files);

#endif
