#include "count/descriptors.h"
#include "count/set.h"
#include "sys/process.h"

#include <stdlib.h>

static bool closes_slowly(const struct counter *counter)
{
    return counter->member->attr.type == PERF_TYPE_TRACEPOINT;
}

static size_t count_slow_closes(const hwtally_counters *set)
{
    size_t count = 0;
    for (const struct group *group = set->groups; group != END_OF(set->groups, set->group_count); group++)
        for (size_t i = 0; i < group->count; i++)
            count += closes_slowly(&group->counters[i]);
    return count;
}

bool hwt_set_closes_slowly(const hwtally_counters *set)
{
    return count_slow_closes(set) > 0;
}

/* A leader goes after its members, which would otherwise become groups of their own and start counting. */
static void close_groups(const hwtally_counters *set, bool may_use_thread)
{
    size_t slow = may_use_thread ? count_slow_closes(set) : 0;
    int *later = slow ? malloc((slow + set->group_count + 1) * sizeof *later) : NULL;
    size_t deferred = 0;
    for (const struct group *group = set->groups; group != END_OF(set->groups, set->group_count); group++) {
        size_t deferred_before = deferred;
        for (size_t i = group->count; i-- > 0;) {
            if (later && (closes_slowly(&group->counters[i]) || (i == 0 && deferred > deferred_before)))
                later[deferred++] = group->counters[i].descriptor;
            else
                hwt_sys_close(group->counters[i].descriptor);
        }
    }
    if (!later)
        return;
    later[deferred] = -1;
    hwt_sys_close_in_background(later);
}

static void unmap_pages(hwtally_counters *set)
{
    if (set->tripwire.page)
        hwt_sys_perf_unmap(set->tripwire.page, true);
    if (set->log.page)
        hwt_sys_perf_unmap(set->log.page, true);
    hwt_registers_close(&set->registers);
}

void hwt_set_close(hwtally_counters *set, bool for_host)
{
    /* In a forked child the pages are not mapped, and the counters are the parent's: it only lets go of them.
     * The parent switches them off, because a child's descriptors would keep them running. */
    bool own = !hwt_set_is_stale(set);
    if (own && for_host && set->switched_on)
        hwt_set_switch(set, false);
    if (own)
        unmap_pages(set);
    if (set->log.page)
        hwt_sys_close(set->log.descriptor);
    for (size_t i = 0; i < set->anchor_count; i++)
        hwt_sys_close(set->anchors[i]);
    close_groups(set, own && for_host);
    hwt_release_descriptors(set->descriptors);
    hwt_plan_free(set->owned_plan);
    hwt_pool_free(&set->pool);
}

int hwtally_close(hwtally_counters *counters)
{
    if (!counters)
        return -EINVAL;
    hwt_set_close(counters, true);
    return 0;
}
