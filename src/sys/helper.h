/* A helper thread and a child process, each of which lasts for microseconds and does for the calling thread
 * what it cannot safely do itself. */
#ifndef HWT_SYS_HELPER_H
#define HWT_SYS_HELPER_H

#include "sys/isolate.h"

/* Runs work that opens counters on a helper thread, which is gone when this returns.
 *
 * prctl(PR_TASK_PERF_EVENTS_DISABLE) stops every counter that the calling thread has opened, and nothing in
 * their pages shows it. It cannot reach those that another thread opened. If no thread can be started, the
 * caller does the work. */
int hwt_sys_open_on_helper(isolated_work *work, void *context);

/* On that helper, the id of the thread that it works for. Otherwise 0, which perf takes for the caller. */
int hwt_sys_helped_thread(void);

/* Runs work in a child process that the host cannot see. True if the child lived to the end of it; false
 * also if there could be no child. The work makes only system calls. */
bool hwt_sys_child_survives(void (*work)(void));

#endif
