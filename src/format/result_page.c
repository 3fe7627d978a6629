/* The result document laid out for people. A command or a session is a list of its events; regions and
 * benchmarks are a row each, with a column for each event. */
#include "base/units.h"
#include "format/calls_page.h"
#include "format/figure_text.h"
#include "format/functions_page.h"
#include "format/result_view.h"
#include "result/metrics.h"

#define BY_WORKER "by worker"
enum { MOST_WORKERS_SHOWN = 16 };

/* How the figure was counted, or "" if it was by perf and in every mode. */
static const char *method_text(struct pool *pool, const struct figure *figure)
{
    if (figure->source == SOURCE_RUSAGE)
        return "from getrusage";
    if (figure->source == SOURCE_CALLGRIND || figure->source == SOURCE_VALGRIND)
        return "simulated";
    if (figure->mode != MODE_ALL)
        return hwt_pool_text(pool, "%s only", hwt_mode_names[figure->mode]);
    return "";
}

/* Half the width of the interval, as a percentage of the value. */
static const char *margin_text(struct pool *pool, const struct figure *figure)
{
    if (!figure->has_interval || figure->value <= 0)
        return "";
    return hwt_pool_text(pool, "%.2f%%", 50 * (figure->high - figure->low) / (double)figure->value);
}

static void add_event_to_list(struct page *page, const struct result *result, const struct figure *figure)
{
    struct pool *pool = &page->pool;
    double per_second = 0;
    const char *rate = "";
    if (!hwt_is_time(figure) && hwt_per_second(result, figure, &per_second))
        rate = hwt_rate_text(pool, per_second, hwt_unit_to_show(figure));

    const char *note = method_text(pool, figure);
    if (figure->status == HWTALLY_ESTIMATED) {
        const char *basis =
            hwt_pool_text(pool, "estimated from %.0f%% of the time", 100.0 * figure->coverage);
        note = hwt_comma_joined(pool, note, basis);
    } else if (figure->status == HWTALLY_PARTIAL) {
        note = hwt_comma_joined(pool, note, "partial");
    }

    hwt_page_cell(page, TONE_PLAIN, figure->name);
    hwt_page_cell(page, TONE_STRONG, hwt_figure_text(pool, figure));
    hwt_page_cell(page, TONE_FAINT, margin_text(pool, figure));
    hwt_page_cell(page, TONE_PLAIN, rate);
    hwt_page_cell(page, TONE_WARNING, note);
}

static void add_metric_to_list(struct page *page, const struct figure *metric)
{
    const char *note = metric->status == HWTALLY_COUNTED ? "" : hwt_status_names[metric->status];

    hwt_page_cell(page, metric->metric ? TONE_PLAIN : TONE_FAINT, metric->name);
    hwt_page_cell(page, TONE_PLAIN, hwt_metric_text(&page->pool, metric, true));
    hwt_page_cell(page, TONE_PLAIN, "");
    hwt_page_cell(page, TONE_PLAIN, "");
    hwt_page_cell(page, TONE_WARNING, note);
}

static const char *heading_of(struct pool *pool, const struct document *document, const struct result *result)
{
    const char *details = "";
    if (document->time_ns)
        details = hwt_pool_text(pool, "at %.3f s", (double)document->time_ns / NS_PER_SECOND);
    if (result->kind == RESULT_COMMAND && result->calls > 1) {
        const char *runs = hwt_pool_text(pool, "%llu runs", (unsigned long long)result->calls);
        details = hwt_comma_joined(pool, details, runs);
    }
    if (result->exit_status)
        details = hwt_comma_joined(pool, details, hwt_pool_text(pool, "exit status %d", result->exit_status));

    return hwt_with_details(pool, hwt_result_name(result), details);
}

static void lay_out_list(struct page *page, const struct document *document, const struct result *result)
{
    hwt_page_grid(page);
    hwt_page_column(page, "event", ALIGN_LEFT);
    hwt_page_column(page, "value", ALIGN_RIGHT);
    hwt_page_column(page, "+/-", ALIGN_RIGHT);
    hwt_page_column(page, "rate", ALIGN_RIGHT);
    hwt_page_column(page, "note", ALIGN_LEFT);

    for (size_t i = 0; i <= result->figure_count; i++)
        if (hwt_has_value(hwt_figure_at(result, i)))
            add_event_to_list(page, result, hwt_figure_at(result, i));

    struct metrics metrics = hwt_metrics_of(&page->pool, document, result);
    for (size_t i = 0; i < metrics.count; i++)
        if (hwt_has_value(&metrics.items[i]) && !hwt_is_share(&metrics.items[i]))
            add_metric_to_list(page, &metrics.items[i]);
}

/* The columns of a grid of results: every event and metric that any of them has a value for. */
struct columns {
    struct pool pool;
    const struct document *document;
    struct result events;
    struct result metrics;
    bool per_call;
    bool has_results;
    bool has_workers;
};

static const struct figure *find_metric(const struct figure *metrics, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(metrics[i].name, name) == 0)
            return &metrics[i];
    return nullptr;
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

/* Shares have a grid of their own, as do a region's rates and events per item. For a single thread, the
 * number of CPUs used says no more than the two times beside it. */
static bool is_worth_a_column(const struct result *result, const struct figure *metric)
{
    const double most_for_one_thread = 1.1;
    bool is_of_amounts =
        metric->quantity.dimension == DIMENSION_RATE || (metric->quantity.traits & TRAIT_IS_PER_AMOUNT);
    if (!hwt_has_value(metric) || hwt_is_share(metric) || (is_of_amounts && result->kind == RESULT_REGION))
        return false;
    return metric->metric || metric->quantity.dimension != DIMENSION_CPUS ||
           metric->value >= most_for_one_thread;
}

/* The dozen events behind top-down would make a grid too wide to read. */
static bool is_only_for_shares(const struct document *document, const struct figure *event)
{
    const struct metric_list *metrics = &document->metrics;
    for (size_t i = 0; i < metrics->count && !event->quantity.builtin; i++) {
        const struct formula *formula = &metrics->items[i].formula;
        for (size_t input = 0; input < formula->input_count && metrics->items[i].is_share; input++)
            if (hwt_input_names(&formula->inputs[input], event->name, event->quantity))
                return true;
    }
    return false;
}

static void add_metric_columns_for(struct columns *columns, const struct result *result)
{
    enum { MOST_METRIC_COLUMNS = 2 * METRIC_LIST_MAX_METRICS };
    struct result *known = &columns->metrics;
    struct pool scratch = {};

    struct metrics metrics = hwt_metrics_of(&scratch, columns->document, result);
    for (size_t i = 0; i < metrics.count && known->figure_count < MOST_METRIC_COLUMNS; i++) {
        const struct figure *metric = &metrics.items[i];
        if (is_worth_a_column(result, metric) &&
            !find_metric(known->figures, known->figure_count, metric->name))
            hwt_result_add_figure(&columns->pool, known, column_for(&columns->pool, metric));
    }
    hwt_pool_free_scratch(&scratch, &columns->pool);
}

/* Adds the columns that this result needs and the grid does not have yet. */
static void add_columns_for(struct columns *columns, const struct result *result)
{
    /* The first result gets a column for each of its events, even where two have one name. */
    bool is_first = columns->events.figure_count == 0;
    for (size_t i = 0; i < result->figure_count; i++) {
        const struct figure *figure = &result->figures[i];
        if (is_only_for_shares(columns->document, figure))
            continue;

        struct figure *column = is_first ? nullptr : hwt_find_figure(&columns->events, figure, i);
        if (!column) {
            hwt_result_add_figure(&columns->pool, &columns->events, column_for(&columns->pool, figure));
        } else if (hwt_has_value(figure) && (!hwt_has_value(column) || figure->mode != MODE_ALL)) {
            column->status = figure->status;
            column->mode = figure->mode;
            column->source = figure->source;
        }
    }

    add_metric_columns_for(columns, result);
}

/* Names are copied, since the columns are freed before the page is drawn. */
static void start_grid(struct page *page, const struct columns *columns, const char *title)
{
    struct pool *pool = &page->pool;

    hwt_page_grid(page);
    hwt_page_column(page, title, ALIGN_LEFT);
    hwt_page_column(page, columns->per_call ? "iterations" : "calls", ALIGN_RIGHT);
    hwt_page_column(page, DURATION_NAME, ALIGN_RIGHT);
    hwt_page_column(page, "+/-", ALIGN_RIGHT);

    for (size_t i = 0; i < columns->events.figure_count; i++) {
        const struct figure *event = &columns->events.figures[i];
        const char *name = hwt_pool_copy(pool, event->name);
        hwt_page_column(page, hwt_with_details(pool, name, method_text(pool, event)), ALIGN_RIGHT);
    }
    for (size_t i = 0; i < columns->metrics.figure_count; i++)
        hwt_page_column(page, hwt_pool_copy(pool, columns->metrics.figures[i].name), ALIGN_RIGHT);
}

/* Which of a figure's numbers a row of the grid shows. */
enum row_kind { ROW_TOTAL, ROW_SELF, ROW_WORKER, ROW_LEAST, ROW_MOST, ROW_IMBALANCE };

static const char *row_text(struct pool *pool, const struct figure *figure, enum row_kind kind)
{
    if (!figure)
        return "-";
    if (kind == ROW_SELF)
        return figure->has_self ? hwt_value_text(pool, figure, figure->self) : "-";
    if (kind == ROW_TOTAL || kind == ROW_WORKER)
        return hwt_value_text(pool, figure, figure->value);

    const struct spread *spread = hwt_spread_of(figure);
    if (!spread)
        return "-";
    if (kind == ROW_IMBALANCE)
        return hwt_pool_text(pool, "%.0f%%", 100 * hwt_imbalance(spread));
    return hwt_value_text(pool, figure, kind == ROW_LEAST ? spread->min : spread->max);
}

/* Adds the cells that follow a row's title. */
static void finish_row(struct page *page, const struct columns *columns, const struct result *result,
                       enum row_kind kind)
{
    struct pool *pool = &page->pool;
    enum tone tone = kind == ROW_TOTAL ? TONE_PLAIN : TONE_FAINT;
    bool shows_own_values = kind == ROW_TOTAL || kind == ROW_WORKER;

    const char *calls = "";
    if (shows_own_values && hwt_is_grid_row(result))
        calls = hwt_quantity_text(pool, result->calls, DIMENSION_COUNT, "");
    const char *duration = hwt_has_value(&result->duration) ? row_text(pool, &result->duration, kind) : "";
    hwt_page_cell(page, tone, calls);
    hwt_page_cell(page, tone, duration);
    hwt_page_cell(page, TONE_FAINT, kind == ROW_TOTAL ? margin_text(pool, &result->duration) : "");

    for (size_t i = 0; i < columns->events.figure_count; i++) {
        const struct figure *column = &columns->events.figures[i];
        const char *text = "";
        if (hwt_has_value(column))
            text = row_text(pool, hwt_find_figure(result, column, i), kind);
        hwt_page_cell(page, tone, text);
    }

    struct pool scratch = {};
    struct metrics metrics = {};
    if (shows_own_values && columns->metrics.figure_count)
        metrics = hwt_metrics_of(&scratch, columns->document, result);
    for (size_t i = 0; i < columns->metrics.figure_count; i++) {
        const struct figure *metric =
            find_metric(metrics.items, metrics.count, columns->metrics.figures[i].name);
        hwt_page_cell(page, tone, metric ? hwt_metric_text(pool, metric, false) : "");
    }
    hwt_pool_free_scratch(&scratch, pool);
}

/* A row for each worker. If they were not kept or are too many, the least and the most stand in for them. */
static void add_worker_rows(struct page *page, const struct columns *columns, const struct result *result,
                            size_t indent)
{
    static const char *const titles[] = {
        [ROW_LEAST] = "(min)", [ROW_MOST] = "(max)", [ROW_IMBALANCE] = "(imbalance)"};
    bool too_many = result->worker_count > MOST_WORKERS_SHOWN && result->kind != RESULT_COMMAND;
    size_t listed = too_many ? 0 : result->worker_count;

    for (size_t i = 0; i < listed; i++) {
        const struct result *worker = &result->workers[i];
        hwt_page_indented_cell(page, TONE_FAINT, hwt_pool_copy(&page->pool, worker->worker.name), indent);
        finish_row(page, columns, worker, ROW_WORKER);
    }

    if (!hwt_spread_of(hwt_leading_figure(result)))
        return;
    for (enum row_kind kind = listed ? ROW_IMBALANCE : ROW_LEAST; kind <= ROW_IMBALANCE; kind++) {
        hwt_page_indented_cell(page, TONE_FAINT, titles[kind], indent);
        finish_row(page, columns, result, kind);
    }
}

static bool has_several_workers(const struct result *result)
{
    return result->worker_count > 1 || hwt_spread_of(hwt_leading_figure(result));
}

static unsigned long long count_workers(const struct result *result)
{
    const struct spread *spread = hwt_spread_of(hwt_leading_figure(result));
    if (result->worker_count == 0 && spread)
        return spread->workers;
    return result->worker_count;
}

static void add_total_row(struct page *page, const struct columns *columns, const struct result *result)
{
    const char *mark = result->warning ? " (!)" : "";
    if (result->skipped)
        mark = " (skipped)";
    const char *name = hwt_pool_text(&page->pool, "%s%s", hwt_result_name(result), mark);

    hwt_page_indented_cell(page, TONE_STRONG, name, result->depth - 1);
    finish_row(page, columns, result, ROW_TOTAL);
}

/* A very long grid is drawn in parts, so that it is never in memory whole. */
static void continue_grid(struct page *page, const struct columns *columns, const char *title)
{
    if (hwt_page_draw_if_full(page))
        start_grid(page, columns, title);
}

/* A command or a session needs no row for its total here, since its list is just above. */
static void lay_out_workers_of(struct page *page, const struct columns *columns, const struct result *result)
{
    if (!hwt_is_grid_row(result)) {
        add_worker_rows(page, columns, result, 0);
        return;
    }

    const char *path = hwt_path_text(&page->pool, result);
    hwt_page_cell(page, TONE_STRONG,
                  hwt_pool_text(&page->pool, "%s (%llu workers)", path, count_workers(result)));
    finish_row(page, columns, result, ROW_TOTAL);
    add_worker_rows(page, columns, result, 1);
}

static void add_self_row(struct page *page, const struct columns *columns, const struct result *result)
{
    if (!hwt_leading_figure(result)->has_self)
        return;

    hwt_page_indented_cell(page, TONE_FAINT, "(self)", result->depth);
    finish_row(page, columns, result, ROW_SELF);
}

static void lay_out_totals_grid(struct page *page, const struct columns *columns,
                                const struct document *document, enum result_kind kind)
{
    start_grid(page, columns, hwt_result_kind_names[kind]);

    struct result_walk walk = {.document = document, .failures = &page->pool};
    const struct result *previous = nullptr;
    for (const struct result *result = hwt_next_result(&walk); result; result = hwt_next_result(&walk)) {
        /* Before a region's first child comes a row for what the region did outside its children. */
        if (previous && previous->kind == kind && result->depth > previous->depth)
            add_self_row(page, columns, previous);
        previous = result;
        if (result->kind != kind)
            continue;

        continue_grid(page, columns, hwt_result_kind_names[kind]);
        add_total_row(page, columns, result);
        if (document->is_flat && hwt_leading_figure(result)->self < hwt_leading_figure(result)->value)
            add_self_row(page, columns, result);
    }
}

static void lay_out_workers_grid(struct page *page, const struct columns *columns,
                                 const struct document *document, enum result_kind kind)
{
    start_grid(page, columns, BY_WORKER);

    struct result_walk walk = {.document = document, .failures = &page->pool};
    for (const struct result *result = hwt_next_result(&walk); result; result = hwt_next_result(&walk)) {
        if (result->kind != kind || !has_several_workers(result))
            continue;
        continue_grid(page, columns, BY_WORKER);
        lay_out_workers_of(page, columns, result);
    }
}

static void free_columns(struct page *page, struct columns *columns)
{
    hwt_pool_free_scratch(&columns->pool, &page->pool);
}

/* For a command or a session. The list borrows the result's strings, so it is drawn before they go away. */
static void lay_out_alone(struct page *page, const struct document *document, const struct result *result)
{
    hwt_page_heading(page, heading_of(&page->pool, document, result));
    lay_out_list(page, document, result);
    hwt_lay_out_topdown(page, document, result);
    hwt_lay_out_functions(page, nullptr, result->profile);

    if (has_several_workers(result)) {
        struct columns columns = {.document = document};
        add_columns_for(&columns, result);
        start_grid(page, &columns, BY_WORKER);
        lay_out_workers_of(page, &columns, result);
        free_columns(page, &columns);
    }

    hwt_page_draw(page);
}

static void lay_out_grids(struct page *page, const struct columns *columns, const struct document *document,
                          enum result_kind kind)
{
    if (columns->has_results)
        lay_out_totals_grid(page, columns, document, kind);
    if (columns->has_workers)
        lay_out_workers_grid(page, columns, document, kind);
}

/* Only the document's own results can have a profile. */
static void lay_out_functions_of_rows(struct page *page, const struct document *document)
{
    for (size_t i = 0; i < document->result_count; i++) {
        const struct result *result = &document->results[i];
        if (hwt_is_grid_row(result))
            hwt_lay_out_functions(page, hwt_result_name(result), result->profile);
    }
}

void hwt_lay_out_results(const void *subject, struct page *page)
{
    const struct document *document = subject;
    struct columns regions = {.document = document};
    struct columns benchmarks = {.document = document, .per_call = true};
    struct calls_survey calls = {};

    /* The first pass lays out the lists, and finds which columns the grids need. */
    struct result_walk walk = {.document = document, .failures = &page->pool};
    for (const struct result *result = hwt_next_result(&walk); result; result = hwt_next_result(&walk)) {
        if (!hwt_is_grid_row(result)) {
            lay_out_alone(page, document, result);
            continue;
        }

        struct columns *columns = result->kind == RESULT_REGION ? &regions : &benchmarks;
        add_columns_for(columns, result);
        columns->has_results = true;
        if (has_several_workers(result))
            columns->has_workers = true;
        if (result->kind == RESULT_REGION)
            hwt_survey_calls(&calls, result);
    }

    lay_out_grids(page, &regions, document, RESULT_REGION);
    hwt_lay_out_calls(page, document, &calls, &regions.events);
    free_columns(page, &regions);
    lay_out_grids(page, &benchmarks, document, RESULT_BENCHMARK);
    free_columns(page, &benchmarks);

    hwt_lay_out_topdown_of_rows(page, document);
    lay_out_functions_of_rows(page, document);
    hwt_lay_out_notes(document, page);
}
