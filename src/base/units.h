/* Times are kept in nanoseconds everywhere. These convert to and from other units. */
#ifndef HWT_BASE_UNITS_H
#define HWT_BASE_UNITS_H

#include "base/compiler.h"

#include <time.h>

#define NS_PER_US INT64_C(1000)
#define NS_PER_MS INT64_C(1000000)
#define NS_PER_SECOND INT64_C(1000000000)

/* It is unsigned so that a time too large for it, such as a file may carry, wraps and does not overflow. */
ALWAYS_INLINE uint64_t hwt_timespec_ns(struct timespec time)
{
    return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

#endif
