/* Ctrl-C and the like, for programs that hwtally itself controls: the command, and a benchmark program's
 * main. They report what they have, and then die of the signal, so that a shell's loop ends too. */
#ifndef HWT_SYS_INTERRUPTION_H
#define HWT_SYS_INTERRUPTION_H

#include "base/compiler.h"

#include <signal.h>

/* The signal that was noted last, or 0. */
int hwt_sys_interruption(void);
void hwt_sys_note_interruption(int signal);

/* For a process that waits for children: adds the signals that it should block and take. */
void hwt_sys_add_interruptions(sigset_t *signals);
/* True if this process ignores the signal, as a job that a script started with & does SIGINT. */
bool hwt_sys_ignores(int signal);

/* For a process that runs benchmarks: the first such signal is only noted, and a later one kills. Those that
 * the program handles or ignores are left to it. The second call undoes the first. */
void hwt_sys_catch_interruptions(void);
void hwt_sys_release_interruptions(void);

/* Flushes all streams first. Returns if none was noted. */
void hwt_sys_die_if_interrupted(void);

#endif
