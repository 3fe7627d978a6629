/* The questions that set.h lets the rest of the library ask about a set. */
#include "set/totals.h"

int hwt_set_check(const hwtally_counters *set)
{
    return hwt_check_handle(set);
}

int hwt_set_require_all(const hwtally_counters *set, size_t *available, hwtally_error *error)
{
    int result = 0;
    for (size_t slot = 0; slot < set->size; slot++) {
        const struct outcome *outcome = hwt_set_outcome(set, slot);
        if (hwt_is_available(outcome))
            ++*available;
        else if (result == 0)
            result = FAIL(error, ENOTSUP, "%.150s is unavailable: %s", hwt_set_event(set, slot)->name,
                          outcome->diagnosis.reason);
    }
    return result;
}

size_t hwt_set_size(const hwtally_counters *set)
{
    return set->size;
}

size_t hwt_set_span(const hwtally_counters *set)
{
    return set->span;
}

const struct event *hwt_set_event(const hwtally_counters *set, size_t slot)
{
    return &set->plan->events.events[slot];
}

const struct outcome *hwt_set_outcome(const hwtally_counters *set, size_t slot)
{
    return &set->failures.outcomes[slot];
}

const struct plan *hwt_set_plan(const hwtally_counters *set)
{
    return set->plan;
}

struct pool *hwt_set_pool(hwtally_counters *set)
{
    return &set->pool;
}

int hwt_set_opener_thread(const hwtally_counters *set)
{
    return set->opener.thread;
}

bool hwt_set_is_running(const hwtally_counters *set)
{
    return LOAD(set->state) & STATE_RUNNING;
}

bool hwt_set_uses_perf(const hwtally_counters *set)
{
    return set->groups.count > 0;
}

bool hwt_set_is_simulated(const hwtally_counters *set)
{
    return set->plan->simulated_costs != 0;
}

bool hwt_set_has_tracepoints(const hwtally_counters *set)
{
    for (size_t i = 0; i < set->groups.count; i++) {
        const struct group *group = &set->groups.items[i];
        for (size_t member = 0; member < group->count; member++)
            if (group->counters[member].member->attr.type == PERF_TYPE_TRACEPOINT)
                return true;
    }
    return false;
}

struct read_path hwt_set_read_path(hwtally_counters *set)
{
    return hwt_readers_describe(&set->readers, &set->pool);
}
