/* The arguments, environment and auxiliary vector that a program finds on its stack. */
#ifndef SIM_FIRST_STACK_H
#define SIM_FIRST_STACK_H

#include "core.h"

/* Before the first instruction: makes them what they would be without Valgrind, and gives the stack the same
 * place in its page whatever their length. `is_renamed` is as exec.h describes. */
void sim_rebuild_first_stack(ThreadId thread, bool is_renamed);

/* After that: the file that the kernel would give as /proc/self/exe, or nullptr. */
const HChar *sim_own_program(void);

#endif
