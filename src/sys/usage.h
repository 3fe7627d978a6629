/* The usage that the kernel records without perf: getrusage, the CPU clocks and /proc. Every call is safe in
 * a signal handler. */
#ifndef HWT_SYS_USAGE_H
#define HWT_SYS_USAGE_H

#include "base/compiler.h"

#include <time.h>

enum usage_item {
    USAGE_CPU_NS,
    USAGE_USER_NS,
    USAGE_SYSTEM_NS,
    USAGE_FAULTS,
    USAGE_MINOR_FAULTS,
    USAGE_MAJOR_FAULTS,
    USAGE_SWITCHES,
    USAGE_WALL_NS, /* left for the caller to fill in */
    USAGE_ITEMS,
    USAGE_PEAK_BYTES /* not in struct usage: a peak cannot be subtracted, so only a wait gives it */
};

enum usage_of { USAGE_OF_THREAD, USAGE_OF_PROCESS, USAGE_OF_REAPED_CHILDREN };

struct usage {
    shared_u64 items[USAGE_ITEMS];
};

/* What lets other threads of the process ask about this one. */
struct thread_usage_source {
    clockid_t clock;
    char stat_path[48];
    char status_path[48];
};

int hwt_sys_usage(enum usage_of whom, struct usage *usage);
uint64_t hwt_sys_process_cpu_ns(void);
/* How often the calling thread has given up its CPU to wait for something. */
uint64_t hwt_sys_sleeps(void);
/* False in a sandbox such as gVisor, which counts neither faults nor involuntary switches. */
bool hwt_sys_usage_has_faults(void);
void hwt_sys_own_usage_source(struct thread_usage_source *source);
/* Fails once that thread has exited. */
int hwt_sys_usage_of_thread(const struct thread_usage_source *source, struct usage *usage);
/* True if there may be children that USAGE_OF_REAPED_CHILDREN leaves out: those that are alive, and those
 * that nobody waits for. */
bool hwt_sys_has_unreaped_children(void);

#endif
