#include "perf_columns.h"

#include "event/ratios.h"
#include "result/metrics.h"
#include "result/statistics.h"

struct line {
    FILE *stream;
    const char *separator;
    const struct perf_columns *options;
};

/* perf shows beside an event the first ratio that it is the numerator of, and otherwise its rate. */
static bool find_ratio(const struct result *result, const struct figure *figure, struct metric *found)
{
    struct metrics metrics;
    hwt_metrics_of(result, &metrics);

    for (const struct ratio *ratio = hwt_ratios; ratio < hwt_ratios + RATIO_COUNT; ratio++) {
        if (!hwt_is_builtin(figure->quantity, ratio->numerator))
            continue;
        for (size_t i = 0; i < metrics.count; i++) {
            const char *modifiers = hwt_after(metrics.items[i].name, ratio->name);
            if (modifiers && strcmp(modifiers, hwt_builtin_suffix(figure->name)) == 0) {
                *found = metrics.items[i];
                return true;
            }
        }
    }
    return false;
}

/* perf has its own words for two of the ratios. */
static const char *perfs_unit(const struct figure *numerator, const struct metric *ratio)
{
    if (ratio->quantity.dimension == DIMENSION_CPUS)
        return "CPUs utilized";
    if (numerator->quantity.role == ROLE_INSTRUCTIONS)
        return "insn per cycle";
    return ratio->unit;
}

static void write_metric(const struct line *line, const struct result *result, const struct figure *figure)
{
    struct metric metric = {0};
    if (find_ratio(result, figure, &metric))
        metric.unit = perfs_unit(figure, &metric);
    else if (hwt_per_second(result, figure, &metric.value))
        metric.unit = "/sec";

    if (metric.unit)
        fprintf(line->stream, "%.3f", metric.value);
    /* perf has no column for these, and renames the event; an event keeps its name here. */
    fprintf(line->stream, "%s%s%s%s%s\n", line->separator, metric.unit ? metric.unit : "",
            hwt_has_value(figure) && figure->mode == MODE_USER ? " (user only)" : "",
            figure->status == HWTALLY_PARTIAL ? " (partial)" : "",
            figure->status == HWTALLY_SIMULATED ? " (simulated)" : "");
}

/* Over repeated runs perf gives the mean and its standard error. */
static void write_figure(const struct line *line, const struct result *result, const struct figure *figure)
{
    FILE *stream = line->stream;
    const char *separator = line->separator;
    double standard_error = 0;
    long double value = figure->samples.count ? hwt_mean(figure->samples, &standard_error) : figure->value;
    bool in_milliseconds = hwt_is_time(figure) && !hwt_is_tool_event(figure->quantity);
    bool plain_count = figure->quantity.dimension == DIMENSION_COUNT;

    if (line->options->document->time_ns)
        fprintf(stream, "%16.9f%s", (double)line->options->document->time_ns / 1e9, separator);
    if (result->worker.name && !line->options->cgroup)
        fprintf(stream, "%s%s", result->worker.name, separator);
    if (!hwt_has_value(figure))
        fputs(figure->status == HWTALLY_UNAVAILABLE ? "<not supported>" : "<not counted>", stream);
    else
        fprintf(stream, "%.*Lf", plain_count || (hwt_is_time(figure) && !in_milliseconds) ? 0 : 2,
                in_milliseconds ? value / 1e6L : value);
    fprintf(stream, "%s%s%s%s%s", separator, in_milliseconds ? "msec" : hwt_unit_to_show(figure), separator,
            figure->name, separator);
    if (line->options->cgroup)
        fprintf(stream, "%s%s", result->worker.name ? result->worker.name : line->options->cgroup, separator);
    if (result->calls > 1)
        fprintf(stream, "%.2f%%%s", value > 0 ? 100 * standard_error / (double)value : 0, separator);
    fprintf(stream, "%llu%s%.2f%s", (unsigned long long)figure->running_ns, separator,
            figure->status == HWTALLY_UNAVAILABLE || figure->idle ? 100 : 100.0 * figure->coverage,
            separator);
    write_metric(line, result, figure);
}

int hwt_write_perf_columns(const struct view *view, FILE *stream, bool colour)
{
    (void)colour;
    const struct perf_columns *options = view->subject;
    const struct result *result = options->document->results;
    struct line line = {stream, options->separator, options};
    for (size_t i = 0; i < result->figure_count; i++) {
        if (result->worker_count == 0)
            write_figure(&line, result, &result->figures[i]);
        for (const struct result *worker = result->workers;
             worker != END_OF(result->workers, result->worker_count); worker++)
            write_figure(&line, worker, &worker->figures[i]);
    }
    return 0;
}
