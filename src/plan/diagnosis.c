/* The wording of every cause and remedy. Some are fixed, and the rest depend on this machine's settings. */
#include "plan/diagnosis.h"

#include "event/pmu.h"
#include "sys/files.h"
#include "sys/register.h"
#include "sys/seccomp.h"

#include <stdlib.h>

#define SET_LEVEL "sudo sysctl kernel.perf_event_paranoid="

static const struct diagnosis causes[CAUSE_COUNT] = {
    [CAUSE_NO_PMU] = {"no-pmu",
                      "this machine has no hardware counters (no PMU), as in most VMs; --sim simulates "
                      "instructions, branches and cache misses",
                      "hwtally stat --sim -- COMMAND"},
    [CAUSE_NOT_ON_THIS_CPU] = {"not-on-this-cpu", "this CPU has no such event", nullptr},
    [CAUSE_DEAD_COUNTER] =
        {"dead-counter",
         "the counter is not working: it opens and runs, but stays at 0 over a busy loop, as "
         "in a VM with a pretend PMU; --sim simulates it",
         "hwtally stat --sim -- COMMAND"},
    [CAUSE_GROUP_TOO_LARGE] =
        {"group-too-large",
         "its {group} does not fit on the CPU's counters at once; make the group smaller, or "
         "add :W to let it be split",
         nullptr},
    [CAUSE_NO_SUCH_PMU] = {"no-such-pmu", "this machine has no PMU of that name", nullptr},
    [CAUSE_NO_SUCH_TRACEPOINT] = {"no-such-tracepoint", "this kernel has no such tracepoint", nullptr},
    [CAUSE_NO_LIBPFM] = {"no-libpfm",
                         "vendor event names need libpfm4, which is not installed or not part of this build",
                         "sudo apt-get install libpfm4"},
    [CAUSE_LIBPFM_LACKS_CPU] =
        {"libpfm-lacks-cpu",
         "the installed libpfm4 does not know this CPU, so it has no vendor event names; "
         "install a newer one, or give the event's code, as in r01c2",
         nullptr},
    [CAUSE_OFFLINE] = {"offline", "none of its PMU's CPUs is online", nullptr},
    [CAUSE_GAUGE] = {"gauge", "it is a level that rises and falls, not a count", nullptr},
    [CAUSE_KERNEL_ONLY] = {"kernel-only",
                           "it happens only in the kernel, so with :u it would always read 0; leave out :u",
                           nullptr},
    [CAUSE_NO_BREAKPOINTS_LEFT] = {"no-breakpoints-left", "all of the CPU's breakpoints are in use", nullptr},
    [CAUSE_PMU_BUSY] = {"pmu-busy", "another program holds the PMU for itself", nullptr},
    [CAUSE_NO_PERF] = {"no-perf", "this kernel or sandbox has no perf_event_open", nullptr},
    [CAUSE_SECURITY_MODULE] = {"security-module",
                               "permission was denied although perf_event_paranoid allows it; look for a "
                               "security module such as SELinux, or for kernel lockdown",
                               nullptr},
    [CAUSE_NOT_YOURS] = {"not-yours",
                         "this user may not trace that process; count it as its owner or as root", nullptr},
    [CAUSE_LOCKED_MEMORY] = {"locked-memory", "the limit on locked memory is used up; raise it (ulimit -l)",
                             "ulimit -l hard"},
    [CAUSE_DESCRIPTORS] = {"descriptors",
                           "hwtally's share of the descriptor limit is used up; raise the limit (ulimit -n)",
                           "ulimit -n hard"},
    [CAUSE_SETUID] =
        {"setuid",
         "the kernel takes counters away from a setuid or unreadable program; run hwtally as its owner",
         nullptr},
    [CAUSE_NO_RUSAGE] = {"no-accounts", "getrusage does not cover this target; use task-clock", nullptr},
    [CAUSE_NO_PEAK] =
        {"no-peak",
         "a peak is known only of a whole command, which stat or compare starts from a process of its own",
         nullptr},
    [CAUSE_NO_CGROUP_CONTROLLER] = {"no-cgroup-controller",
                                    "the cgroup has no perf_event controller; cgroup v2 adds it once any "
                                    "controller is enabled in the root's cgroup.subtree_control",
                                    nullptr},
    [CAUSE_NO_USER_ACCESS] = {"no-user-access",
                              "the kernel does not let programs read hardware counters themselves",
                              SYS_REGISTER_REMEDY},
    [CAUSE_NO_VALGRIND] = {"no-valgrind",
                           "--sim needs hwtally-sim, a Valgrind tool that was not built or cannot be found; "
                           "install the packages valgrind and pkg-config, and build hwtally again",
                           "sudo apt-get install valgrind pkg-config"},
    [CAUSE_NOT_SIMULATED] = {"not-simulated",
                             "--sim has only user-mode instructions, branches and caches; clocks and faults "
                             "under it are Valgrind's own",
                             nullptr},
    [CAUSE_NOT_ASKED_OF_SIMULATOR] =
        {"not-simulated",
         "--sim models caches and branches only if the run's own events need them; add it to those", nullptr},
    [CAUSE_TARGET_NOT_SIMULATED] = {"not-simulated",
                                    "under --sim, a program can count only its own threads and children",
                                    nullptr},
    [CAUSE_SIMULATOR_FULL] = {"not-simulated",
                              "the run has more threads with counters than --sim has room for", nullptr},
    [CAUSE_OTHER_SIMULATOR] = {"not-simulated",
                               "--sim is from another release of hwtally than the program's library",
                               nullptr},
    [CAUSE_LETHAL_SECCOMP] =
        {"seccomp",
         "a seccomp filter kills programs that call perf_event_open, or forbids finding out whether it does; "
         "in a systemd service, add SystemCallFilter=perf_event_open",
         nullptr},
    [CAUSE_NO_FAULTS] =
        {"no-perf",
         "perf_event_open cannot be used, and this sandbox's getrusage counts no page faults, as in gVisor",
         nullptr},
    [CAUSE_PARANOID] = {"paranoid", nullptr, nullptr},
    [CAUSE_SECCOMP] = {"seccomp", nullptr, nullptr},
    [CAUSE_TRACEFS_UNMOUNTED] = {"tracefs-unmounted", "tracefs is not mounted",
                                 "sudo mount -t tracefs tracefs /sys/kernel/tracing"},
    [CAUSE_TRACEFS_UNREADABLE] = {"tracefs-unreadable", "tracefs is not readable by this user",
                                  "sudo mount -o remount,gid=$(id -g),mode=750 /sys/kernel/tracing"},
    [CAUSE_REFUSED] = {"refused", nullptr, nullptr},
};

struct diagnosis hwt_diagnosis(enum cause cause)
{
    return causes[cause];
}

bool hwt_paranoid_level(int *level)
{
    char text[16];
    if (hwt_sys_read_text("/proc/sys/kernel/perf_event_paranoid", text, sizeof text) < 0)
        return false;
    *level = (int)strtol(text, nullptr, 10);
    return true;
}

/* Above 2, Debian's and Ubuntu's kernels let CAP_SYS_ADMIN pass but not CAP_PERFMON. */
static struct diagnosis diagnose_paranoid(struct pool *pool, int level, enum paranoid_level needed)
{
    static const char *const hidden[] = {"hides whole CPUs from", "hides the kernel's events from",
                                         "forbids all counting to"};

    struct diagnosis diagnosis = causes[CAUSE_PARANOID];
    diagnosis.reason =
        hwt_pool_text(pool, "kernel.perf_event_paranoid is %d, which %s this user; lower it to %d%s", level,
                      hidden[needed], (int)needed, level <= LEVEL_FOR_USER ? " or grant CAP_PERFMON" : "");
    diagnosis.command = hwt_pool_text(pool, SET_LEVEL "%d", (int)needed);
    return diagnosis;
}

static struct diagnosis diagnose_seccomp(struct pool *pool, int level, enum paranoid_level needed)
{
    struct diagnosis diagnosis = causes[CAUSE_SECCOMP];
    diagnosis.reason = "a seccomp filter forbids perf_event_open; in Docker, add --cap-add PERFMON";
    diagnosis.command = "docker run --cap-add PERFMON ...";
    if (level <= LEVEL_FOR_USER)
        return diagnosis;

    diagnosis.reason =
        hwt_pool_text(pool, "%s, and lower the host's kernel.perf_event_paranoid from %d to %d",
                      diagnosis.reason, level, (int)needed);
    diagnosis.command = hwt_pool_text(pool, SET_LEVEL "%d && %s", (int)needed, diagnosis.command);
    return diagnosis;
}

struct diagnosis hwt_diagnose_refusal(struct pool *pool, int error, enum paranoid_level needed,
                                      bool other_task)
{
    int level = -1;
    bool has_perf = hwt_paranoid_level(&level);
    if ((error == EPERM || (error == ENOSYS && has_perf)) && hwt_sys_is_filtered())
        return diagnose_seccomp(pool, level, needed);

    switch (error) {
    case EACCES:
        if (level > (int)needed)
            return diagnose_paranoid(pool, level, needed);
        return causes[other_task ? CAUSE_NOT_YOURS : CAUSE_SECURITY_MODULE];
    case EPERM:
        return causes[CAUSE_SECURITY_MODULE];
    case ENOSYS:
        return causes[CAUSE_NO_PERF];
    case ENOSPC:
        return causes[CAUSE_NO_BREAKPOINTS_LEFT];
    case EBUSY:
        return causes[CAUSE_PMU_BUSY];
    default:
        break;
    }

    struct diagnosis diagnosis = causes[CAUSE_REFUSED];
    if (error == ENOENT)
        diagnosis.reason = "this kernel does not know the event";
    else
        diagnosis.reason =
            hwt_pool_text(pool, "the kernel refuses the event or its modifiers (%s)", hwt_error_text(error));
    return diagnosis;
}

static struct diagnosis diagnose_tracefs(struct event_list *list, enum cause cause, bool kernel_hidden)
{
    struct diagnosis diagnosis = causes[cause];
    if (!hwt_pmu_of_type(list, PERF_TYPE_TRACEPOINT) && list->pmu_count > 0) {
        diagnosis = causes[CAUSE_NO_SUCH_TRACEPOINT];
        diagnosis.reason = "this kernel was built without tracepoints";
        return diagnosis;
    }

    bool unmounted = cause == CAUSE_TRACEFS_UNMOUNTED;
    const char *remedy = unmounted ? "mount it at /sys/kernel/tracing" : "remount it with this user's group";
    if (!kernel_hidden) {
        diagnosis.reason = hwt_pool_text(&list->pool, "%s; %s", diagnosis.reason, remedy);
        return diagnosis;
    }

    /* This user needs every step: a mount, the right to read it, and a lower paranoid level. */
    const char *steps = causes[CAUSE_TRACEFS_UNREADABLE].command;
    if (unmounted) {
        remedy = hwt_pool_text(&list->pool, "%s, let this user read it,", remedy);
        steps = hwt_pool_text(&list->pool, "%s && %s", diagnosis.command, steps);
    }
    diagnosis.reason = hwt_pool_text(&list->pool, "%s; %s and lower kernel.perf_event_paranoid to 1",
                                     diagnosis.reason, remedy);
    diagnosis.command = hwt_pool_text(&list->pool, "%s && " SET_LEVEL "1", steps);
    return diagnosis;
}

struct diagnosis hwt_diagnose_obstacle(struct event_list *list, enum obstacle obstacle, bool kernel_hidden)
{
    static const enum cause cause_of[] = {
        [OBSTACLE_TRACEFS_UNMOUNTED] = CAUSE_TRACEFS_UNMOUNTED,
        [OBSTACLE_TRACEFS_UNREADABLE] = CAUSE_TRACEFS_UNREADABLE,
        [OBSTACLE_NO_SUCH_TRACEPOINT] = CAUSE_NO_SUCH_TRACEPOINT,
        [OBSTACLE_NO_SUCH_PMU] = CAUSE_NO_SUCH_PMU,
        [OBSTACLE_OTHER_CPU] = CAUSE_NOT_ON_THIS_CPU,
        [OBSTACLE_NO_LIBPFM] = CAUSE_NO_LIBPFM,
        [OBSTACLE_LIBPFM_LACKS_CPU] = CAUSE_LIBPFM_LACKS_CPU,
        [OBSTACLE_OFFLINE] = CAUSE_OFFLINE,
        [OBSTACLE_GAUGE] = CAUSE_GAUGE,
    };

    enum cause cause = cause_of[obstacle];
    if (cause == CAUSE_TRACEFS_UNMOUNTED || cause == CAUSE_TRACEFS_UNREADABLE)
        return diagnose_tracefs(list, cause, kernel_hidden);
    return causes[cause];
}
