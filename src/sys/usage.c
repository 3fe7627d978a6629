/* A thread asks getrusage about itself. About another thread it has to read that thread's files in /proc. */
#include "sys/usage.h"

#include "base/units.h"
#include "sys/call.h"
#include "sys/files.h"
#include "sys/process.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static uint64_t nanoseconds(struct timeval time)
{
    return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_usec * NS_PER_US;
}

/* getrusage's own times lag by up to a scheduler tick for a task that is running; the CPU clocks do not. */
static int read_cpu_clock(clockid_t clock, struct usage *usage)
{
    struct timespec time;
    if (clock_gettime(clock, &time) < 0)
        return -errno;
    usage->items[USAGE_CPU_NS] = hwt_timespec_ns(time);
    return 0;
}

static void set_faults(struct usage *usage, uint64_t minor, uint64_t major)
{
    usage->items[USAGE_MINOR_FAULTS] = minor;
    usage->items[USAGE_MAJOR_FAULTS] = major;
    usage->items[USAGE_FAULTS] = minor + major;
}

int hwt_sys_usage(enum usage_of whom, struct usage *usage)
{
    static const int who[] = {RUSAGE_THREAD, RUSAGE_SELF, RUSAGE_CHILDREN};
    struct rusage kept;
    if (getrusage(who[whom], &kept) < 0)
        return -errno;

    *usage = (struct usage){};
    usage->items[USAGE_USER_NS] = nanoseconds(kept.ru_utime);
    usage->items[USAGE_SYSTEM_NS] = nanoseconds(kept.ru_stime);
    usage->items[USAGE_CPU_NS] = usage->items[USAGE_USER_NS] + usage->items[USAGE_SYSTEM_NS];
    usage->items[USAGE_SWITCHES] = (uint64_t)kept.ru_nvcsw + (uint64_t)kept.ru_nivcsw;
    set_faults(usage, (uint64_t)kept.ru_minflt, (uint64_t)kept.ru_majflt);

    if (whom == USAGE_OF_THREAD)
        return read_cpu_clock(CLOCK_THREAD_CPUTIME_ID, usage);
    if (whom == USAGE_OF_PROCESS)
        return read_cpu_clock(CLOCK_PROCESS_CPUTIME_ID, usage);
    return 0;
}

uint64_t hwt_sys_process_cpu_ns(void)
{
    struct usage usage = {};
    read_cpu_clock(CLOCK_PROCESS_CPUTIME_ID, &usage);
    return usage.items[USAGE_CPU_NS];
}

uint64_t hwt_sys_sleeps(void)
{
    struct rusage kept = {};
    getrusage(RUSAGE_THREAD, &kept);
    return (uint64_t)kept.ru_nvcsw;
}

bool hwt_sys_usage_has_faults(void)
{
    /* No process gets this far without a page fault. */
    struct rusage kept = {};
    getrusage(RUSAGE_SELF, &kept);
    return kept.ru_minflt > 0;
}

void hwt_sys_own_usage_source(struct thread_usage_source *source)
{
    pthread_getcpuclockid(pthread_self(), &source->clock);
    int thread = hwt_sys_thread_id();
    snprintf(source->stat_path, sizeof source->stat_path, "/proc/self/task/%d/stat", thread);
    snprintf(source->status_path, sizeof source->status_path, "/proc/self/task/%d/status", thread);
}

static uint64_t stat_field(const char *text, int number)
{
    return strtoull(hwt_stat_field(text, number), nullptr, 10);
}

int hwt_sys_usage_of_thread(const struct thread_usage_source *source, struct usage *usage)
{
    char text[4096];
    int result = hwt_sys_read_text(source->stat_path, text, sizeof text);
    if (result < 0)
        return result;

    /* The fields' numbers are those of proc(5). */
    enum { MINOR_FAULTS = 10, MAJOR_FAULTS = 12, USER_TICKS = 14, SYSTEM_TICKS = 15 };
    *usage = (struct usage){};
    uint64_t tick_ns = NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
    set_faults(usage, stat_field(text, MINOR_FAULTS), stat_field(text, MAJOR_FAULTS));
    usage->items[USAGE_USER_NS] = stat_field(text, USER_TICKS) * tick_ns;
    usage->items[USAGE_SYSTEM_NS] = stat_field(text, SYSTEM_TICKS) * tick_ns;

    static const char *const labels[] = {"\nvoluntary_ctxt_switches:", "\nnonvoluntary_ctxt_switches:"};
    result = hwt_sys_read_text(source->status_path, text, sizeof text);
    for (size_t i = 0; i < LENGTH(labels); i++) {
        const char *line = strstr(text, labels[i]);
        if (!line)
            return result < 0 ? result : -ENODATA;
        usage->items[USAGE_SWITCHES] += strtoull(line + strlen(labels[i]), nullptr, 10);
    }

    return read_cpu_clock(source->clock, usage);
}

bool hwt_sys_has_unreaped_children(void)
{
    siginfo_t child;
    if (hwt_sys_call(SYS_waitid, P_ALL, 0, (long)&child, WEXITED | WNOHANG | WNOWAIT, 0) == 0)
        return true;

    /* A process that ignores SIGCHLD has its children reaped for it, and their usage is never added. */
    struct sigaction action;
    return sigaction(SIGCHLD, nullptr, &action) < 0 || action.sa_handler == SIG_IGN ||
           (action.sa_flags & SA_NOCLDWAIT);
}
