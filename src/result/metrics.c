/* Computes a result's metrics: each ratio of event/ratios.c whose two inputs it has, and its throughput. */
#include "result/metrics.h"

#include "base/units.h"
#include "event/ratios.h"

enum { MOST_INPUTS = 256 };

/* The figures of a result that a ratio could use: those of built-in events that have a value. */
struct inputs {
    const struct figure *items[MOST_INPUTS];
    size_t count;
};

static void add_metric(struct metrics *metrics, const char *name, const char *suffix, struct metric metric)
{
    snprintf(metric.name, sizeof metric.name, "%s%s", name, suffix);

    for (size_t i = 0; i < metrics->count; i++)
        if (strcmp(metrics->items[i].name, metric.name) == 0)
            return;

    if (metrics->count < MOST_METRICS)
        metrics->items[metrics->count++] = metric;
}

/* A ratio makes sense only if both figures cover the same code. User-mode cycles over all of the CPU time,
 * say, would be a frequency that nothing ran at. */
static bool count_the_same_code(const struct figure *numerator, const struct figure *denominator)
{
    if (numerator->mode != denominator->mode)
        return false;
    if (hwt_is_time(denominator))
        return true;
    return strcmp(hwt_builtin_suffix(numerator->name), hwt_builtin_suffix(denominator->name)) == 0;
}

static void add_ratio(struct metrics *metrics, const struct ratio *ratio, const struct figure *numerator,
                      const struct inputs *inputs)
{
    for (size_t i = 0; i < inputs->count; i++) {
        const struct figure *denominator = inputs->items[i];
        if (!hwt_is_builtin(denominator->quantity, ratio->denominator))
            continue;
        if (denominator->value <= 0 || !count_the_same_code(numerator, denominator))
            continue;

        struct metric metric = {.unit = ratio->unit,
                                .quantity = ratio->quantity,
                                .value = (double)(numerator->value / denominator->value),
                                .status = hwt_weaker(numerator->status, denominator->status)};
        if (ratio->quantity.dimension == DIMENSION_PERCENT)
            metric.value *= 100;

        add_metric(metrics, ratio->name, hwt_builtin_suffix(numerator->name), metric);
        return;
    }
}

static void add_throughput(struct metrics *metrics, const struct result *result, const char *name,
                           const char *unit, double amount)
{
    struct metric metric = {.unit = unit,
                            .quantity = {.dimension = DIMENSION_RATE, .traits = TRAIT_MORE_IS_BETTER},
                            .status = result->duration.status};
    struct figure figure = {.status = HWTALLY_COUNTED, .value = amount};

    if (amount > 0 && hwt_per_second(result, &figure, &metric.value))
        add_metric(metrics, name, "", metric);
}

void hwt_metrics_of(const struct result *result, struct metrics *metrics)
{
    struct inputs inputs;
    inputs.count = 0;
    for (size_t i = 0; i <= result->figure_count && inputs.count < MOST_INPUTS; i++) {
        const struct figure *figure = hwt_figure_at(result, i);
        if (hwt_has_value(figure) && figure->quantity.builtin)
            inputs.items[inputs.count++] = figure;
    }

    metrics->count = 0;
    for (const struct ratio *ratio = hwt_ratios; ratio < hwt_ratios + RATIO_COUNT; ratio++)
        for (size_t i = 0; i < inputs.count; i++)
            if (hwt_is_builtin(inputs.items[i]->quantity, ratio->numerator))
                add_ratio(metrics, ratio, inputs.items[i], &inputs);

    add_throughput(metrics, result, "items-per-second", "items/s", result->items);
    add_throughput(metrics, result, "bytes-per-second", "B/s", result->bytes);
}

bool hwt_per_second(const struct result *result, const struct figure *figure, double *rate)
{
    if (!hwt_has_value(figure) || !hwt_has_value(&result->duration) || result->duration.value <= 0)
        return false;

    *rate = (double)(figure->value * NS_PER_SECOND / result->duration.value);
    return true;
}
