/* A snapshot is one reading of all of a set's counters, by the quickest path that is right for the caller.
 *
 * Hardware counters are read last when an interval opens and first when it closes, so that they count as
 * little of the library as possible, and always the same amount. */
#ifndef HWT_SET_SNAPSHOT_H
#define HWT_SET_SNAPSHOT_H

#include "set/inside.h"

/* The present raw count of one slot that is on a core's own PMU. For the thread that opened the set. */
uint64_t hwt_snapshot_one(hwtally_counters *set, uint32_t slot);

/* The out-of-line parts of hwt_snapshot. */
uint64_t hwt_snapshot_plainly(hwtally_counters *set, const struct reading *base, struct destination to,
                              bool wants_time);
void hwt_snapshot_extras(hwtally_counters *set, uint64_t now, struct destination to);

ALWAYS_INLINE void hwt_snapshot_hardware(struct readers *readers, struct destination to,
                                         enum innermost innermost)
{
    if (LIKELY(readers->registers.is_open))
        hwt_registers_add_counts(&readers->registers, to, innermost);
    else
        hwt_read_nested(readers->core, to, 0);
}

/* The part of hwt_snapshot between entering the fast path and leaving it. */
ALWAYS_INLINE uint64_t hwt_snapshot_quickly(hwtally_counters *set, const struct reading *base,
                                            struct destination to, bool wants_time, enum innermost innermost)
{
    struct readers *readers = &set->readers;

    /* The destination is not set up yet, so the hardware counts wait in an array of their own. */
    if (to.edge == EDGE_CLOSING && readers->has_hardware)
        hwt_snapshot_hardware(readers, hwt_into_readings(readers->hardware, EDGE_CLOSING), innermost);

    uint64_t now = hwt_tripwire_moment(&readers->tripwire, wants_time || readers->has_hardware);
    const struct kept *kept = readers->tripwire.kept;
    for (size_t slot = 0, span = set->span; slot < span; slot++) {
        struct reading present = hwt_kept_at(&kept[slot], now);
        hwt_store_reading(hwt_destination_slot(to, slot),
                          hwt_reading_plus(hwt_load_reading(&base[slot]), to.edge, present));
    }

    if (readers->has_extras) {
        hwt_snapshot_extras(set, now, to);
        if (to.edge == EDGE_OPENING && readers->has_hardware)
            hwt_snapshot_hardware(readers, to, innermost);
    }
    return now;
}

/* Sets each slot of the destination to `base` plus or minus its present reading. Gives the time if it is
 * wanted. */
ALWAYS_INLINE uint64_t hwt_snapshot(hwtally_counters *set, const struct reading *base, struct destination to,
                                    bool wants_time)
{
    if (!hwt_enter_fast_path(&set->readers))
        return hwt_snapshot_plainly(set, base, to, wants_time);

    uint64_t now = hwt_snapshot_quickly(set, base, to, wants_time, WITH_INNERMOST);
    hwt_leave_fast_path(&set->readers);
    return now;
}

#endif
