/* Closing a set. */
#include "plan/descriptors.h"
#include "set/inside.h"

void hwt_set_close(hwtally_counters *set, bool switch_off)
{
    /* In a forked child the pages are not mapped, and the counters are the parent's: it only lets go of them.
     * The parent switches them off, because a child's descriptors would keep them running. */
    if (!hwt_set_is_stale(set)) {
        if (switch_off && set->switched_on)
            hwt_set_switch(set, false);
        hwt_readers_close(&set->readers);
    }

    hwt_groups_close(&set->groups);
    hwt_release_descriptors(set->reserved_descriptors);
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
