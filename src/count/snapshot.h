/* One reading of all of a set's counters, by the quickest way that is right for the caller.
 *
 * Hardware counters are read last when an interval opens and first when it closes, so that they count as
 * little of the library as possible, and always the same amount. */
#ifndef HWT_COUNT_SNAPSHOT_H
#define HWT_COUNT_SNAPSHOT_H

#include "count/set.h"

uint64_t hwt_snapshot_plainly(hwtally_counters *set, const struct reading *base, struct sink sink,
                              bool wants_time);
void hwt_snapshot_extras(hwtally_counters *set, uint64_t now, struct sink sink);
void hwt_snapshot_core_groups(hwtally_counters *set, struct sink sink);

/* The present raw count of one slot that is on the CPU's own PMU. For the thread that opened the set. */
uint64_t hwt_snapshot_one(hwtally_counters *set, uint32_t slot);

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

ALWAYS_INLINE void hwt_snapshot_hardware(hwtally_counters *set, struct sink sink)
{
    if (LIKELY(set->registers.last))
        hwt_registers_add_counts(&set->registers, sink);
    else
        hwt_snapshot_core_groups(set, sink);
}

/* Sets each slot of the sink to `base` plus or minus its present reading. Gives the time if it is wanted. */
ALWAYS_INLINE uint64_t hwt_snapshot(hwtally_counters *set, const struct reading *base, struct sink sink,
                                    bool wants_time)
{
    if (!hwt_enter_fast_path(set))
        return hwt_snapshot_plainly(set, base, sink, wants_time);
    if (sink.edge == EDGE_CLOSING && set->has_hardware)
        hwt_snapshot_hardware(set, hwt_sink_of_readings(set->hardware, EDGE_CLOSING));

    uint64_t now = hwt_tripwire_moment(&set->tripwire, wants_time || set->has_hardware);
    const struct kept *kept = set->tripwire.kept;
    for (size_t slot = 0, span = set->span; slot < span; slot++)
        hwt_store_reading(
            hwt_sink_slot(sink, slot),
            hwt_reading_plus(hwt_load_reading(&base[slot]), sink.edge, hwt_kept_at(&kept[slot], now)));

    if (set->has_extras) {
        hwt_snapshot_extras(set, now, sink);
        if (sink.edge == EDGE_OPENING && set->has_hardware)
            hwt_snapshot_hardware(set, sink);
    }
    hwt_leave_fast_path(set);
    return now;
}

#endif
