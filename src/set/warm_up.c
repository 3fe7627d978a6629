/* A set that counts its own reader tries itself out once, before anything is measured. */
#include "set/hot_path.h"

enum { TRIALS = 5 };

static bool is_tracepoint(const hwtally_counters *set, size_t slot)
{
    const struct event *event = &set->plan->events.events[slot];
    return event->part_count && event->parts[0].type == PERF_TYPE_TRACEPOINT;
}

/* The least that each tracepoint counts from one reading to the next. True if any counts something. */
static bool measure_own_share(hwtally_counters *set, uint64_t *share, struct reading *scratch)
{
    bool any = false;
    for (int trial = 0; trial < TRIALS; trial++) {
        hwt_snapshot(set, set->zeros, hwt_into_readings(scratch, EDGE_OPENING), false);
        hwt_tripwire_trip(&set->tripwire);
        hwt_snapshot(set, scratch, hwt_into_readings(scratch, EDGE_CLOSING), false);
        any = false;
        for (size_t slot = 0; slot < set->size; slot++) {
            if (is_tracepoint(set, slot) && (trial == 0 || scratch[slot].raw < share[slot]))
                share[slot] = scratch[slot].raw;
            any |= share[slot] > 0;
        }
    }
    return any;
}

/* Tracepoints such as raw_syscalls:sys_enter and kmem:kmalloc see the library's own system calls. A set with
 * one is always read the plain way, which costs the same every time, and that cost is taken off. */
static void allow_for_own_calls(hwtally_counters *set, uint64_t *share, struct reading *scratch)
{
    if (set->fast_token != UINT64_MAX && !measure_own_share(set, share, scratch))
        return;
    set->fast_token = UINT64_MAX;
    set->own_share = share + set->size;
    measure_own_share(set, share, scratch);
    set->own_share = share;
}

int hwt_set_warm_up(hwtally_counters *set)
{
    if (!hwt_target_includes_caller(&set->plan->target))
        return 0;
    hwtally_value *values = POOL_ARRAY(&set->pool, hwtally_value, set->size);
    uint64_t *share = POOL_ARRAY(&set->pool, uint64_t, 2 * set->size);
    if (!values || !share)
        return -ENOMEM;
    hwtally_start(set);
    if (hwt_set_has_tracepoints(set))
        allow_for_own_calls(set, share, set->totals[0].readings);
    /* The first use of each page of code and data is a fault, which must not be counted as the program's. */
    for (int i = 0; i < 3; i++)
        hwtally_read(set, values, set->size);
    hwtally_stop(set);
    hwtally_read(set, values, set->size);
    return hwtally_reset(set);
}
