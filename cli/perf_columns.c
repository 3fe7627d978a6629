/* Each figure is a line of: [time,] [thread or CPU,] value, unit, event, [cgroup,] [variation,] running time,
 * percentage of the time running, metric, metric's unit. */
#include "perf_columns.h"

#include "base/units.h"
#include "event/ratios.h"
#include "result/metrics.h"
#include "result/statistics.h"

#include <math.h>

struct line {
    FILE *stream;
    const struct perf_columns *columns;
    const struct result *result;
    const struct figure *figure;
    struct pool *pool;
};

/* The first ratio whose numerator is this figure. A metric's name is its ratio's, followed by the modifiers
 * of its events, which tell cycles:u from cycles:k. */
static const struct figure *find_ratio(const struct line *line)
{
    const struct figure *figure = line->figure;
    if (!figure->quantity.builtin)
        return nullptr;

    struct metrics metrics = hwt_metrics_of(line->pool, line->columns->document, line->result);
    for (const struct ratio *ratio = hwt_ratios; ratio < hwt_ratios + RATIO_COUNT; ratio++) {
        if (!hwt_is_builtin(figure->quantity, ratio->numerator))
            continue;

        for (const struct figure *metric = metrics.items; metric < END_OF(metrics.items, metrics.count);
             metric++) {
            const char *modifiers = hwt_after(metric->name, ratio->name);
            bool is_users_own = metric->metric && !metric->metric->ratio;
            if (modifiers && strcmp(modifiers, hwt_builtin_suffix(figure->name)) == 0 &&
                hwt_has_value(metric) && !is_users_own)
                return metric;
        }
    }
    return nullptr;
}

/* perf has its own words for two of the ratios. */
static const char *unit_in_perf(const struct figure *numerator, const struct figure *ratio)
{
    if (ratio->quantity.dimension == DIMENSION_CPUS)
        return "CPUs utilized";
    if (numerator->quantity.role == ROLE_INSTRUCTIONS)
        return "insn per cycle";
    return ratio->unit;
}

static void end_column(const struct line *line)
{
    fputs(line->columns->separator, line->stream);
}

static void write_column(const struct line *line, const char *text)
{
    fputs(text, line->stream);
    end_column(line);
}

static void write_value_and_unit(const struct line *line, long double value)
{
    /* perf gives its clocks in milliseconds, but its tool events, such as user_time, in nanoseconds. */
    const struct figure *figure = line->figure;
    bool in_milliseconds = hwt_is_time(figure) && !hwt_is_tool_event(figure->quantity);

    if (figure->status == HWTALLY_UNAVAILABLE)
        fputs("<not supported>", line->stream);
    else if (!hwt_has_value(figure))
        fputs("<not counted>", line->stream);
    else if (in_milliseconds)
        fprintf(line->stream, "%.2Lf", value / NS_PER_MS);
    else if (figure->quantity.dimension != DIMENSION_OTHER)
        fprintf(line->stream, "%.0Lf", value);
    else
        fprintf(line->stream, "%.2Lf", value);
    end_column(line);

    write_column(line, in_milliseconds ? "msec" : hwt_unit_to_show(figure));
}

static void write_variation(const struct line *line, long double mean, double standard_error)
{
    double percent = 0;
    if (mean > 0)
        percent = 100 * standard_error / (double)mean;

    fprintf(line->stream, "%.2f%%", percent);
    end_column(line);
}

static void write_running_time(const struct line *line)
{
    const struct figure *figure = line->figure;
    fprintf(line->stream, "%llu", (unsigned long long)figure->running_ns);
    end_column(line);

    /* An event that is unavailable, or whose target never ran, lost no time to multiplexing. */
    bool missed_nothing = figure->status == HWTALLY_UNAVAILABLE || figure->idle;
    fprintf(line->stream, "%.2f", missed_nothing ? 100 : 100.0 * figure->coverage);
    end_column(line);
}

/* Beside an event perf shows a ratio, or failing that the event's rate. */
static void write_metric(const struct line *line)
{
    const struct figure *ratio = find_ratio(line);
    double value = ratio ? (double)ratio->value : 0;
    if (!ratio && !hwt_per_second(line->result, line->figure, &value)) {
        end_column(line);
        return;
    }

    fprintf(line->stream, "%.3f", value);
    end_column(line);
    fputs(ratio ? unit_in_perf(line->figure, ratio) : "/sec", line->stream);
}

/* perf has no column for these, and renames the event instead. Here an event keeps its name, and they follow
 * the metric's unit. */
static void write_caveats(const struct line *line)
{
    const struct figure *figure = line->figure;
    if (hwt_has_value(figure) && figure->mode == MODE_USER)
        fputs(" (user only)", line->stream);
    if (figure->status == HWTALLY_PARTIAL)
        fputs(" (partial)", line->stream);
    if (figure->status == HWTALLY_SIMULATED)
        fputs(" (simulated)", line->stream);
}

static void write_time_and_worker(const struct line *line)
{
    const struct perf_columns *columns = line->columns;
    const char *worker = line->result->worker.name;
    if (columns->document->time_ns) {
        fprintf(line->stream, "%16.9f", (double)columns->document->time_ns / NS_PER_SECOND);
        end_column(line);
    }
    if (worker && !columns->cgroup)
        write_column(line, worker);
}

/* A metric that was asked for gets a line of its own, in which the event's columns are empty. */
static void write_metric_line(const struct line *line)
{
    enum { EVENT_COLUMNS = 5 };
    const struct figure *metric = line->figure;
    int empty_columns = EVENT_COLUMNS + (line->columns->cgroup != nullptr) + (line->result->calls > 1);
    write_time_and_worker(line);
    for (int i = 0; i < empty_columns; i++)
        end_column(line);

    if (hwt_has_value(metric))
        fprintf(line->stream, "%.6Lg", metric->value);
    end_column(line);
    fprintf(line->stream, "%s%s", metric->quantity.dimension == DIMENSION_PERCENT ? "%  " : "", metric->name);
    write_caveats(line);
    fputc('\n', line->stream);
}

static void write_line(const struct line *line)
{
    const struct perf_columns *columns = line->columns;
    const char *worker = line->result->worker.name;
    write_time_and_worker(line);

    /* Over repeated runs perf gives the mean and its standard error. */
    long double value = line->figure->value;
    double standard_error = 0;
    struct samples samples = line->figure->samples;
    if (samples.count > 1) {
        value = hwt_mean(samples);
        standard_error = hwt_deviation(samples) / sqrt((double)samples.count - 1);
    }

    write_value_and_unit(line, value);
    write_column(line, line->figure->name);
    if (columns->cgroup)
        write_column(line, worker ? worker : columns->cgroup);
    if (line->result->calls > 1)
        write_variation(line, value, standard_error);
    write_running_time(line);
    write_metric(line);
    write_caveats(line);
    fputc('\n', line->stream);
}

/* False if memory ran out. */
static bool write_metric_lines(FILE *stream, const struct perf_columns *columns, const struct result *result)
{
    struct pool pool = {};
    struct metrics metrics = hwt_metrics_of(&pool, columns->document, result);
    for (size_t i = 0; i < metrics.count; i++)
        if (metrics.items[i].metric)
            write_metric_line(&(struct line){stream, columns, result, &metrics.items[i], &pool});

    bool has_failed = pool.failed;
    hwt_pool_free(&pool);
    return !has_failed;
}

int hwt_write_perf_columns(const struct view *view, FILE *stream, [[maybe_unused]] bool colour)
{
    const struct perf_columns *columns = view->subject;
    const struct result *total = columns->document->results;

    /* If there are workers, their lines take the place of the total's. */
    bool has_workers = total->worker_count > 0;
    const struct result *shown = has_workers ? total->workers : total;
    size_t shown_count = has_workers ? total->worker_count : 1;

    bool has_failed = false;
    for (size_t event = 0; event < total->figure_count; event++) {
        for (const struct result *result = shown; result < shown + shown_count; result++) {
            struct pool pool = {};
            write_line(&(struct line){stream, columns, result, &result->figures[event], &pool});
            has_failed |= pool.failed;
            hwt_pool_free(&pool);
        }
    }

    for (size_t i = 0; i < shown_count && columns->document->metrics.count; i++)
        has_failed |= !write_metric_lines(stream, columns, &shown[i]);
    return has_failed ? -ENOMEM : 0;
}
