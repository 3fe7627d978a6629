/* Noticing that the kernel has taken the counters from a program that a command ran.
 *
 * The kernel does that, without an error, at an exec that changes the process's identity or makes it
 * unreadable. In perf's records, such a process calls exec and then exits before any code is mapped, which no
 * other process does. Those records need a ring buffer on each CPU, and every fork copies each ring's event,
 * so a machine with many CPUs is not watched. */
#ifndef HWT_CLI_EXEC_WATCH_H
#define HWT_CLI_EXEC_WATCH_H

#include "run/command.h"

/* Whether any process lost its counters. NOT_WATCHED also covers a watch that has missed records. */
enum exec_finding { NONE_DROPPED, SOME_DROPPED, NOT_WATCHED };

/* Watches the programs that the calling thread starts from now on, if it can. A process has one watch.
 * `starter` is the process that starts the commands, or 0 if this one does. */
void hwt_exec_watch_open(int starter);
void hwt_exec_watch_close(void);

/* Pass it to hwt_command_run whenever the watch may be open, or the rings may overflow. */
drain_function hwt_exec_watch_drain;

/* What has happened since the last reset. */
enum exec_finding hwt_exec_watch_finding(void);
void hwt_exec_watch_reset(void);

#endif
