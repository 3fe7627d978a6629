/* Starting, pausing, stopping and resetting a set. A start subtracts a snapshot from the totals, and a pause
 * adds one. The kernel's counters run on through a pause.
 *
 * A set with registers has paths of its own, on which the innermost counter is the very last thing that a
 * start reads and the very first that a pause does. Each of those two reads is in a small function, so that
 * an interval does not hold the saving and restoring of registers that the rest needs. */
#define HWTALLY_DEFINES_CALLS_
#include "set/snapshot.h"
#include "set/totals.h"

ALWAYS_INLINE void cross_edge(hwtally_counters *set, uint64_t state, enum edge edge)
{
    const struct totals *current = hwt_current_totals(set, state);
    struct totals *spare = hwt_spare_totals(set, state);

    uint64_t now = hwt_snapshot(set, current->readings, hwt_into_readings(spare->readings, edge), true);
    STORE(spare->wall_ns, LOAD(current->wall_ns) + (uint64_t)edge * now);
    hwt_switch_totals(set, state, STATE_RUNNING);
}

/* On the fast path: all of cross_edge but the innermost counter and the switch. Gives the new totals. */
ALWAYS_INLINE struct reading *cross_edge_without_innermost(hwtally_counters *set, uint64_t state,
                                                           enum edge edge)
{
    const struct totals *current = hwt_current_totals(set, state);
    struct totals *spare = hwt_spare_totals(set, state);

    struct destination to = hwt_into_readings(spare->readings, edge);
    uint64_t now = hwt_snapshot_quickly(set, current->readings, to, true, WITHOUT_INNERMOST);
    STORE(spare->wall_ns, LOAD(current->wall_ns) + (uint64_t)edge * now);
    return spare->readings;
}

/* Counters that have never been on read zero, which spares a start reading thousands of them for a large
 * process. That will not do for the caller's own, which would count the rest of the switching, nor for those
 * that count without being switched on, nor for a hybrid CPU's, whose times must start together. */
static bool will_start_from_zero(const hwtally_counters *set)
{
    const struct target *target = &set->plan->target;
    return !set->has_been_on && !hwt_target_includes_caller(target) && !target->starts_at_exec &&
           !set->readers.any_counts_while_off && !set->plan->spans_core_types;
}

/* True if that has started the set as well. */
static OUT_OF_LINE bool switch_on(hwtally_counters *set, uint64_t state)
{
    bool from_zero = will_start_from_zero(set);
    hwt_set_switch(set, true);
    if (!from_zero)
        return false;

    STORE(hwt_spare_totals(set, state)->wall_ns, -hwt_sys_now());
    hwt_switch_totals(set, state, STATE_RUNNING);
    return true;
}

static void forget_lost_counts(hwtally_counters *set)
{
    STORE(set->failures.has_lost_counts, false);
    hwt_set_clear_flags(set, SCALING_INTERRUPTED);
}

/* The start has found that the host closed the descriptors. The interval is empty so far, so it is ended on
 * the old counters and begun again on new ones. Nothing has been lost unless an earlier interval lost it. */
static OUT_OF_LINE void start_on_new_counters(hwtally_counters *set, bool had_lost_counts)
{
    if (set->cannot_reopen)
        return;

    cross_edge(set, LOAD(set->state), EDGE_CLOSING);
    bool reopened = hwt_set_reopen(set);
    if (reopened && !had_lost_counts)
        forget_lost_counts(set);
    cross_edge(set, LOAD(set->state), EDGE_OPENING);
}

static OUT_OF_LINE int start_in_general(hwtally_counters *set, uint64_t state)
{
    bool had_lost_counts = LOAD(set->failures.has_lost_counts);
    if (LIKELY(set->switched_on) || !switch_on(set, state))
        cross_edge(set, state, EDGE_OPENING);

    if (UNLIKELY(LOAD(set->failures.was_closed)))
        start_on_new_counters(set, had_lost_counts);
    return 0;
}

static OUT_OF_LINE int start_innermost(hwtally_counters *set, uint64_t state, struct reading *totals)
{
    hwt_add_register_count(set->readers.registers.last, hwt_into_readings(totals, EDGE_OPENING));
    hwt_leave_fast_path(&set->readers);
    hwt_switch_totals(set, state, STATE_RUNNING);
    return 0;
}

static OUT_OF_LINE int start_with_registers(hwtally_counters *set, uint64_t state)
{
    if (UNLIKELY(!set->switched_on))
        hwt_set_switch(set, true);
    if (UNLIKELY(!hwt_enter_fast_path(&set->readers)))
        return start_in_general(set, state);

    bool had_lost_counts = LOAD(set->failures.has_lost_counts);
    struct reading *totals = cross_edge_without_innermost(set, state, EDGE_OPENING);
    if (LIKELY(!LOAD(set->failures.was_closed)))
        return start_innermost(set, state, totals);

    start_innermost(set, state, totals);
    start_on_new_counters(set, had_lost_counts);
    return 0;
}

int hwtally_start(hwtally_counters *counters)
{
    int result = hwt_check_handle(counters);
    if (result < 0)
        return result;
    uint64_t state = LOAD(counters->state);
    if (UNLIKELY(state & STATE_RUNNING))
        return -EALREADY;

    if (counters->readers.registers.is_open)
        return start_with_registers(counters, state);
    return start_in_general(counters, state);
}

static OUT_OF_LINE int pause_in_general(hwtally_counters *set, uint64_t state)
{
    cross_edge(set, state, EDGE_CLOSING);
    return 0;
}

static OUT_OF_LINE int pause_after_innermost(hwtally_counters *set, uint64_t state, uint64_t innermost_count)
{
    struct readers *readers = &set->readers;
    readers->hardware[readers->registers.last->slot].raw += innermost_count;

    cross_edge_without_innermost(set, state, EDGE_CLOSING);
    hwt_leave_fast_path(readers);
    hwt_switch_totals(set, state, STATE_RUNNING);
    return 0;
}

int hwtally_pause(hwtally_counters *counters)
{
    int result = hwt_check_handle(counters);
    if (result < 0)
        return result;
    uint64_t state = LOAD(counters->state);
    if (UNLIKELY(!(state & STATE_RUNNING)))
        return -EINVAL;

    struct readers *readers = &counters->readers;
    if (!readers->registers.is_open || !hwt_enter_fast_path(readers))
        return pause_in_general(counters, state);

    uint64_t count = 0;
    if (LIKELY(hwt_try_register(readers->registers.last, &count)))
        return pause_after_innermost(counters, state, count);
    hwt_leave_fast_path(readers);
    return pause_in_general(counters, state);
}

int hwtally_stop(hwtally_counters *counters)
{
    if (hwtally_pause(counters) == -ESTALE)
        return -ESTALE;
    if (!counters || !counters->switched_on)
        return -EINVAL;

    hwt_set_switch(counters, false);
    return 0;
}

static void forget_failures(hwtally_counters *set)
{
    forget_lost_counts(set);

    /* Enabling gives a pinned group that lost its place another chance, and restarts the readers. */
    bool was_flagged = hwt_set_clear_flags(set, SCALING_LOST | SCALING_RAN_ELSEWHERE);
    if (was_flagged && set->switched_on)
        hwt_set_switch(set, true);
}

/* The kernel's own reset leaves the times, and the counts of children that have exited, so it is not used. */
int hwtally_reset(hwtally_counters *counters)
{
    int result = hwt_check_handle(counters);
    if (result < 0)
        return result;

    uint64_t state = LOAD(counters->state);
    struct totals *spare = hwt_spare_totals(counters, state);
    for (size_t slot = 0; slot < counters->size; slot++)
        hwt_store_reading(&spare->readings[slot], (struct reading){});
    STORE(spare->wall_ns, 0);

    /* Totals of zero are right for a paused set, so a running one is paused and started again. */
    hwt_switch_totals(counters, state, state & STATE_RUNNING);
    forget_failures(counters);
    if (state & STATE_RUNNING)
        return hwtally_start(counters);
    return 0;
}
