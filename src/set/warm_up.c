/* A set that counts its own reader is used once before anything is measured. That takes the page faults of
 * first use out of the way, and finds out what its tracepoints count of the library itself. */
#include "set/snapshot.h"

enum { TRIALS = 5, WARMING_READS = 3 };

static bool is_tracepoint(const hwtally_counters *set, size_t slot)
{
    const struct event *event = hwt_set_event(set, slot);
    return event->part_count && event->parts[0].type == PERF_TYPE_TRACEPOINT;
}

/* Finds the least that each tracepoint counts from one reading to the next. True if any counts something. */
static bool measure_own_cost(hwtally_counters *set, uint64_t *cost, struct reading *scratch)
{
    for (int trial = 0; trial < TRIALS; trial++) {
        hwt_snapshot(set, set->zeros, hwt_into_readings(scratch, EDGE_OPENING), false);
        hwt_tripwire_trip(&set->readers.tripwire);
        hwt_snapshot(set, scratch, hwt_into_readings(scratch, EDGE_CLOSING), false);

        for (size_t slot = 0; slot < set->size; slot++)
            if (is_tracepoint(set, slot) && (trial == 0 || scratch[slot].raw < cost[slot]))
                cost[slot] = scratch[slot].raw;
    }

    for (size_t slot = 0; slot < set->size; slot++)
        if (cost[slot] > 0)
            return true;
    return false;
}

/* Tracepoints such as raw_syscalls:sys_enter and kmem:kmalloc see the library's own system calls. A set with
 * one always takes the plain path, which costs the same every time, and that cost is taken off. */
static void allow_for_own_calls(hwtally_counters *set, uint64_t *cost, uint64_t *no_cost)
{
    /* The totals are about to be reset anyway. */
    struct reading *scratch = set->totals[0].readings;
    if (hwt_has_fast_path(&set->readers) && !measure_own_cost(set, cost, scratch))
        return;

    /* It is measured again on the very path that will be used, with nothing taken off yet. */
    hwt_give_up_fast_path(&set->readers);
    set->own_cost = (struct own_cost){.is_taken_off = true, .per_reading = no_cost};
    measure_own_cost(set, cost, scratch);
    set->own_cost.per_reading = cost;
}

int hwt_set_warm_up(hwtally_counters *set)
{
    if (!hwt_target_includes_caller(&set->plan->target))
        return 0;
    hwtally_value *values = POOL_ARRAY(&set->pool, hwtally_value, set->size);
    uint64_t *costs = POOL_ARRAY(&set->pool, uint64_t, 2 * set->size);
    if (!values || !costs)
        return -ENOMEM;

    hwtally_start(set);
    if (hwt_set_has_tracepoints(set))
        allow_for_own_calls(set, costs, costs + set->size);

    /* Successive reads take different paths, and each has pages of code and data to fault in. */
    for (int i = 0; i < WARMING_READS; i++)
        hwtally_read(set, values, set->size);
    hwtally_stop(set);
    hwtally_read(set, values, set->size);
    return hwtally_reset(set);
}

int hwt_set_discount_simulated(hwtally_counters *set)
{
    if (!hwt_set_is_simulated(set) || set->span == 0)
        return 0;
    hwtally_value *values = POOL_ARRAY(&set->pool, hwtally_value, set->size);
    uint64_t *cost = POOL_ARRAY(&set->pool, uint64_t, 2 * set->size);
    if (!values || !cost)
        return -ENOMEM;

    /* It is measured on the very path that will be used. Other threads may add to a trial. */
    set->own_cost = (struct own_cost){.is_taken_off = true, .per_reading = cost + set->size};
    for (int trial = 0; trial < TRIALS; trial++) {
        hwtally_start(set);
        hwtally_pause(set);
        hwtally_read(set, values, set->size);
        hwtally_reset(set);

        for (size_t slot = 0; slot < set->size; slot++) {
            bool is_fixed = hwt_set_event(set, slot)->quantity.traits & TRAIT_REPEATS_EXACTLY;
            if (is_fixed && (trial == 0 || values[slot].raw < cost[slot]))
                cost[slot] = values[slot].raw;
        }
    }

    set->own_cost.per_reading = cost;
    return 0;
}
