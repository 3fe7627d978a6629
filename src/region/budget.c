#include "region/budget.h"

#include "event/presets.h"
#include "plan/plan.h"

enum level { FULL, BASIC, SOFTWARE_ONLY };
static const char *const lists[] = {"@default", SOFTWARE_DEFAULTS ",cycles,instructions", SOFTWARE_DEFAULTS};

static bool fit_together(const char *first, const char *second, const char *third)
{
    struct pool pool = {0};
    struct plan *plan = NULL;
    const char *all =
        hwt_pool_text(&pool, "%s,%s,%s", first, second ? second : "dummy", third ? third : "dummy");
    bool fits =
        hwt_plan(all, &(hwtally_options){0}, CAUSE_NONE, &plan, NULL) < 0 || hwt_plan_fits_at_once(plan);
    hwt_plan_free(plan);
    hwt_pool_free(&pool);
    return fits;
}

void hwt_budget_split(const char **total_events, const char **region_events)
{
    static const enum level choices[][2] = {
        {FULL, FULL}, {FULL, BASIC}, {BASIC, BASIC}, {SOFTWARE_ONLY, BASIC}};
    size_t choice = 0;
    while (choice + 1 < LENGTH(choices) &&
           !fit_together(lists[choices[choice][0]], lists[choices[choice][1]], NULL))
        choice++;
    *total_events = lists[choices[choice][0]];
    *region_events = lists[choices[choice][1]];
}

const char *hwt_budget_remainder(const char *held, const char *also_held)
{
    enum level level = FULL;
    while (level < SOFTWARE_ONLY && !fit_together(lists[level], held, also_held))
        level++;
    return lists[level];
}
