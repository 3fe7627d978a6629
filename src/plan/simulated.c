/* The table from perf's events to the tool's costs. */
#include "plan/simulated.h"

#include "event/builtin.h"
#include "event/modifiers.h"

enum {
    L1_LOAD_MISSES = 1 << COST_L1_FETCH_MISSES | 1 << COST_L1_READ_MISSES,
    LL_LOAD_MISSES = 1 << COST_LL_FETCH_MISSES | 1 << COST_LL_READ_MISSES
};

static const struct simulated {
    struct builtin builtin;
    unsigned costs;
} simulated[] = {
    {HARDWARE(INSTRUCTIONS), 1 << COST_INSTRUCTIONS},
    {HARDWARE(BRANCH_INSTRUCTIONS), 1 << COST_BRANCHES},
    {HARDWARE(BRANCH_MISSES), 1 << COST_BRANCH_MISSES},
    {HARDWARE(CACHE_REFERENCES), L1_LOAD_MISSES | 1 << COST_L1_WRITE_MISSES},
    {HARDWARE(CACHE_MISSES), LL_LOAD_MISSES | 1 << COST_LL_WRITE_MISSES},
    {CACHE(L1D, READ, ACCESS), 1 << COST_READS},
    {CACHE(L1D, READ, MISS), 1 << COST_L1_READ_MISSES},
    {CACHE(L1D, WRITE, ACCESS), 1 << COST_WRITES},
    {CACHE(L1D, WRITE, MISS), 1 << COST_L1_WRITE_MISSES},
    {CACHE(L1I, READ, MISS), 1 << COST_L1_FETCH_MISSES},
    {CACHE(LL, READ, ACCESS), L1_LOAD_MISSES},
    {CACHE(LL, READ, MISS), LL_LOAD_MISSES},
    {CACHE(LL, WRITE, ACCESS), 1 << COST_L1_WRITE_MISSES},
    {CACHE(LL, WRITE, MISS), 1 << COST_LL_WRITE_MISSES},
};

unsigned hwt_costs_of(const struct event *event)
{
    unsigned levels = event->modifiers & MODIFIER_LEVELS;
    if (levels && levels != MODIFIER_USER)
        return 0;

    for (size_t i = 0; i < LENGTH(simulated); i++)
        if (hwt_is_builtin(event->quantity, simulated[i].builtin))
            return simulated[i].costs;
    return 0;
}

struct outcome hwt_simulated_outcome(const struct event *event, unsigned counted_costs)
{
    struct outcome outcome = {
        .scaling = {.scale = 1, .flags = SCALING_SIMULATED}, .mode = MODE_USER, .source = SOURCE_VALGRIND};

    unsigned costs = hwt_costs_of(event);
    if (counted_costs == SIM_OTHER_RELEASE)
        hwt_outcome_refuse(&outcome, hwt_diagnosis(CAUSE_OTHER_SIMULATOR));
    else if (!costs)
        hwt_outcome_refuse(&outcome, hwt_diagnosis(CAUSE_NOT_SIMULATED));
    else if (costs & ~counted_costs)
        hwt_outcome_refuse(&outcome, hwt_diagnosis(CAUSE_NOT_ASKED_OF_SIMULATOR));
    return outcome;
}

void hwt_plan_simulated(struct plan *plan)
{
    bool is_own = hwt_target_includes_caller(&plan->target);

    for (uint32_t slot = 0; slot < plan->events.count; slot++) {
        const struct event *event = &plan->events.events[slot];
        struct outcome *outcome = &plan->outcomes[slot];
        *outcome = hwt_simulated_outcome(event, plan->simulated_costs);

        if (!is_own)
            hwt_outcome_refuse(outcome, hwt_diagnosis(CAUSE_TARGET_NOT_SIMULATED));
        if (hwt_is_available(outcome))
            hwt_add_slot_item(&plan->events.pool, &plan->from_simulator, slot, hwt_costs_of(event));
    }
}
