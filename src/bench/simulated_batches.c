/* Each batch doubles the iterations so far, until there are enough to hold a body's rare costs and to go
 * round its inputs many times. That goes by counts and not by time, so that every run stops at the same
 * number. */
#include "bench/simulated_batches.h"

#include "base/units.h"
#include "sys/clock.h"
#include "sys/simulator.h"
#include "sys/usage.h"

/* Effort is in instructions, paused ones included. A system call or a pause counts as this many. */
enum { EFFORT_OF_A_CALL = 2000 };

/* It stops once it has both of the first two, or else the third. */
enum { ENOUGH_ITERATIONS = 128, ENOUGH_EFFORT = 100'000'000, MOST_EFFORT = 1'000'000'000 };

/* No count shows how long a system call sleeps, so a body that makes any also stops after this. */
constexpr int64_t LONGEST_WAIT_NS = NS_PER_SECOND;

/* The time that this process has not spent in user mode, from some fixed moment. */
static uint64_t waited_ns(void)
{
    struct usage usage = {};
    hwt_sys_usage(USAGE_OF_PROCESS, &usage);
    return hwt_sys_now() - usage.items[USAGE_USER_NS];
}

static struct tally counted_since(uintptr_t number, const struct tally *start)
{
    struct tally tally = {};
    hwt_sys_read_tally(number, &tally);
    for (size_t cost = 0; cost < COSTS; cost++)
        tally.costs[cost] -= start->costs[cost];
    return tally;
}

uint64_t hwt_first_simulated_batch(struct simulated_batches *batches)
{
    batches->waited_at_start_ns = waited_ns();
    hwt_sys_read_tally(TALLY_UNPAUSED, &batches->unpaused_at_start);
    hwt_sys_read_tally(TALLY_OF_RUN, &batches->run_at_start);

    batches->next_iterations = 1;
    return batches->next_iterations;
}

static bool has_enough(const struct simulated_batches *batches)
{
    struct tally spent = counted_since(TALLY_OF_RUN, &batches->run_at_start);
    uint64_t calls = spent.costs[COST_SYSTEM_CALLS] + batches->all.intervals;
    uint64_t effort = spent.costs[COST_INSTRUCTIONS] + EFFORT_OF_A_CALL * calls;
    if (effort >= MOST_EFFORT || (effort >= ENOUGH_EFFORT && batches->all.iterations >= ENOUGH_ITERATIONS))
        return true;

    if (spent.costs[COST_SYSTEM_CALLS] == 0)
        return false;
    return (int64_t)(waited_ns() - batches->waited_at_start_ns) >= LONGEST_WAIT_NS;
}

uint64_t hwt_next_simulated_batch(struct simulated_batches *batches, uint64_t intervals)
{
    struct measured *all = &batches->all;
    batches->before_last = *all;
    all->iterations += batches->next_iterations;
    all->batches++;
    all->intervals = intervals;
    all->tally = counted_since(TALLY_UNPAUSED, &batches->unpaused_at_start);

    uint64_t next = all->iterations;
    if (batches->wanted_iterations == 0 && has_enough(batches))
        next = 0;
    if (batches->wanted_iterations != 0 && next > batches->wanted_iterations - all->iterations)
        next = batches->wanted_iterations - all->iterations;

    batches->next_iterations = next;
    return next;
}
