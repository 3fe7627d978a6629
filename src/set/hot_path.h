/* What the region markers need of a set beyond set.h: snapshots, inline, and a cheap way to notice failures.
 * No other code outside this folder may include it. */
#ifndef HWT_SET_HOT_PATH_H
#define HWT_SET_HOT_PATH_H

#include "set/snapshot.h"

/* True if some read has failed since hwt_set_failures_handled. The slots' outcomes say which. */
ALWAYS_INLINE bool hwt_set_has_failed(const hwtally_counters *set)
{
    return UNLIKELY(LOAD(set->failures.has_failed));
}

/* True if the host has closed descriptors of the set, and hwt_set_reopen has not replaced them. */
static inline bool hwt_set_was_closed(const hwtally_counters *set)
{
    return LOAD(set->failures.was_closed);
}

static inline bool hwt_set_cannot_reopen(const hwtally_counters *set)
{
    return set->cannot_reopen;
}

/* A set that is still closed stays failed. */
static inline void hwt_set_failures_handled(hwtally_counters *set)
{
    STORE(set->failures.has_failed, hwt_set_was_closed(set));
}

/* Finds out now, with one system call, whether the host has closed the set's first descriptor. */
static inline void hwt_set_check_descriptors(hwtally_counters *set)
{
    if (set->groups.count && !hwt_counter_is_open(set->groups.items[0].counters))
        hwt_group_was_closed(&set->groups.items[0]);
}

#endif
