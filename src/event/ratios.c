/* A row for each metric: its name, the two built-in events that it divides, and its unit. */
#include "event/ratios.h"

#include "sys/usage.h"

#define WALL_TIME TOOL(WALL_NS)

/* Each gives a row's unit and quantity. */
/* clang-format off */
#define CPUS "CPUs", {.dimension = DIMENSION_CPUS}
#define PERCENT "%", {.dimension = DIMENSION_PERCENT}
#define SPEED(unit) unit, {.dimension = DIMENSION_OTHER, .traits = TRAIT_MORE_IS_BETTER}

#define MISS_RATE(name, cache, operation) \
    {name "-miss-rate", CACHE(cache, operation, MISS), CACHE(cache, operation, ACCESS), PERCENT}
/* clang-format on */

const struct builtin hwt_wall_time = WALL_TIME;

const struct ratio hwt_ratios[] = {
    {"cpus-utilised", SOFTWARE(TASK_CLOCK), WALL_TIME, CPUS},
    {"cpus-utilised", SOFTWARE(CPU_CLOCK), WALL_TIME, CPUS},
    {"frequency", HARDWARE(CPU_CYCLES), SOFTWARE(TASK_CLOCK), SPEED("GHz")},
    {"ipc", HARDWARE(INSTRUCTIONS), HARDWARE(CPU_CYCLES), SPEED("instructions per cycle")},
    {"frontend-stall-share", HARDWARE(STALLED_CYCLES_FRONTEND), HARDWARE(CPU_CYCLES), PERCENT},
    {"backend-stall-share", HARDWARE(STALLED_CYCLES_BACKEND), HARDWARE(CPU_CYCLES), PERCENT},
    {"cache-miss-rate", HARDWARE(CACHE_MISSES), HARDWARE(CACHE_REFERENCES), PERCENT},
    {"branch-miss-rate", HARDWARE(BRANCH_MISSES), HARDWARE(BRANCH_INSTRUCTIONS), PERCENT},
    MISS_RATE("L1-dcache-load", L1D, READ),
    MISS_RATE("LLC-load", LL, READ),
    MISS_RATE("LLC-store", LL, WRITE),
    MISS_RATE("dTLB-load", DTLB, READ),
    MISS_RATE("dTLB-store", DTLB, WRITE),
    MISS_RATE("iTLB-load", ITLB, READ),
    MISS_RATE("branch-load", BPU, READ),
    MISS_RATE("node-load", NODE, READ),
    MISS_RATE("node-store", NODE, WRITE),
};

const struct ratio *hwt_find_ratio(const char *name)
{
    for (const struct ratio *ratio = hwt_ratios; ratio < hwt_ratios + RATIO_COUNT; ratio++)
        if (hwt_same_word(ratio->name, name))
            return ratio;
    return nullptr;
}

const char *hwt_ratio_formula_text(struct pool *pool, const struct ratio *ratio)
{
    const char *denominator = DURATION_NAME;
    if (hwt_builtin_key(ratio->denominator) != hwt_builtin_key(hwt_wall_time))
        denominator = hwt_builtin_name(pool, ratio->denominator);

    const char *factor = hwt_ratio_formula(ratio) == &hwt_percentage ? " * 100" : "";
    return hwt_pool_text(pool, "%s / %s%s", hwt_builtin_name(pool, ratio->numerator), denominator, factor);
}
