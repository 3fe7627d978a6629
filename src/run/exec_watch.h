/* Noticing that the kernel has taken the counters from a program that a command ran.
 *
 * It does that, without an error, at an exec that changes the process's identity or makes it unreadable. To
 * perf, such a process calls exec and then exits before any code is mapped, which no other does. The records
 * that show this need a ring on each CPU, and every fork copies each ring's event, so a machine with many
 * CPUs goes without. */
#ifndef HWT_RUN_EXEC_WATCH_H
#define HWT_RUN_EXEC_WATCH_H

#include "base/compiler.h"

enum exec_finding { NONE_DROPPED, SOME_DROPPED, NOT_WATCHED };

/* Watches the programs that the calling thread starts from now on, if it can. There is one watch. */
void hwt_exec_watch_open(void);
void hwt_exec_watch_close(void);

/* While a command runs, call this again within the time that it gives, or the rings may overflow. That is 0
 * if there is no watch. */
uint64_t hwt_exec_watch_drain(void);

/* What has happened since the last reset. */
enum exec_finding hwt_exec_watch_finding(void);
void hwt_exec_watch_reset(void);

#endif
