/* The two clocks that reads use: the kernel's raw monotonic clock, and the CPU's cheaper tick counter. */
#ifndef HWT_SYS_CLOCK_H
#define HWT_SYS_CLOCK_H

#include "base/units.h"

#if defined(__x86_64__)
#include <cpuid.h>
#endif

/* Nanoseconds on a clock that time daemons do not slew, so it keeps pace with perf's enabled and running
 * times. */
ALWAYS_INLINE uint64_t hwt_sys_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_RAW, &now);
    return hwt_timespec_ns(now);
}

/* The CPU's own tick counter. It is read only after the instructions before it have finished, or the tail of
 * one interval's work would be timed in the next. */
ALWAYS_INLINE uint64_t hwt_sys_ticks(void)
{
    uint64_t ticks = 0;
#if defined(__x86_64__)
    uint32_t low = 0;
    uint32_t high = 0;
    __asm__ volatile("lfence; rdtsc" : "=a"(low), "=d"(high) : : "memory");
    ticks = (uint64_t)high << 32 | low;
#elif defined(__aarch64__)
    __asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(ticks) : : "memory");
#endif
    return ticks;
}

/* True if there is such a counter, and its rate does not follow the CPU's speed. */
static inline bool hwt_sys_ticks_are_steady(void)
{
#if defined(__x86_64__)
    const unsigned power_management_leaf = 0x80000007;
    const unsigned invariant_tsc = 1 << 8;

    unsigned eax = 0;
    unsigned ebx = 0;
    unsigned ecx = 0;
    unsigned edx = 0;
    if (!__get_cpuid(power_management_leaf, &eax, &ebx, &ecx, &edx))
        return false;
    return (edx & invariant_tsc) != 0;
#elif defined(__aarch64__)
    return true;
#else
    return false;
#endif
}

#endif
