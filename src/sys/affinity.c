/* sched_getaffinity and sched_setaffinity, with a mask that is large enough for any kernel. */
#include "sys/affinity.h"

#include <errno.h>
#include <sched.h>

enum { MOST_CPUS = 8192, SETS = MOST_CPUS / CPU_SETSIZE };

struct numbers hwt_sys_allowed_cpus(struct pool *pool)
{
    struct numbers cpus = {};
    cpu_set_t mask[SETS];
    if (sched_getaffinity(0, sizeof mask, mask) < 0)
        return cpus;

    for (unsigned cpu = 0; cpu < MOST_CPUS; cpu++) {
        if (!CPU_ISSET_S(cpu, sizeof mask, mask))
            continue;

        unsigned *added = POOL_APPEND(pool, cpus.items, cpus.count);
        if (added)
            *added = cpu;
    }
    return cpus;
}

int hwt_sys_allow_cpus(struct numbers cpus)
{
    cpu_set_t mask[SETS];
    CPU_ZERO_S(sizeof mask, mask);
    for (size_t i = 0; i < cpus.count; i++)
        CPU_SET_S(cpus.items[i], sizeof mask, mask);

    return sched_setaffinity(0, sizeof mask, mask) < 0 ? -errno : 0;
}

void hwt_sys_visit_cpu(unsigned cpu)
{
    cpu_set_t mask[SETS];
    if (sched_getaffinity(0, sizeof mask, mask) < 0 || !CPU_ISSET_S(cpu, sizeof mask, mask))
        return;

    if (hwt_sys_allow_cpus((struct numbers){&cpu, 1}) == 0)
        sched_setaffinity(0, sizeof mask, mask);
}
