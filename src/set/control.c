/* Changes to a whole set that leave its totals alone: switching its counters, and flagging its slots. */
#include "set/inside.h"

void hwt_set_switch(hwtally_counters *set, bool on)
{
    for (size_t i = 0; i < set->groups.count; i++)
        if (!set->groups.items[i].starts_at_exec)
            hwt_group_switch(&set->groups.items[i], on);
    hwt_readers_switched(&set->readers);

    set->switched_on = on;
    if (on)
        set->has_been_on = true;
}

bool hwt_set_clear_flags(hwtally_counters *set, uint32_t flags)
{
    uint32_t seen = 0;
    for (size_t slot = 0; slot < set->size; slot++) {
        uint32_t *of_slot = &set->failures.outcomes[slot].scaling.flags;
        seen |= __atomic_fetch_and(of_slot, ~flags, __ATOMIC_RELAXED);
    }
    return seen & flags;
}

void hwt_set_mark_incomplete(hwtally_counters *set, const char *reason)
{
    for (size_t slot = 0; slot < set->size; slot++) {
        struct outcome *outcome = &set->failures.outcomes[slot];
        if (outcome->source != SOURCE_PERF || !hwt_is_available(outcome))
            continue;

        outcome->diagnosis.reason = reason;
        __atomic_fetch_or(&outcome->scaling.flags, SCALING_INCOMPLETE, __ATOMIC_RELAXED);
    }
}
