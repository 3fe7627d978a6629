/* The buckets in which calls are counted by their duration. Each power of two is an octave of 16 buckets, so
 * the middle of a bucket is within 3.2% of all that it holds. Below 128 ns a bucket is 4 ns wide.
 *
 * Result files name a bucket by its least duration, so these bounds are part of the format. */
#ifndef HWT_RESULT_BUCKETS_H
#define HWT_RESULT_BUCKETS_H

#include "base/compiler.h"

constexpr unsigned BUCKET_BITS = 4;
constexpr unsigned BUCKETS_IN_OCTAVE = 1 << BUCKET_BITS;
constexpr unsigned OCTAVES = 54;
constexpr unsigned BUCKET_COUNT = OCTAVES * BUCKETS_IN_OCTAVE;
constexpr unsigned NARROWEST_BUCKET_BITS = 2;

/* The end of the last bucket: 18 years. */
constexpr uint64_t LONGEST_CALL_NS = (UINT64_C(1) << (OCTAVES - 1 + BUCKET_BITS + NARROWEST_BUCKET_BITS)) - 1;

/* A bucket that holds calls. Ledgers have these too, so the layout is the same in 32-bit programs. */
struct bucket {
    shared_u64 index;
    shared_u64 calls;
};

/* The logarithm of the width of that duration's bucket. */
static inline unsigned hwt_bucket_shift(uint64_t duration_ns)
{
    unsigned highest_bit =
        63 - (unsigned)__builtin_clzll(duration_ns | BUCKETS_IN_OCTAVE << NARROWEST_BUCKET_BITS);
    return highest_bit - BUCKET_BITS;
}

/* The duration must be at most LONGEST_CALL_NS. */
static inline unsigned hwt_bucket_of(uint64_t duration_ns)
{
    unsigned shift = hwt_bucket_shift(duration_ns);
    return (shift - NARROWEST_BUCKET_BITS) * BUCKETS_IN_OCTAVE + (unsigned)(duration_ns >> shift);
}

static inline uint64_t hwt_bucket_least_ns(uint64_t index)
{
    if (index < BUCKETS_IN_OCTAVE)
        return index << NARROWEST_BUCKET_BITS;
    return (BUCKETS_IN_OCTAVE + index % BUCKETS_IN_OCTAVE)
           << (index / BUCKETS_IN_OCTAVE - 1 + NARROWEST_BUCKET_BITS);
}

static inline uint64_t hwt_bucket_middle_ns(uint64_t index)
{
    return (hwt_bucket_least_ns(index) + hwt_bucket_least_ns(index + 1)) / 2;
}

#endif
