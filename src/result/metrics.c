#include "result/metrics.h"

#include "event/ratios.h"

/* A figure of a built-in event, with a value. */
struct known {
    const struct figure *figure;
    struct builtin builtin;
};

enum { MOST_KNOWN = 256 };

static void add_metric(struct metrics *metrics, const char *name, const char *suffix, struct metric metric)
{
    snprintf(metric.name, sizeof metric.name, "%s%s", name, suffix);
    for (size_t i = 0; i < metrics->count; i++)
        if (strcmp(metrics->items[i].name, metric.name) == 0)
            return;
    if (metrics->count < MOST_METRICS)
        metrics->items[metrics->count++] = metric;
}

/* User-mode cycles over all of the CPU time, say, would be a frequency that nothing ran at. */
static bool count_the_same_code(const struct figure *numerator, const struct figure *denominator)
{
    return numerator->mode == denominator->mode &&
           (hwt_is_time(denominator) ||
            strcmp(hwt_builtin_suffix(numerator->name), hwt_builtin_suffix(denominator->name)) == 0);
}

static void add_ratio(struct metrics *metrics, const struct ratio *ratio, const struct figure *numerator,
                      const struct known *known, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct figure *denominator = known[i].figure;
        if (!hwt_same_builtin(known[i].builtin, ratio->denominator) || denominator->value <= 0 ||
            !count_the_same_code(numerator, denominator))
            continue;
        add_metric(metrics, ratio->name, hwt_builtin_suffix(numerator->name),
                   (struct metric){.unit = ratio->unit,
                                   .value = (double)(numerator->value / denominator->value) * ratio->factor,
                                   .status = hwt_weaker(numerator->status, denominator->status)});
        return;
    }
}

static void add_throughput(struct metrics *metrics, const struct result *result, const char *name,
                           const char *unit, double amount)
{
    struct metric metric = {.unit = unit, .status = result->duration.status};
    struct figure figure = {.status = HWTALLY_COUNTED, .value = amount};
    if (amount > 0 && hwt_per_second(result, &figure, &metric.value))
        add_metric(metrics, name, "", metric);
}

void hwt_metrics_of(const struct result *result, struct metrics *metrics)
{
    struct known known[MOST_KNOWN];
    size_t count = 0;
    if (hwt_has_value(&result->duration))
        known[count++] = (struct known){&result->duration, hwt_wall_time};
    for (size_t i = 0; i < result->figure_count && count < MOST_KNOWN; i++) {
        known[count].figure = &result->figures[i];
        if (hwt_has_value(&result->figures[i]) &&
            hwt_find_builtin(result->figures[i].name, &known[count].builtin))
            count++;
    }
    metrics->count = 0;
    for (const struct ratio *ratio = hwt_ratios; ratio < hwt_ratios + RATIO_COUNT; ratio++)
        for (size_t i = 0; i < count; i++)
            if (hwt_same_builtin(known[i].builtin, ratio->numerator))
                add_ratio(metrics, ratio, known[i].figure, known, count);
    add_throughput(metrics, result, "items-per-second", "items/s", result->items);
    add_throughput(metrics, result, "bytes-per-second", "B/s", result->bytes);
}

bool hwt_per_second(const struct result *result, const struct figure *figure, double *rate)
{
    if (!hwt_has_value(figure) || !hwt_has_value(&result->duration) || result->duration.value <= 0)
        return false;
    *rate = (double)(figure->value * 1e9L / result->duration.value);
    return true;
}
