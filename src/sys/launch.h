/* Starting programs and waiting for them. This changes the whole process's signals and limits, so it is only
 * for programs that hwtally itself controls: the command, and a benchmark program's main. */
#ifndef HWT_SYS_LAUNCH_H
#define HWT_SYS_LAUNCH_H

#include "base/pool.h"
#include "sys/interruption.h"
#include "sys/streams.h"

enum { FOREVER = -1 };

/* Raises the soft limit on descriptors as far as it goes; programs started later get the old one. */
void hwt_sys_raise_descriptor_limit(void);

/* From now on Ctrl-C and the like are only noted, in hwt_sys_wait, and orphaned descendants become our
 * children. */
void hwt_sys_begin_supervising(void);
/* Notes such a signal if one is pending, and gives hwt_sys_interruption. */
int hwt_sys_look_for_interruption(void);

/* Gives the pid, or a negative errno from the exec. `surroundings` may be nullptr, for our own. */
int hwt_sys_spawn(char *const *arguments, const struct surroundings *surroundings);

/* Our environment with "NAME=VALUE" before all else, which hides any other value. nullptr if the pool fails.
 */
char *const *hwt_sys_environment_with(struct pool *pool, const char *setting);

/* What the child of that does. Returns only if the exec fails, with its errno. */
int hwt_sys_execute(char *const *arguments, const struct surroundings *surroundings);

/* Searches as execvp does. Gives 0, -ENOENT or -EACCES. */
int hwt_sys_find_program(const char *program, char path[PATH_MAX]);

/* True if running this program, looked up in PATH, would change our identity or make the process unreadable
 * to us. The kernel then takes its counters away, just after it has switched them on. */
bool hwt_sys_exec_drops_counters(const char *program);

/* True once the child has ended, with its status as a shell gives it; `*signal` is 0 unless one killed it.
 * False after the timeout or an interruption, which is passed on to the child. With no child (0) it only
 * sleeps. Meanwhile it empties the drained pipes. */
bool hwt_sys_wait(int child, int64_t timeout_ns, int *status, int *signal);

/* Waits for one child alone, in a process that need not be supervising. */
void hwt_sys_reap(int child, int *status, int *signal);

/* The largest resident size, in bytes, of any process among those that hwt_sys_wait has reaped since the last
 * call and the descendants that they waited for. */
struct peaks {
    uint64_t of_child;
    uint64_t of_orphans;
};
struct peaks hwt_sys_take_peaks(void);

/* The last close of a tracepoint is slow. This hands copies of our counters to a detached process that holds
 * them for a moment and then exits, so that neither we nor a run that follows at once must wait for it. */
void hwt_sys_close_after_exit(void);

/* The running program's own file. False if it cannot be told. */
bool hwt_sys_own_program(char path[PATH_MAX]);

#endif
