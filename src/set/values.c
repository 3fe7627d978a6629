/* Giving a set's totals as values: hwtally_read, with its short cuts for a set that has only a tripwire, and
 * hwtally_subtract. */
#define HWTALLY_DEFINES_CALLS_
#include "set/snapshot.h"
#include "set/totals.h"

/* Right for any set and any caller. `wall_ns` may be nullptr. */
static OUT_OF_LINE int read_in_general(hwtally_counters *set, hwtally_value *values, uint64_t *wall_ns)
{
    struct destination to = hwt_into_values(values);
    uint64_t state = 0;
    do {
        state = LOAD_ACQUIRE(set->state);
        const struct totals *totals = hwt_current_totals(set, state);

        uint64_t now = 0;
        if (state & STATE_RUNNING) {
            now = hwt_snapshot(set, totals->readings, to, wall_ns != nullptr);
        } else {
            for (size_t slot = 0; slot < set->size; slot++)
                hwt_store_reading(hwt_destination_slot(to, slot), hwt_load_reading(&totals->readings[slot]));
        }
        if (wall_ns)
            *wall_ns = LOAD(totals->wall_ns) + now;
    } while (hwt_state_has_changed(set, state));

    for (size_t slot = 0; slot < set->size; slot++) {
        struct reading total = hwt_load_reading(hwt_destination_slot(to, slot));
        hwt_value_of(hwt_scaling_of(set, slot), total, &values[slot]);
    }
    return 0;
}

int hwt_set_read_with_time(hwtally_counters *set, hwtally_value *values, uint64_t *wall_ns)
{
    int result = hwt_check_handle(set);
    if (result < 0)
        return result;
    return read_in_general(set, values, wall_ns);
}

ALWAYS_INLINE void give_value(const hwtally_counters *set, const struct reading *base, size_t slot,
                              struct reading present, hwtally_value *values)
{
    struct reading total = hwt_reading_plus(hwt_load_reading(&base[slot]), EDGE_CLOSING, present);
    hwt_value_of(hwt_scaling_of(set, slot), total, &values[slot]);
}

/* Makes the values from the tripwire's kept readings, and remembers them, so that the next read may be able
 * to do with hwt_advance_recent. The state serves as the version of the totals. */
static OUT_OF_LINE void read_from_kept(hwtally_counters *set, uint64_t state, uint64_t now,
                                       hwtally_value *values)
{
    struct tripwire *tripwire = &set->readers.tripwire;
    const struct reading *base = hwt_current_totals(set, state)->readings;
    for (size_t slot = 0; slot < set->size; slot++)
        give_value(set, base, slot, hwt_kept_at(&tripwire->kept[slot], now), values);
    if (!LOAD(tripwire->kept_holds))
        return;

    for (size_t slot = 0; slot < set->size; slot++) {
        const struct kept *kept = &tripwire->kept[slot];
        uint64_t clock = values[slot].status > HWTALLY_NOT_COUNTED ? kept->raw_mask : 0;
        tripwire->recent.items[slot] =
            (struct recent_value){values[slot], {clock, clock}, {kept->time_mask, kept->time_mask}};
    }
    tripwire->recent.version = state;
    tripwire->recent.moment = now;
}

/* For a program that trips the tripwire between every two reads: as little as possible around the system
 * call. It leaves the fast path. */
static OUT_OF_LINE int read_past_tripwire(hwtally_counters *set, uint64_t state, hwtally_value *values)
{
    const struct tripwire *tripwire = &set->readers.tripwire;
    const struct reading *base = hwt_current_totals(set, state)->readings;
    struct group_counts counts;
    bool has_counts = hwt_group_read(tripwire->group, &counts);
    hwt_leave_fast_path(&set->readers);
    if (!has_counts)
        return read_in_general(set, values, nullptr);

    for (size_t slot = 0; slot < set->size; slot++) {
        struct reading present = {counts.raw[tripwire->kept[slot].position], counts.enabled, counts.running};
        give_value(set, base, slot, present, values);
    }

    if (hwt_state_has_changed(set, state))
        return read_in_general(set, values, nullptr);
    return 0;
}

int hwtally_read(hwtally_counters *counters, hwtally_value *values, size_t capacity)
{
    int result = hwt_check_handle(counters);
    if (result < 0)
        return result;
    if (UNLIKELY(capacity < counters->size))
        return -ERANGE;
    if (UNLIKELY(!values))
        return -EINVAL;

    struct readers *readers = &counters->readers;
    uint64_t state = LOAD_ACQUIRE(counters->state);
    if (readers->has_extras || !(state & STATE_RUNNING) || !hwt_enter_fast_path(readers))
        return read_in_general(counters, values, nullptr);

    struct tripwire *tripwire = &readers->tripwire;
    if (hwt_tripwire_rests(tripwire))
        return read_past_tripwire(counters, state, values);

    uint64_t now = hwt_tripwire_moment(tripwire, false);
    if (LIKELY(tripwire->recent.version == state))
        hwt_advance_recent(&tripwire->recent, counters->size, now, values);
    else
        read_from_kept(counters, state, now, values);
    hwt_leave_fast_path(readers);

    if (hwt_state_has_changed(counters, state))
        return read_in_general(counters, values, nullptr);
    return 0;
}

/* Readings by two threads can disagree about a clock by the length of a system call. A simulated one has no
 * clock, and goes by its count. */
static bool is_earlier(const hwtally_value *value, const hwtally_value *other)
{
    enum { CLOCK_SKEW_NS = 10000 };
    if (value->status == HWTALLY_SIMULATED)
        return value->raw < other->raw;
    return value->status > HWTALLY_NOT_COUNTED && value->enabled_ns + CLOCK_SKEW_NS < other->enabled_ns;
}

int hwtally_subtract(const hwtally_counters *counters, const hwtally_value *after,
                     const hwtally_value *before, hwtally_value *difference, size_t capacity)
{
    int result = hwt_check_handle(counters);
    if (result < 0)
        return result;
    if (!after || !before || !difference)
        return -EINVAL;
    if (capacity < counters->size)
        return -ERANGE;

    for (size_t slot = 0; slot < counters->size; slot++)
        if (is_earlier(&after[slot], &before[slot]))
            return -EINVAL;

    for (size_t slot = 0; slot < counters->size; slot++) {
        struct scaling scaling = hwt_load_scaling(hwt_scaling_of(counters, slot));
        if (after[slot].status == HWTALLY_PARTIAL || before[slot].status == HWTALLY_PARTIAL)
            scaling.flags |= SCALING_INCOMPLETE;

        struct reading between =
            hwt_reading_plus(hwt_reading_of(&after[slot]), EDGE_OPENING, hwt_reading_of(&before[slot]));
        hwt_value_of(&scaling, between, &difference[slot]);
    }
    return 0;
}
