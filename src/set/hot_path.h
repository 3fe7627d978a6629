/* One reading of all of a set's counters, by the quickest way that is right for the caller.
 *
 * Hardware counters are read last when an interval opens and first when it closes, so that they count as
 * little of the library as possible, and always the same amount. */
#ifndef HWT_SET_HOT_PATH_H
#define HWT_SET_HOT_PATH_H

#include "set/inside.h"

uint64_t hwt_snapshot_plainly(hwtally_counters *set, const struct reading *base, struct destination to,
                              bool wants_time);
void hwt_snapshot_extras(hwtally_counters *set, uint64_t now, struct destination to);
void hwt_snapshot_core_groups(hwtally_counters *set, struct destination to);

/* The present raw count of one slot that is on the CPU's own PMU. For the thread that opened the set. */
uint64_t hwt_snapshot_one(hwtally_counters *set, uint32_t slot);

/* True if some read has failed since hwt_set_failures_handled. The slots' outcomes say which. */
ALWAYS_INLINE bool hwt_set_has_failed(const hwtally_counters *set)
{
    return UNLIKELY(LOAD(set->has_failed));
}

/* True if the host has closed descriptors of the set, and hwt_set_reopen has not replaced them. */
static inline bool hwt_set_was_closed(const hwtally_counters *set)
{
    return LOAD(set->was_closed);
}

static inline bool hwt_set_cannot_reopen(const hwtally_counters *set)
{
    return set->cannot_reopen;
}

/* A set that is still closed stays failed. */
static inline void hwt_set_failures_handled(hwtally_counters *set)
{
    STORE(set->has_failed, hwt_set_was_closed(set));
}

/* Finds out now, with one system call, whether the host has closed the set's first descriptor. */
static inline void hwt_set_check_descriptors(hwtally_counters *set)
{
    if (set->group_count && !hwt_counter_is_open(set->groups[0].counters))
        hwt_group_was_closed(set->groups);
}

/* True if the caller may use the fast ways, in which case it must call hwt_leave_fast_path. */
ALWAYS_INLINE bool hwt_enter_fast_path(hwtally_counters *set)
{
    if (UNLIKELY(LOAD(set->fast_token) != hwt_thread_token || LOAD(set->busy)))
        return false;
    STORE(set->busy, true);
    COMPILER_BARRIER();
    return true;
}

ALWAYS_INLINE void hwt_leave_fast_path(hwtally_counters *set)
{
    COMPILER_BARRIER();
    STORE(set->busy, false);
}

ALWAYS_INLINE void hwt_snapshot_hardware(hwtally_counters *set, struct destination to)
{
    if (LIKELY(set->registers.last))
        hwt_registers_add_counts(&set->registers, to);
    else
        hwt_snapshot_core_groups(set, to);
}

/* Sets each slot of the to to `base` plus or minus its present reading. Gives the time if it is wanted. */
ALWAYS_INLINE uint64_t hwt_snapshot(hwtally_counters *set, const struct reading *base, struct destination to,
                                    bool wants_time)
{
    if (!hwt_enter_fast_path(set))
        return hwt_snapshot_plainly(set, base, to, wants_time);
    if (to.edge == EDGE_CLOSING && set->has_hardware)
        hwt_snapshot_hardware(set, hwt_into_readings(set->hardware, EDGE_CLOSING));

    uint64_t now = hwt_tripwire_moment(&set->tripwire, wants_time || set->has_hardware);
    const struct kept *kept = set->tripwire.kept;
    for (size_t slot = 0, span = set->span; slot < span; slot++)
        hwt_store_reading(
            hwt_destination_slot(to, slot),
            hwt_reading_plus(hwt_load_reading(&base[slot]), to.edge, hwt_kept_at(&kept[slot], now)));

    if (set->has_extras) {
        hwt_snapshot_extras(set, now, to);
        if (to.edge == EDGE_OPENING && set->has_hardware)
            hwt_snapshot_hardware(set, to);
    }
    hwt_leave_fast_path(set);
    return now;
}

#endif
