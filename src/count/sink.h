/* Where a way of reading puts what it reads: it adds to, or subtracts from, one reading for each slot. */
#ifndef HWT_COUNT_SINK_H
#define HWT_COUNT_SINK_H

#include "count/value.h"

/* The opening of an interval subtracts, and its closing adds. */
enum edge { EDGE_OPENING = -1, EDGE_CLOSING = 1 };

struct sink {
    uint64_t *words; /* raw, enabled and running of the first slot */
    uint32_t stride; /* words from one slot to the next */
    int32_t edge;
};

ALWAYS_INLINE struct sink hwt_sink_of_readings(struct reading *readings, enum edge edge)
{
    return (struct sink){(uint64_t *)readings, sizeof *readings / sizeof(uint64_t), edge};
}

ALWAYS_INLINE struct sink hwt_sink_of_values(hwtally_value *values)
{
    return (struct sink){(uint64_t *)values + 1, sizeof *values / sizeof(uint64_t), EDGE_CLOSING};
}

ALWAYS_INLINE uint64_t *hwt_sink_slot(struct sink sink, size_t slot)
{
    return sink.words + slot * sink.stride;
}

/* Totals are read by other threads while they are written, so every access is atomic. */
ALWAYS_INLINE struct reading hwt_load_reading(const void *reading)
{
    const uint64_t *words = reading;
    return (struct reading){LOAD(words[0]), LOAD(words[1]), LOAD(words[2])};
}

ALWAYS_INLINE void hwt_store_reading(void *reading, struct reading fresh)
{
    uint64_t *words = reading;
    STORE(words[0], fresh.raw);
    STORE(words[1], fresh.enabled);
    STORE(words[2], fresh.running);
}

ALWAYS_INLINE struct reading hwt_reading_plus(struct reading base, int edge, struct reading amount)
{
    uint64_t sign = (uint64_t)edge;
    return (struct reading){base.raw + sign * amount.raw, base.enabled + sign * amount.enabled,
                            base.running + sign * amount.running};
}

ALWAYS_INLINE void hwt_sink_add(struct sink sink, size_t slot, struct reading amount)
{
    uint64_t *words = hwt_sink_slot(sink, slot);
    hwt_store_reading(words, hwt_reading_plus(hwt_load_reading(words), sink.edge, amount));
}

#endif
