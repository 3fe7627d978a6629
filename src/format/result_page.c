/* The result document laid out for people. A command or a session is a list of its events; regions and
 * benchmarks are a row each, with a column for each event. */
#include "format/result_view.h"
#include "result/metrics.h"

#define BY_WORKER "by worker"
enum { MOST_WORKERS_SHOWN = 16 };

static const char *value_text(struct pool *pool, const struct figure *figure, long double value)
{
    if (!figure || !hwt_has_value(figure))
        return "-";
    const char *text = hwt_quantity_text(pool, value, figure->quantity.dimension, figure->unit);
    if (figure->status == HWTALLY_PARTIAL || figure->status == HWTALLY_ESTIMATED)
        return hwt_pool_text(pool, "%s%s", figure->status == HWTALLY_PARTIAL ? ">=" : "~", text);
    return text;
}

const char *hwt_figure_text(struct pool *pool, const struct figure *figure)
{
    return value_text(pool, figure, figure ? figure->value : 0);
}

static const char *joined(struct pool *pool, const char *list, const char *item)
{
    return *list ? hwt_pool_text(pool, "%s, %s", list, item) : item;
}

/* All that sets a figure apart from a plain count of everything. */
static const char *qualities_of(struct pool *pool, const struct figure *figure)
{
    if (figure->source != SOURCE_PERF)
        return figure->source == SOURCE_RUSAGE ? "from getrusage" : "simulated";
    return figure->mode == MODE_ALL ? "" : hwt_pool_text(pool, "%s only", hwt_mode_names[figure->mode]);
}

static const char *margin_text(struct pool *pool, const struct figure *figure)
{
    if (!figure->has_interval || figure->value <= 0)
        return "";
    return hwt_pool_text(pool, "%.2f%%", 50 * (figure->high - figure->low) / (double)figure->value);
}

static const char *metric_text(struct pool *pool, const struct metric *metric, bool with_unit)
{
    if (metric->quantity.dimension == DIMENSION_RATE) {
        const char *unit = hwt_pool_slice(pool, metric->unit, strlen(metric->unit) - strlen("/s"));
        return hwt_rate_text(pool, metric->value, unit);
    }

    bool percent = metric->quantity.dimension == DIMENSION_PERCENT;
    bool inexact = metric->status == HWTALLY_PARTIAL || metric->status == HWTALLY_ESTIMATED;
    with_unit = with_unit && strlen(metric->unit) <= 4;
    return hwt_pool_text(pool, "%s%.2f%s%s", inexact ? "~" : "", metric->value,
                         with_unit && !percent ? " " : "", with_unit || percent ? metric->unit : "");
}

static void add_list_row(struct page *page, const struct result *result, const struct figure *figure)
{
    struct pool *pool = &page->pool;
    double rate = 0;
    bool has_rate = !hwt_is_time(figure) && hwt_per_second(result, figure, &rate);
    const char *remark = qualities_of(pool, figure);
    if (figure->status == HWTALLY_ESTIMATED)
        remark = joined(pool, remark,
                        hwt_pool_text(pool, "estimated from %.0f%% of the time", 100.0 * figure->coverage));
    if (figure->status == HWTALLY_PARTIAL)
        remark = joined(pool, remark, "partial");
    hwt_page_cell(page, TONE_PLAIN, figure->name);
    hwt_page_cell(page, TONE_STRONG, hwt_figure_text(pool, figure));
    hwt_page_cell(page, TONE_FAINT, margin_text(pool, figure));
    hwt_page_cell(page, TONE_PLAIN, has_rate ? hwt_rate_text(pool, rate, hwt_unit_to_show(figure)) : "");
    hwt_page_cell(page, TONE_WARNING, remark);
}

static const char *heading_of(struct pool *pool, const struct document *document, const struct result *result)
{
    const char *details = "";
    if (document->time_ns)
        details = hwt_pool_text(pool, "at %.3f s", (double)document->time_ns / 1e9);
    if (result->kind == RESULT_COMMAND && result->calls > 1)
        details = joined(pool, details, hwt_pool_text(pool, "%llu runs", (unsigned long long)result->calls));
    if (result->exit_status)
        details = joined(pool, details, hwt_pool_text(pool, "exit status %d", result->exit_status));
    return *details ? hwt_pool_text(pool, "%s (%s)", hwt_result_name(result), details)
                    : hwt_result_name(result);
}

static void lay_out_list(struct page *page, const struct result *result)
{
    hwt_page_grid(page);
    hwt_page_column(page, "event", ALIGN_LEFT);
    hwt_page_column(page, "value", ALIGN_RIGHT);
    hwt_page_column(page, "+/-", ALIGN_RIGHT);
    hwt_page_column(page, "rate", ALIGN_RIGHT);
    hwt_page_column(page, "note", ALIGN_LEFT);
    for (size_t i = 0; i <= result->figure_count; i++)
        if (hwt_has_value(hwt_figure_at(result, i)))
            add_list_row(page, result, hwt_figure_at(result, i));
    struct metrics metrics;
    hwt_metrics_of(result, &metrics);
    for (const struct metric *metric = metrics.items; metric < metrics.items + metrics.count; metric++) {
        hwt_page_cell(page, TONE_FAINT, hwt_pool_copy(&page->pool, metric->name));
        hwt_page_cell(page, TONE_PLAIN, metric_text(&page->pool, metric, true));
        hwt_page_cell(page, TONE_PLAIN, "");
        hwt_page_cell(page, TONE_PLAIN, "");
        hwt_page_cell(page, TONE_WARNING,
                      metric->status == HWTALLY_COUNTED ? "" : hwt_status_names[metric->status]);
    }
}

/* The columns of a grid of results: every event and metric that any of them has a value for. */
struct columns {
    struct pool pool;
    struct result events;
    struct metrics metrics;
    bool per_call;
    bool has_results;
    bool has_workers;
};

static const struct metric *find_metric(const struct metrics *metrics, const char *name)
{
    for (size_t i = 0; i < metrics->count; i++)
        if (strcmp(metrics->items[i].name, name) == 0)
            return &metrics->items[i];
    return NULL;
}

static struct figure column_for(struct pool *pool, const struct figure *figure)
{
    return (struct figure){.name = hwt_pool_copy(pool, figure->name),
                           .unit = hwt_pool_copy(pool, figure->unit),
                           .quantity = figure->quantity,
                           .status = figure->status,
                           .mode = figure->mode,
                           .source = figure->source};
}

static void widen_columns(struct columns *columns, const struct result *result)
{
    struct pool *pool = &columns->pool;
    bool first = columns->events.figure_count == 0;
    for (size_t i = 0; i < result->figure_count; i++) {
        const struct figure *figure = &result->figures[i];
        struct figure *column = first ? NULL : hwt_find_figure(&columns->events, figure, i);
        if (!column) {
            hwt_result_add_figure(pool, &columns->events, column_for(pool, figure));
        } else if (hwt_has_value(figure) && (!hwt_has_value(column) || figure->mode != MODE_ALL)) {
            column->status = figure->status;
            column->mode = figure->mode;
            column->source = figure->source;
        }
    }
    struct metrics metrics;
    hwt_metrics_of(result, &metrics);
    for (size_t i = 0; i < metrics.count && columns->metrics.count < MOST_METRICS; i++) {
        /* For one thread it says no more than the two times beside it. */
        bool obvious = metrics.items[i].quantity.dimension == DIMENSION_CPUS && metrics.items[i].value < 1.1;
        if (!obvious && !find_metric(&columns->metrics, metrics.items[i].name))
            columns->metrics.items[columns->metrics.count++] = metrics.items[i];
    }
}

static void start_grid(struct page *page, const struct columns *columns, const char *title)
{
    hwt_page_grid(page);
    hwt_page_column(page, title, ALIGN_LEFT);
    hwt_page_column(page, columns->per_call ? "iterations" : "calls", ALIGN_RIGHT);
    hwt_page_column(page, DURATION_NAME, ALIGN_RIGHT);
    hwt_page_column(page, "+/-", ALIGN_RIGHT);
    for (size_t i = 0; i < columns->events.figure_count; i++) {
        const struct figure *event = &columns->events.figures[i];
        const char *qualities = qualities_of(&page->pool, event);
        hwt_page_column(page,
                        hwt_pool_text(&page->pool, *qualities ? "%s (%s)" : "%s%s", event->name, qualities),
                        ALIGN_RIGHT);
    }
    for (size_t i = 0; i < columns->metrics.count; i++)
        hwt_page_column(page, hwt_pool_copy(&page->pool, columns->metrics.items[i].name), ALIGN_RIGHT);
}

enum row_kind { ROW_TOTAL, ROW_SELF, ROW_WORKER, ROW_LEAST, ROW_MOST, ROW_IMBALANCE };

static const char *row_text(struct pool *pool, const struct figure *figure, enum row_kind kind)
{
    if (!figure)
        return "-";
    if (kind == ROW_SELF)
        return figure->has_self ? value_text(pool, figure, figure->self) : "-";
    if (kind < ROW_LEAST)
        return value_text(pool, figure, figure->value);

    const struct spread *spread = hwt_spread_of(figure);
    if (!spread)
        return "-";
    if (kind == ROW_IMBALANCE)
        return hwt_pool_text(pool, "%.0f%%", 100 * hwt_imbalance(spread));
    return value_text(pool, figure, kind == ROW_LEAST ? spread->min : spread->max);
}

/* The cells after the first. */
static void finish_row(struct page *page, const struct columns *columns, const struct result *result,
                       enum row_kind kind)
{
    struct pool *pool = &page->pool;
    enum tone tone = kind == ROW_TOTAL ? TONE_PLAIN : TONE_FAINT;
    bool whole = kind == ROW_TOTAL || kind == ROW_WORKER;
    hwt_page_cell(page, tone,
                  whole && result->kind >= RESULT_REGION
                      ? hwt_quantity_text(pool, result->calls, DIMENSION_COUNT, "")
                      : "");
    hwt_page_cell(page, tone,
                  hwt_has_value(&result->duration) ? row_text(pool, &result->duration, kind) : "");
    hwt_page_cell(page, TONE_FAINT, kind == ROW_TOTAL ? margin_text(pool, &result->duration) : "");
    for (size_t i = 0; i < columns->events.figure_count; i++) {
        const struct figure *column = &columns->events.figures[i];
        hwt_page_cell(page, tone,
                      hwt_has_value(column) ? row_text(pool, hwt_find_figure(result, column, i), kind) : "");
    }
    struct metrics metrics;
    metrics.count = 0;
    if (whole)
        hwt_metrics_of(result, &metrics);
    for (size_t i = 0; i < columns->metrics.count; i++) {
        const struct metric *metric = find_metric(&metrics, columns->metrics.items[i].name);
        hwt_page_cell(page, tone, metric ? metric_text(pool, metric, false) : "");
    }
}

static void add_worker_rows(struct page *page, const struct columns *columns, const struct result *result,
                            size_t indent)
{
    bool shown = result->worker_count <= MOST_WORKERS_SHOWN || result->kind == RESULT_COMMAND;
    for (size_t i = 0; shown && i < result->worker_count; i++) {
        hwt_page_indented_cell(page, TONE_FAINT, hwt_pool_copy(&page->pool, result->workers[i].worker.name),
                               indent);
        finish_row(page, columns, &result->workers[i], ROW_WORKER);
    }
    static const char *const titles[] = {
        [ROW_LEAST] = "(min)", [ROW_MOST] = "(max)", [ROW_IMBALANCE] = "(imbalance)"};
    bool listed = shown && result->worker_count;
    for (enum row_kind kind = listed ? ROW_IMBALANCE : ROW_LEAST; kind <= ROW_IMBALANCE; kind++) {
        if (!hwt_spread_of(&result->duration))
            break;
        hwt_page_indented_cell(page, TONE_FAINT, titles[kind], indent);
        finish_row(page, columns, result, kind);
    }
}

/* 0 unless there are several. */
static unsigned long long count_workers(const struct result *result)
{
    const struct spread *spread = hwt_spread_of(&result->duration);
    if (result->worker_count > 1 || (result->worker_count && spread))
        return result->worker_count;
    return spread ? spread->workers : 0;
}

static void add_total_row(struct page *page, const struct columns *columns, const struct result *result)
{
    const char *name =
        hwt_pool_text(&page->pool, "%s%s", hwt_result_name(result), result->warning ? " (!)" : "");
    hwt_page_indented_cell(page, TONE_STRONG, name, result->depth - 1);
    finish_row(page, columns, result, ROW_TOTAL);
}

/* A very long grid is drawn in parts, so that it is never in memory whole. */
static void continue_grid(struct page *page, const struct columns *columns, const char *title)
{
    if (hwt_page_draw_if_full(page))
        start_grid(page, columns, title);
}

static void lay_out_shares(struct page *page, const struct columns *columns, const struct result *result)
{
    bool named = result->kind >= RESULT_REGION;
    if (named) {
        const char *path = hwt_path_text(&page->pool, result);
        hwt_page_cell(page, TONE_STRONG,
                      hwt_pool_text(&page->pool, "%s (%llu workers)", path, count_workers(result)));
        finish_row(page, columns, result, ROW_TOTAL);
    }
    add_worker_rows(page, columns, result, named);
}

static void lay_out_totals(struct page *page, const struct columns *columns, const struct document *document,
                           enum result_kind kind)
{
    start_grid(page, columns, hwt_result_kind_names[kind]);
    struct result_walk walk = {.document = document, .failures = &page->pool};
    const struct result *previous = NULL;
    for (const struct result *result; (result = hwt_next_result(&walk)); previous = result) {
        if (previous && previous->kind == kind && previous->duration.has_self &&
            result->depth > previous->depth) {
            hwt_page_indented_cell(page, TONE_FAINT, "(self)", previous->depth);
            finish_row(page, columns, previous, ROW_SELF);
        }
        if (result->kind != kind)
            continue;
        continue_grid(page, columns, hwt_result_kind_names[kind]);
        add_total_row(page, columns, result);
    }
}

static void lay_out_workers(struct page *page, const struct columns *columns, const struct document *document,
                            enum result_kind kind)
{
    start_grid(page, columns, BY_WORKER);
    struct result_walk walk = {.document = document, .failures = &page->pool};
    for (const struct result *result; (result = hwt_next_result(&walk));) {
        if (result->kind != kind || !count_workers(result))
            continue;
        continue_grid(page, columns, BY_WORKER);
        lay_out_shares(page, columns, result);
    }
}

static void free_columns(struct page *page, struct columns *columns)
{
    page->pool.failed |= columns->pool.failed;
    hwt_pool_free(&columns->pool);
}

/* The list borrows its names, so it is drawn while the result lasts. */
static void lay_out_alone(struct page *page, const struct document *document, const struct result *result)
{
    hwt_page_heading(page, heading_of(&page->pool, document, result));
    lay_out_list(page, result);
    if (count_workers(result)) {
        struct columns columns = {0};
        widen_columns(&columns, result);
        start_grid(page, &columns, BY_WORKER);
        lay_out_shares(page, &columns, result);
        free_columns(page, &columns);
    }
    hwt_page_draw(page);
}

void hwt_lay_out_results(const void *subject, struct page *page)
{
    const struct document *document = subject;
    struct columns grids[RESULT_KINDS - RESULT_REGION] = {[RESULT_BENCHMARK - RESULT_REGION].per_call = true};
    struct result_walk walk = {.document = document, .failures = &page->pool};
    for (const struct result *result; (result = hwt_next_result(&walk));) {
        if (result->kind < RESULT_REGION) {
            lay_out_alone(page, document, result);
            continue;
        }
        struct columns *columns = &grids[result->kind - RESULT_REGION];
        widen_columns(columns, result);
        columns->has_results = true;
        columns->has_workers |= count_workers(result) > 0;
    }

    for (enum result_kind kind = RESULT_REGION; kind < RESULT_KINDS; kind++) {
        struct columns *columns = &grids[kind - RESULT_REGION];
        if (columns->has_results)
            lay_out_totals(page, columns, document, kind);
        if (columns->has_workers)
            lay_out_workers(page, columns, document, kind);
        free_columns(page, columns);
    }
    hwt_lay_out_notes(document, page);
}
