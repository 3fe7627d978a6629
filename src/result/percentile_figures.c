/* How many calls fall below a true percentile is binomial, which gives the ranks between which it lies. */
#include "result/percentile_figures.h"

#include <math.h>

static void set_interval(struct figure *figure, const struct call_times *times, enum percentile which)
{
    constexpr int DEVIATIONS = 3;
    uint64_t calls = hwt_calls_in_buckets(times->buckets, times->bucket_count);
    if (calls == 0)
        return;

    uint64_t rank = hwt_rank_of(which, calls);
    uint64_t reach = 1 + (uint64_t)(DEVIATIONS * sqrt((double)rank * (1 - (double)rank / (double)calls)));
    if (reach >= calls - rank)
        return;

    figure->has_interval = true;
    figure->low =
        fmin((double)hwt_duration_at_rank(times, rank > reach ? rank - reach : 1), (double)figure->value);
    figure->high = fmax((double)hwt_duration_at_rank(times, rank + reach), (double)figure->value);
}

static struct figure figure_of(const struct result *result, enum percentile which, const char *name)
{
    struct figure figure = hwt_duration_of(result->times->percentiles_ns[which]);
    figure.name = name;
    figure.quantity = (struct quantity){.dimension = DIMENSION_TIME, .traits = TRAIT_IS_PERCENTILE};
    set_interval(&figure, result->times, which);
    return figure;
}

void hwt_add_judged_percentiles(struct pool *pool, struct result *result, const struct rules *rules)
{
    if (!result->times || !result->times->has_percentiles)
        return;

    for (enum percentile which = 0; which < PERCENTILES; which++) {
        const char *const names[] = {hwt_percentile_names[which], hwt_percentile_keys[which]};
        for (size_t i = 0; i < LENGTH(names); i++) {
            struct figure figure = figure_of(result, which, names[i]);
            if (hwt_is_judged(pool, &figure, rules) && !hwt_find_metric(&rules->metrics, names[i]))
                hwt_result_add_figure(pool, result, figure);
        }
    }
}
