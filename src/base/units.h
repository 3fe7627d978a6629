/* Times are kept in nanoseconds everywhere. These convert to and from other units. */
#ifndef HWT_BASE_UNITS_H
#define HWT_BASE_UNITS_H

#include "base/compiler.h"

#include <time.h>

constexpr int64_t NS_PER_US = 1'000;
constexpr int64_t NS_PER_MS = 1'000'000;
constexpr int64_t NS_PER_SECOND = 1'000'000'000;

/* It is unsigned so that a time too large for it, such as a file may carry, wraps and does not overflow. */
ALWAYS_INLINE uint64_t hwt_timespec_ns(struct timespec time)
{
    return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

#endif
