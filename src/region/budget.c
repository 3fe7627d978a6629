/* Lists fit together if a plan of all their events at once needs no multiplexing. */
#include "region/budget.h"

#include "event/presets.h"
#include "plan/plan.h"

enum level { FULL, BASIC, SOFTWARE_ONLY };

static const char *const lists[] = {
    [FULL] = "@default",
    [BASIC] = SOFTWARE_DEFAULTS ",cycles,instructions",
    [SOFTWARE_ONLY] = SOFTWARE_DEFAULTS,
};

/* The dummy event takes no counter. */
static const char *or_dummy(const char *events)
{
    return events ? events : "dummy";
}

/* Also true if they cannot be planned, since nothing then shows that a shorter list would help. */
static bool fit_together(const char *first, const char *second, const char *third)
{
    struct pool pool = {};
    const char *all = hwt_pool_text(&pool, "%s,%s,%s", first, or_dummy(second), or_dummy(third));

    struct plan *plan = nullptr;
    int result = hwt_plan(all, &(hwtally_options){}, CAUSE_NONE, &plan, nullptr);
    bool fits = result < 0 || hwt_plan_fits_at_once(plan);

    hwt_plan_free(plan);
    hwt_pool_free(&pool);
    return fits;
}

void hwt_budget_split(const char **total_events, const char **region_events)
{
    static const struct choice {
        enum level total;
        enum level regions;
    } choices[] = {{FULL, FULL}, {FULL, BASIC}, {BASIC, BASIC}, {SOFTWARE_ONLY, BASIC}};

    /* The first that fits, or else the last. */
    const struct choice *choice = choices;
    const struct choice *last = &choices[LENGTH(choices) - 1];
    while (choice < last && !fit_together(lists[choice->total], lists[choice->regions], nullptr))
        choice++;

    *total_events = lists[choice->total];
    *region_events = lists[choice->regions];
}

const char *hwt_budget_remainder(const char *held, const char *also_held)
{
    enum level level = FULL;
    while (level < SOFTWARE_ONLY && !fit_together(lists[level], held, also_held))
        level++;
    return lists[level];
}
