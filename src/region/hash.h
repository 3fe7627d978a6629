/* The hash by which a region is found from its name and its parent. It is inline because a begin uses it. */
#ifndef HWT_REGION_HASH_H
#define HWT_REGION_HASH_H

#include "base/compiler.h"

#include <string.h>

constexpr uint64_t GOLDEN_RATIO = 0x9e3779b97f4a7c15;

ALWAYS_INLINE uint64_t hwt_mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * GOLDEN_RATIO;
    return hash ^ hash >> 32;
}

ALWAYS_INLINE uint64_t hwt_region_hash(const char *name, size_t length, uint32_t parent)
{
    uint64_t hash = hwt_mix(length, (uint64_t)parent << 16);
    uint64_t word = 0;
    for (size_t at = 0; at + sizeof word < length; at += sizeof word) {
        memcpy(&word, name + at, sizeof word);
        hash = hwt_mix(hash, word);
    }

    /* The last word may overlap the one before it. A name shorter than a word is read byte by byte. */
    if (length >= sizeof word)
        memcpy(&word, name + length - sizeof word, sizeof word);
    else
        for (size_t at = 0; at < length; at++)
            word = word << 8 | (unsigned char)name[at];

    /* Only a product's high bits depend on all of the word, and an index takes the low ones. */
    return __builtin_bswap64((hash ^ word) * GOLDEN_RATIO);
}

/* Three bits of a word, for a Bloom filter of names. */
static inline uint64_t hwt_name_bits(const char *name)
{
    uint64_t hash = hwt_region_hash(name, strlen(name), 0);
    return UINT64_C(1) << hash % 64 | UINT64_C(1) << (hash >> 8) % 64 | UINT64_C(1) << (hash >> 16) % 64;
}

#endif
