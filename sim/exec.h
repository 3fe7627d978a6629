/* Carrying the run through an exec, at which Valgrind starts this tool afresh with its own options. */
#ifndef SIM_EXEC_H
#define SIM_EXEC_H

#include "core.h"

/* What a process is told by whoever started it. */
struct inheritance {
    Int run_descriptor;
    const HChar *tallies;

    /* Valgrind gives a program its path as its name, and would take /proc/self/exe for this tool. Where that
     * matters, the command line starts with the true path and the name, and Valgrind's path comes third. */
    bool is_renamed;
};

Bool sim_is_inherited_option(const HChar *option);
/* Reads those options, and hides the descriptors that they name from the program. */
struct inheritance sim_take_inheritance(void);

/* `path` is nullptr if it is relative to a descriptor. It and `arguments` are the program's, and unchecked.
 */
void sim_prepare_exec(ThreadId thread, const HChar *path, const HChar *const *arguments);
/* Undoes that, after an exec that has failed. */
void sim_abandon_exec(void);

#endif
