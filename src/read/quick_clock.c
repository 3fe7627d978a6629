/* Taking a real reading of the clock, and learning from such readings how long a tick is. */
#include "read/quick_clock.h"

enum {
    SLOWEST_READING_NS = 1000,
    JITTER_NS = 52, /* a tick of Arm's usual 19.2 MHz timer */
    SHORTEST_STRETCH_NS = 4000,
    LONGEST_STRETCH_NS = 2'000'000,
    FEWEST_TICKS = 1000
};

/* Asking the CPU is slow in a VM, so the answer is kept. */
static bool ticks_are_steady(void)
{
    static enum { UNKNOWN, STEADY, UNSTEADY } answer = UNKNOWN;
    if (LOAD(answer) == UNKNOWN)
        STORE(answer, hwt_sys_ticks_are_steady() ? STEADY : UNSTEADY);
    return LOAD(answer) == STEADY;
}

static void learn_rate(struct quick_clock *clock)
{
    if (!clock->is_in_stretch) {
        clock->is_in_stretch = true;
        clock->stretch_start = clock->base;
    }

    /* A stretch teaches something only if it is at least as long as the one that the rate came from. */
    uint64_t ticks = clock->base.ticks - clock->stretch_start.ticks;
    uint64_t ns = clock->base.ns - clock->stretch_start.ns;
    if (ns < SHORTEST_STRETCH_NS || ns < clock->learnt_over_ns || (int64_t)ticks <= 0)
        return;

    /* Counters that tick slowly, as Arm's do, need a longer stretch for the same accuracy. */
    clock->rate = (uint64_t)((double)ns / (double)ticks * 0x1p32);
    clock->learnt_over_ns = ticks < FEWEST_TICKS ? 0 : ns;

    if (ns >= LONGEST_STRETCH_NS) {
        clock->learnt_over_ns = LONGEST_STRETCH_NS;
        clock->stretch_start = clock->base;
    }
}

/* A pair of real readings that was interrupted does not say when the ticks between them were read. */
static bool was_prompt(struct quick_clock *clock, uint64_t delay)
{
    if (!clock->has_least_delay || delay < clock->least_delay)
        clock->least_delay = delay;
    clock->has_least_delay = true;

    return delay <= SLOWEST_READING_NS && delay <= 2 * clock->least_delay + JITTER_NS;
}

uint64_t hwt_quick_clock_set(struct quick_clock *clock, uint64_t floor)
{
    uint64_t now = hwt_sys_now();
    hwt_quick_clock_stop(clock);
    if (!ticks_are_steady())
        return now;

    uint64_t ticks = hwt_sys_ticks();
    uint64_t delay = hwt_sys_now() - now;
    if (was_prompt(clock, delay)) {
        clock->base = (struct tick_reading){ticks, now + delay / 2};
        now = clock->base.ns;
        learn_rate(clock);

        /* The ticks in half of the stretch; the rate is scaled by 2^32. */
        if (clock->learnt_over_ns)
            clock->horizon = (clock->learnt_over_ns << 31) / clock->rate;
    }

    clock->base.ns = now > floor ? now : floor;
    return clock->base.ns;
}
