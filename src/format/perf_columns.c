#include "format/perf_columns.h"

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
    struct builtin builtin;
    struct metrics metrics;
    if (!hwt_find_builtin(figure->name, &builtin))
        return false;
    hwt_metrics_of(result, &metrics);
    for (const struct ratio *ratio = hwt_ratios; ratio < hwt_ratios + RATIO_COUNT; ratio++) {
        for (size_t i = 0; hwt_same_builtin(ratio->numerator, builtin) && i < metrics.count; i++) {
            const char *suffix = hwt_after(metrics.items[i].name, ratio->name);
            *found = metrics.items[i];
            if (suffix && strcmp(suffix, hwt_builtin_suffix(figure->name)) == 0)
                return true;
        }
    }
    return false;
}

static void write_metric(const struct line *line, const struct result *result, const struct figure *figure)
{
    struct metric metric = {.unit = "/sec"};
    if (find_ratio(result, figure, &metric)) {
        if (strcmp(metric.unit, "CPUs") == 0)
            metric.unit = "CPUs utilized";
        if (strcmp(metric.unit, "instructions per cycle") == 0)
            metric.unit = "insn per cycle";
    } else {
        metric.unit = hwt_per_second(result, figure, &metric.value) ? "/sec" : NULL;
    }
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
    bool in_milliseconds = hwt_is_time(figure) && !strstr(figure->name, "_time");
    bool plain_count = strcmp(figure->unit, "count") == 0;

    if (line->options->document->time_ns)
        fprintf(stream, "%16.9f%s", (double)line->options->document->time_ns / 1e9, separator);
    if (result->worker.name && !line->options->cgroup)
        fprintf(stream, "%s%s", result->worker.name, separator);
    if (!hwt_has_value(figure))
        fputs(figure->status == HWTALLY_UNAVAILABLE ? "<not supported>" : "<not counted>", stream);
    else
        fprintf(stream, "%.*Lf", plain_count || (hwt_is_time(figure) && !in_milliseconds) ? 0 : 2,
                in_milliseconds ? value / 1e6L : value);
    fprintf(stream, "%s%s%s%s%s", separator,
            in_milliseconds ? "msec"
            : plain_count   ? ""
                            : figure->unit,
            separator, figure->name, separator);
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
