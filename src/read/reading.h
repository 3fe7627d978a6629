/* Where a way of reading puts what it reads: it adds to, or subtracts from, one reading for each slot. */
#ifndef HWT_READ_READING_H
#define HWT_READ_READING_H

#include "read/value.h"

/* The opening of an interval subtracts, and its closing adds. */
enum edge { EDGE_OPENING = -1, EDGE_CLOSING = 1 };

struct destination {
    uint64_t *words; /* raw, enabled and running of the first slot */
    uint32_t stride; /* words from one slot to the next */
    int32_t edge;
};

ALWAYS_INLINE struct destination hwt_into_readings(struct reading *readings, enum edge edge)
{
    return (struct destination){(uint64_t *)readings, sizeof *readings / sizeof(uint64_t), edge};
}

ALWAYS_INLINE struct destination hwt_into_values(hwtally_value *values)
{
    return (struct destination){(uint64_t *)values + 1, sizeof *values / sizeof(uint64_t), EDGE_CLOSING};
}

ALWAYS_INLINE uint64_t *hwt_destination_slot(struct destination to, size_t slot)
{
    return to.words + slot * to.stride;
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

ALWAYS_INLINE void hwt_add_reading(struct destination to, size_t slot, struct reading amount)
{
    uint64_t *words = hwt_destination_slot(to, slot);
    hwt_store_reading(words, hwt_reading_plus(hwt_load_reading(words), to.edge, amount));
}

#endif
