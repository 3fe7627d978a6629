/* A reading is the kernel's three numbers for one event. What an interval counted is the reading at its
 * closing less the one at its opening, so every way of reading either adds to a destination or subtracts. */
#ifndef HWT_READ_READING_H
#define HWT_READ_READING_H

#include "base/compiler.h"
#include "hwtally.h"

/* Readings add and subtract modulo 2^64, and are scaled once at the end. */
struct reading {
    shared_u64 raw;
    shared_u64 enabled;
    shared_u64 running;
};

/* Which end of an interval a reading is taken at. The value is the sign that the reading is added with. */
enum edge { EDGE_OPENING = -1, EDGE_CLOSING = 1 };

/* An array with a reading for each slot, which may lie inside larger elements, and the edge to apply. */
struct destination {
    shared_u64 *words; /* raw, enabled and running of the first slot */
    uint32_t stride;   /* words from one slot to the next */
    int32_t edge;
};

ALWAYS_INLINE struct destination hwt_into_readings(struct reading *readings, enum edge edge)
{
    return (struct destination){(shared_u64 *)readings, sizeof *readings / sizeof(uint64_t), edge};
}

/* A hwtally_value holds a reading after its first word, so a read needs no memory besides the caller's. */
ALWAYS_INLINE struct destination hwt_into_values(hwtally_value *values)
{
    return (struct destination){(uint64_t *)values + 1, sizeof *values / sizeof(uint64_t), EDGE_CLOSING};
}

ALWAYS_INLINE struct reading hwt_reading_of(const hwtally_value *value)
{
    return (struct reading){value->raw, value->enabled_ns, value->running_ns};
}

ALWAYS_INLINE shared_u64 *hwt_destination_slot(struct destination to, size_t slot)
{
    return to.words + slot * to.stride;
}

/* Totals are read by other threads while they are written, so every access is atomic. */
ALWAYS_INLINE struct reading hwt_load_reading(const void *reading)
{
    const shared_u64 *words = reading;
    return (struct reading){LOAD(words[0]), LOAD(words[1]), LOAD(words[2])};
}

ALWAYS_INLINE void hwt_store_reading(void *reading, struct reading fresh)
{
    shared_u64 *words = reading;
    STORE(words[0], fresh.raw);
    STORE(words[1], fresh.enabled);
    STORE(words[2], fresh.running);
}

/* `base` plus or minus `amount`, as the edge says. */
ALWAYS_INLINE struct reading hwt_reading_plus(struct reading base, int edge, struct reading amount)
{
    uint64_t sign = (uint64_t)edge;
    return (struct reading){base.raw + sign * amount.raw, base.enabled + sign * amount.enabled,
                            base.running + sign * amount.running};
}

ALWAYS_INLINE void hwt_add_reading(struct destination to, size_t slot, struct reading amount)
{
    shared_u64 *words = hwt_destination_slot(to, slot);
    hwt_store_reading(words, hwt_reading_plus(hwt_load_reading(words), to.edge, amount));
}

/* A reading from a source that is never multiplexed, but that can miss events. `gaps` counts the times that
 * it has. An interval is partial if that count rose during it.
 *
 * This cannot be a flag, because it has to add and subtract along with the reading, through nested regions
 * and through hwtally_subtract; and a fourth word would slow every read. So each gap is recorded as the
 * kernel records time off the PMU, as a nanosecond of enabled time that was not running time. The event's
 * SHORTFALL_MISSED says that such a shortfall is not to be scaled up. */
static inline struct reading hwt_reading_with_gaps(uint64_t raw, uint64_t time, int64_t gaps)
{
    return (struct reading){raw, time, time - (uint64_t)gaps};
}

#endif
