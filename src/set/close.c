/* Closing a set. */
#include "plan/descriptors.h"
#include "set/inside.h"

static void unmap_pages(hwtally_counters *set)
{
    hwt_tripwire_unmap(&set->tripwire);
    if (set->log.page)
        hwt_sys_perf_unmap(set->log.page, 1);
    hwt_registers_close(&set->registers);
}

void hwt_set_close_descriptors(hwtally_counters *set)
{
    for (size_t i = 0; i < set->anchor_count; i++)
        hwt_counter_close(&set->anchors[i]);

    /* A leader goes after its members, which would otherwise become groups of their own and start counting.
     */
    for (const struct group *group = set->groups; group != END_OF(set->groups, set->group_count); group++)
        for (size_t i = group->count; i-- > 0;)
            hwt_counter_close(&group->counters[i]);
}

void hwt_set_close(hwtally_counters *set, bool switch_off)
{
    /* In a forked child the pages are not mapped, and the counters are the parent's: it only lets go of them.
     * The parent switches them off, because a child's descriptors would keep them running. */
    bool own = !hwt_set_is_stale(set);
    if (own && switch_off && set->switched_on)
        hwt_set_switch(set, false);
    if (own)
        unmap_pages(set);

    hwt_set_close_descriptors(set);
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
