#ifndef HWT_SYS_CLOCK_H
#define HWT_SYS_CLOCK_H

#include "base/compiler.h"

#include <time.h>

/* Nanoseconds on the clock that ticks with the kernel's counter times: time daemons do not slew it. */
ALWAYS_INLINE uint64_t hwt_sys_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_RAW, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

#endif
