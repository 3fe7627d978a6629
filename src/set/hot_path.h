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

/* True if the set's own thread can tell, with hwt_set_is_quiet, that nothing but time has passed. */
static inline bool hwt_set_can_be_quiet(const hwtally_counters *set)
{
    return hwt_has_fast_path(&set->readers) && !set->readers.has_extras && !hwt_set_has_failed(set);
}

/* True if no event has happened since the last snapshot that read the counters, and gives the time. */
ALWAYS_INLINE bool hwt_set_is_quiet(hwtally_counters *set, uint64_t *now)
{
    return hwt_tripwire_is_quiet(&set->readers.tripwire, now);
}

/* What a snapshot would have read at a moment that hwt_set_is_quiet gave. The next snapshot spoils this. */
ALWAYS_INLINE struct reading hwt_set_quiet_reading(const hwtally_counters *set, size_t slot, uint64_t moment)
{
    return hwt_kept_at(&set->readers.tripwire.kept[slot], moment);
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
