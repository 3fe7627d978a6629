/* Why something cannot be counted, and the smallest change that would help. The library's reasons and
 * `doctor` both come from here. A remedy is named only where it would work. */
#ifndef HWT_PLAN_DIAGNOSIS_H
#define HWT_PLAN_DIAGNOSIS_H

#include "event/event.h"

enum cause {
    CAUSE_NONE,
    CAUSE_NO_PMU,
    CAUSE_NOT_ON_THIS_CPU,
    CAUSE_DEAD_COUNTER,
    CAUSE_GROUP_TOO_LARGE,
    CAUSE_NO_SUCH_PMU,
    CAUSE_NO_SUCH_TRACEPOINT,
    CAUSE_NO_LIBPFM,
    CAUSE_LIBPFM_LACKS_CPU,
    CAUSE_OFFLINE,
    CAUSE_GAUGE,
    CAUSE_KERNEL_ONLY,
    CAUSE_NO_BREAKPOINTS_LEFT,
    CAUSE_PMU_BUSY,
    CAUSE_NO_PERF,
    CAUSE_SECURITY_MODULE,
    CAUSE_NOT_YOURS,
    CAUSE_LOCKED_MEMORY,
    CAUSE_DESCRIPTORS,
    CAUSE_SETUID,
    CAUSE_NO_RUSAGE,
    CAUSE_NO_PEAK,
    CAUSE_NO_CGROUP_CONTROLLER,
    CAUSE_NO_USER_ACCESS,
    CAUSE_NO_VALGRIND,
    CAUSE_NOT_SIMULATED,
    CAUSE_NOT_ASKED_OF_SIMULATOR,
    CAUSE_TARGET_NOT_SIMULATED,
    CAUSE_SIMULATOR_FULL,
    CAUSE_OTHER_SIMULATOR,
    CAUSE_LETHAL_SECCOMP,
    CAUSE_NO_FAULTS,
    CAUSE_PARANOID,
    CAUSE_SECCOMP,
    CAUSE_TRACEFS_UNMOUNTED,
    CAUSE_TRACEFS_UNREADABLE,
    CAUSE_REFUSED,
    CAUSE_COUNT
};

struct diagnosis {
    const char *cause;   /* a fixed word for programs; nullptr if nothing is wrong */
    const char *reason;  /* it names no event, so that events with one cause can share a note */
    const char *command; /* the remedy as a command, or nullptr */
};

/* The highest perf_event_paranoid that lets an ordinary user do each thing. */
enum paranoid_level { LEVEL_FOR_CPUS = 0, LEVEL_FOR_KERNEL = 1, LEVEL_FOR_USER = 2 };

/* For the causes that need no look at the machine: those before CAUSE_PARANOID. */
struct diagnosis hwt_diagnosis(enum cause cause);

/* For a failed perf_event_open. `error` is a positive errno. */
struct diagnosis hwt_diagnose_refusal(struct pool *pool, int error, enum paranoid_level needed,
                                      bool other_task);

/* `kernel_hidden` says that kernel events are forbidden too, so that removing the obstacle would not be
 * enough. */
struct diagnosis hwt_diagnose_obstacle(struct event_list *list, enum obstacle obstacle, bool kernel_hidden);

/* False if the kernel has no such setting. */
bool hwt_paranoid_level(int *level);

#endif
