/* Each grid is one more pass over the regions, so a grid that would be empty is never started. */
#include "format/calls_page.h"

#include "base/units.h"
#include "format/figure_text.h"
#include "result/metrics.h"

struct calls_page {
    struct page *page;
    const struct document *document;
    const struct result *columns;
    size_t slow_calls_shown;
};

struct grid {
    void (*start)(const struct calls_page *calls);
    void (*add_rows)(const struct calls_page *calls, const struct result *region);
};

/* One call's time is in the totals already. */
static bool is_repeated(const struct result *region)
{
    return region->times && region->times->has_percentiles && region->calls > 1;
}

static bool has_amounts(const struct result *region)
{
    return region->items > 0 || region->bytes > 0;
}

void hwt_survey_calls(struct calls_survey *survey, const struct result *region)
{
    survey->repeated += is_repeated(region) ? 1 : 0;
    survey->has_amounts |= has_amounts(region);
    survey->has_timelines |= region->timeline != nullptr;
}

static void add_name(struct page *page, const struct result *region)
{
    hwt_page_cell(page, TONE_STRONG, hwt_path_text(&page->pool, region));
}

static const char *time_text(struct pool *pool, long double nanoseconds)
{
    return hwt_quantity_text(pool, nanoseconds, DIMENSION_TIME, TIME_UNIT);
}

static const char *moment_text(struct pool *pool, double nanoseconds)
{
    return hwt_pool_text(pool, "%.3f s", nanoseconds / NS_PER_SECOND);
}

static void add_event_columns(const struct calls_page *calls)
{
    hwt_page_column(calls->page, DURATION_NAME, ALIGN_RIGHT);
    for (size_t i = 0; i < calls->columns->figure_count; i++)
        hwt_page_column(calls->page, hwt_pool_copy(&calls->page->pool, calls->columns->figures[i].name),
                        ALIGN_RIGHT);
}

/* ---- Percentiles ---- */

static void start_percentiles(const struct calls_page *calls)
{
    hwt_page_column(calls->page, "per-call", ALIGN_LEFT);
    for (enum percentile which = 0; which < PERCENTILES; which++)
        hwt_page_column(calls->page, hwt_percentile_names[which], ALIGN_RIGHT);
}

static void add_percentiles(const struct calls_page *calls, const struct result *region)
{
    struct page *page = calls->page;
    if (!is_repeated(region))
        return;

    add_name(page, region);
    for (enum percentile which = 0; which < PERCENTILES; which++)
        hwt_page_cell(page, TONE_PLAIN, time_text(&page->pool, region->times->percentiles_ns[which]));
}

/* ---- The slowest calls ---- */

static void start_slowest(const struct calls_page *calls)
{
    hwt_page_column(calls->page, "slowest", ALIGN_LEFT);
    hwt_page_column(calls->page, "at", ALIGN_RIGHT);
    add_event_columns(calls);
    hwt_page_column(calls->page, "worker", ALIGN_LEFT);
}

static const char *call_event_text(struct pool *pool, const struct slow_call *call,
                                   const struct figure *column, size_t hint)
{
    const struct call_event *event = hwt_find_call_event(call, column->name, hint);
    if (!event)
        return hwt_has_value(column) ? "-" : "";

    struct figure figure = *column;
    figure.status = event->status;
    return hwt_value_text(pool, &figure, event->value);
}

/* Added-up intervals have no shares, but their slowest calls may still show that there were several. */
static bool has_other_workers(const struct result *region)
{
    const struct call_times *times = region->times;
    for (size_t i = 1; i < times->slow_count; i++)
        if (strcmp(times->slowest[i].worker, times->slowest[0].worker) != 0)
            return true;
    return region->worker_count > 0 || hwt_spread_of(&region->duration);
}

static void add_slowest(const struct calls_page *calls, const struct result *region)
{
    struct page *page = calls->page;
    struct pool *pool = &page->pool;
    if (!is_repeated(region))
        return;

    for (size_t rank = 0; rank < region->times->slow_count && rank < calls->slow_calls_shown; rank++) {
        const struct slow_call *call = &region->times->slowest[rank];
        const char *number = hwt_quantity_text(pool, call->number, DIMENSION_COUNT, "");
        hwt_page_cell(page, TONE_STRONG, hwt_pool_text(pool, "%s #%s", hwt_path_text(pool, region), number));
        hwt_page_cell(page, TONE_FAINT, moment_text(pool, (double)call->at_ns));
        hwt_page_cell(page, TONE_PLAIN, time_text(pool, call->duration_ns));

        for (size_t i = 0; i < calls->columns->figure_count; i++)
            hwt_page_cell(page, TONE_PLAIN, call_event_text(pool, call, &calls->columns->figures[i], i));
        hwt_page_cell(page, TONE_FAINT, has_other_workers(region) ? hwt_pool_copy(pool, call->worker) : "");
    }
}

/* ---- Per item and per byte ---- */

static void start_amounts(const struct calls_page *calls)
{
    hwt_page_column(calls->page, "per-item", ALIGN_LEFT);
    hwt_page_column(calls->page, "in all", ALIGN_RIGHT);
    hwt_page_column(calls->page, "rate", ALIGN_RIGHT);
    add_event_columns(calls);
}

/* `unit` is the rate's, and `name` the amount's. */
static void add_amount(const struct calls_page *calls, const struct result *region, double amount,
                       const char *name, const char *unit)
{
    struct page *page = calls->page;
    struct pool *pool = &page->pool;
    if (amount <= 0)
        return;

    double rate = 0;
    bool has_rate =
        hwt_per_second(region, &(struct figure){.status = HWTALLY_COUNTED, .value = amount}, &rate);
    add_name(page, region);
    hwt_page_cell(page, TONE_PLAIN, hwt_pool_text(pool, "%s %s", hwt_number_text(pool, amount), name));
    hwt_page_cell(page, TONE_PLAIN, has_rate ? hwt_rate_text(pool, rate, unit) : "");

    for (size_t i = 0; i <= calls->columns->figure_count; i++) {
        const struct figure *figure = hwt_counterpart(region, calls->columns, i);
        hwt_page_cell(page, TONE_PLAIN,
                      hwt_is_measured(figure) ? hwt_value_text(pool, figure, figure->value / amount) : "");
    }
}

static void add_amounts(const struct calls_page *calls, const struct result *region)
{
    add_amount(calls, region, region->items, ITEMS_NAME, "");
    add_amount(calls, region, region->bytes, BYTES_NAME, "B");
}

/* ---- Over time ---- */

enum { MOST_BARS = 50 };

static void start_timeline(const struct calls_page *calls)
{
    struct samples ends = calls->document->interval_ends_ns;
    struct pool *pool = &calls->page->pool;

    hwt_page_column(calls->page, "region", ALIGN_LEFT);
    hwt_page_column(calls->page,
                    hwt_pool_text(pool, "its slowest call over time, up to %s",
                                  moment_text(pool, ends.items[ends.count - 1])),
                    ALIGN_LEFT);
    hwt_page_column(calls->page, "highest bar", ALIGN_RIGHT);
}

/* A bar stands for one interval, or for the highest of several. */
static void add_timeline(const struct calls_page *calls, const struct result *region)
{
    static const char *const blocks[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const struct timeline *timeline = region->timeline;
    if (!timeline)
        return;

    size_t intervals = calls->document->interval_ends_ns.count;
    size_t bar_count = intervals < MOST_BARS ? intervals : MOST_BARS;
    double heights[MOST_BARS] = {};
    double highest = 0;
    for (size_t i = 0; i < timeline->intervals.count; i++) {
        double max_ns = timeline->percentiles_ns[PERCENTILE_MAX].items[i];
        double *height = &heights[(uint64_t)timeline->intervals.items[i] * bar_count / intervals];
        if (max_ns > *height)
            *height = max_ns;
        if (max_ns > highest)
            highest = max_ns;
    }
    if (highest == 0)
        return;

    const char *bars[MOST_BARS];
    constexpr size_t TOP = LENGTH(blocks) - 1;
    for (size_t i = 0; i < bar_count; i++)
        bars[i] = heights[i] > 0 ? blocks[(size_t)(heights[i] / highest * TOP + 0.5)] : ".";

    add_name(calls->page, region);
    hwt_page_cell(calls->page, TONE_PLAIN, hwt_join(&calls->page->pool, bars, bar_count, ""));
    hwt_page_cell(calls->page, TONE_PLAIN, time_text(&calls->page->pool, highest));
}

/* ---- All of them ---- */

static void lay_out_grid(const struct calls_page *calls, struct grid grid)
{
    struct page *page = calls->page;
    hwt_page_grid(page);
    grid.start(calls);

    struct result_walk walk = {.document = calls->document, .failures = &page->pool};
    for (const struct result *result = hwt_next_result(&walk); result; result = hwt_next_result(&walk)) {
        if (result->kind != RESULT_REGION)
            continue;

        if (hwt_page_draw_if_full(page)) {
            hwt_page_grid(page);
            grid.start(calls);
        }
        grid.add_rows(calls, result);
    }
}

void hwt_lay_out_calls(struct page *page, const struct document *document, const struct calls_survey *survey,
                       const struct result *columns)
{
    enum { FEW_REGIONS = 10, SHOWN_FOR_FEW = 3 };
    const struct calls_page calls = {page, document, columns,
                                     survey->repeated <= FEW_REGIONS ? SHOWN_FOR_FEW : 1};

    if (survey->has_amounts)
        lay_out_grid(&calls, (struct grid){start_amounts, add_amounts});
    if (!survey->repeated)
        return;

    lay_out_grid(&calls, (struct grid){start_percentiles, add_percentiles});
    lay_out_grid(&calls, (struct grid){start_slowest, add_slowest});
    if (survey->has_timelines)
        lay_out_grid(&calls, (struct grid){start_timeline, add_timeline});
}
