#include "read/quick_clock.h"

enum {
    SLOWEST_READING_NS = 1000,
    JITTER_NS = 50,
    SHORTEST_STRETCH_NS = 4000,
    LONGEST_STRETCH_NS = 2 * 1000 * 1000
};

static bool ticks_are_steady(void)
{
    /* Asking the CPU is slow in a VM. */
    static int answer = -1;
    if (LOAD(answer) < 0)
        STORE(answer, hwt_sys_ticks_are_steady());
    return LOAD(answer);
}

static void learn_rate(struct quick_clock *clock)
{
    if (!clock->stretch_start.ticks)
        clock->stretch_start = clock->base;
    uint64_t ticks = clock->base.ticks - clock->stretch_start.ticks;
    uint64_t ns = clock->base.ns - clock->stretch_start.ns;
    if (ns < SHORTEST_STRETCH_NS || ns < clock->learnt_over_ns || (int64_t)ticks <= 0)
        return;
    clock->rate = (uint64_t)((double)ns / (double)ticks * 0x1p32);
    /* Counters that tick slowly, as Arm's do, need a longer stretch for the same accuracy. */
    clock->learnt_over_ns = ticks < 1000 ? 0 : ns;
    if (ns < LONGEST_STRETCH_NS)
        return;
    clock->learnt_over_ns = LONGEST_STRETCH_NS;
    clock->stretch_start = clock->base;
}

uint64_t hwt_quick_clock_set(struct quick_clock *clock, uint64_t floor)
{
    uint64_t now = hwt_sys_now();
    clock->horizon = 0;
    if (!ticks_are_steady())
        return now;
    uint64_t ticks = hwt_sys_ticks();
    uint64_t delay = hwt_sys_now() - now;
    /* A reading that was interrupted does not say when the ticks were read. */
    if (!clock->least_delay || delay < clock->least_delay)
        clock->least_delay = delay + 1;
    if (delay <= SLOWEST_READING_NS && delay <= 2 * clock->least_delay + JITTER_NS) {
        clock->base = (struct tick_reading){ticks, now + delay / 2};
        learn_rate(clock);
        clock->horizon = clock->learnt_over_ns ? (clock->learnt_over_ns << 31) / clock->rate : 0;
        now = clock->base.ns;
    }
    clock->base.ns = now > floor ? now : floor;
    return clock->base.ns;
}
