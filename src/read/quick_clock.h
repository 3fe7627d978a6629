/* hwt_sys_now for one thread, in two thirds of the time: the CPU's tick counter, scaled from the last real
 * reading.
 *
 * The rate is learnt from real readings of a stretch in which the thread stayed on its CPU, and is never
 * applied further ahead than half of that stretch, nor than a millisecond. So the error stays within the
 * jitter of a real reading, and nothing is assumed about other CPUs' ticks. The owner must interrupt it when
 * the thread is switched. */
#ifndef HWT_READ_QUICK_CLOCK_H
#define HWT_READ_QUICK_CLOCK_H

#include "sys/clock.h"

struct tick_reading {
    uint64_t ticks;
    uint64_t ns;
};

struct quick_clock {
    uint64_t horizon; /* for how many ticks after `base` the clock may be read */
    uint64_t rate;    /* nanoseconds in a tick, times 2^32 */
    struct tick_reading base;

    bool is_in_stretch;
    struct tick_reading stretch_start;
    uint64_t learnt_over_ns; /* the length of the stretch that `rate` can be trusted for */

    bool has_least_delay;
    uint64_t least_delay; /* between two real readings */
};

/* A real reading that is not before `floor`, from which the next ones can be scaled. */
uint64_t hwt_quick_clock_set(struct quick_clock *clock, uint64_t floor);

/* It must be set before it can be read again. */
static inline void hwt_quick_clock_stop(struct quick_clock *clock)
{
    clock->horizon = 0;
}

/* For when the thread has left its CPU. */
static inline void hwt_quick_clock_interrupt(struct quick_clock *clock)
{
    hwt_quick_clock_stop(clock);
    clock->is_in_stretch = false;
}

/* False if the clock has to be set. */
ALWAYS_INLINE bool hwt_quick_clock_read(const struct quick_clock *clock, uint64_t *now)
{
    if (UNLIKELY(!clock->horizon))
        return false;

    /* x86 gives the ticks in two halves, and joining them would take a few cycles. So the clock has to be set
     * whenever the high half moves on, which is about once a second. */
    uint64_t ticks = hwt_sys_ticks();
    uint32_t elapsed = (uint32_t)ticks - (uint32_t)clock->base.ticks;
    *now = clock->base.ns + (elapsed * clock->rate >> 32);
    return LIKELY((uint32_t)(ticks >> 32) == (uint32_t)(clock->base.ticks >> 32)) &&
           LIKELY(elapsed < clock->horizon);
}

#endif
