/* The values that a read last gave. While the tripwire shows that nothing but time has passed, the next read
 * need only add that time to them. This is the hottest loop in the library. */
#ifndef HWT_READ_RECENT_H
#define HWT_READ_RECENT_H

#include "base/compiler.h"
#include "hwtally.h"

#include <string.h>

/* The loop handles two fields of a value at a time. */
typedef uint64_t word_pair __attribute__((vector_size(16)));
typedef double real_pair __attribute__((vector_size(16)));

/* The masks are all ones for the parts of the value that advance with time. */
struct recent_value {
    hwtally_value value;
    word_pair clock_mask; /* for `count` and `raw` */
    word_pair time_mask;  /* for `enabled_ns` and `running_ns` */
};

struct recent_values {
    struct recent_value *items; /* one for each slot */
    uint64_t moment;            /* the time that they are for */
    uint64_t version;           /* of the totals that they were made from */
};

/* A version that no totals have, so that one comparison tells whether the values can be used. */
enum { NO_RECENT_VALUES = 0 };

ALWAYS_INLINE void hwt_advance_recent(const struct recent_values *recent, size_t count, uint64_t now,
                                      hwtally_value *values)
{
    uint64_t elapsed = now - recent->moment;
    const word_pair both = {elapsed, elapsed};
    const word_pair as_real = (word_pair)(real_pair){(double)(int64_t)elapsed, 0};

    for (const struct recent_value *old = recent->items, *end = old + count; old < end; old++, values++) {
        word_pair counts;
        word_pair times;
        memcpy(&counts, (const char *)old + offsetof(struct recent_value, value.count), sizeof counts);
        memcpy(&times, (const char *)old + offsetof(struct recent_value, value.enabled_ns), sizeof times);

        counts += both & old->clock_mask;
        times += both & old->time_mask;

        memcpy((char *)values + offsetof(hwtally_value, count), &counts, sizeof counts);
        memcpy((char *)values + offsetof(hwtally_value, enabled_ns), &times, sizeof times);
        values->value = old->value.value + ((real_pair)(as_real & old->clock_mask))[0];
        values->coverage = old->value.coverage;
        values->status = old->value.status;
    }
}

#endif
