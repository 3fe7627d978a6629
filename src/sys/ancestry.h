/* Telling processes apart, and finding where a run of them began. It all comes from /proc; without that, a
 * process is known by its pid alone and has no ancestors. */
#ifndef HWT_SYS_ANCESTRY_H
#define HWT_SYS_ANCESTRY_H

#include "base/compiler.h"

/* A pid alone does not identify a process: pids are reused, and each pid namespace has its own. */
struct process_identity {
    int32_t pid;
    uint32_t started;   /* in clock ticks since boot; 0 if it is not known */
    uint32_t namespace; /* the inode of its pid namespace; 0 if it is not known */
};

struct process_identity hwt_sys_own_identity(void);
/* What hwt_sys_own_identity gives in that process, even if it is in another pid namespace. */
struct process_identity hwt_sys_identity_of(int pid);

static inline bool hwt_same_process(struct process_identity one, struct process_identity other)
{
    return one.pid == other.pid && one.started == other.started && one.namespace == other.namespace;
}

enum sighting { PROCESS_RUNNING, PROCESS_GONE, PROCESS_OUT_OF_SIGHT /* it is in another pid namespace */ };
enum sighting hwt_sys_look_for(struct process_identity process);

/* A run is the first process that was started with a given value of an environment variable, and those of its
 * descendants that inherited the value. */
struct run {
    struct process_identity first;
    int64_t began_ns;  /* when that one started, by the wall clock; up to two ticks early */
    int64_t joined_ns; /* when the caller asked */
};

/* With no name, the run is the calling process alone. */
struct run hwt_sys_find_run(const char *name, const char *value);

/* Calls `callback` with the parent's pid, then the grandparent's and so on, until it gives true. The walk
 * ends at the first ancestor that did not start with the variable. That one is included, because it may have
 * set the variable after it started. */
void hwt_sys_for_each_ancestor(const char *name, const char *value, bool (*callback)(int pid, void *context),
                               void *context);

#endif
