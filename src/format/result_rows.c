/* The result document as CSV: a row for each event or metric of each result or worker, in fixed columns. */
#include "format/csv.h"
#include "format/result_view.h"
#include "format/tree.h"
#include "result/metrics.h"

static const char header[] =
    "kind,name,path,worker,host,calls,duration_ns,event,value,self,unit,status,coverage,mode,"
    "source,per_second,min,max,imbalance,reason,time_ns,items,bytes,min_ns,median_ns,p90_ns,p99_ns,max_ns,"
    "slowest_ns,slowest_at_ns,slowest_worker,slowest_value\n";

struct rows {
    struct pool *pool;
    FILE *stream;
    const struct document *document;
};

/* The fields from `kind` to `event`. */
static void start_row(const struct rows *rows, const struct result *result, const char *name)
{
    hwt_csv_identity(rows->pool, rows->stream, result);
    hwt_csv_text(rows->pool, rows->stream, result->worker.name, ',');
    hwt_csv_text(rows->pool, rows->stream, rows->document->machines[result->machine].host, ',');
    hwt_csv_number(rows->stream, result->calls, ',');
    hwt_csv_value(rows->stream, &result->duration, ',');
    hwt_csv_text(rows->pool, rows->stream, name, ',');
}

static const char *number_text(struct pool *pool, long double number)
{
    char text[NUMBER_TEXT_SIZE];
    hwt_number_for_programs(number, text);
    return hwt_pool_copy(pool, text);
}

/* The last four fields, each a list with an item for each of the slowest calls. */
static void write_slowest(const struct rows *rows, const struct call_times *times,
                          const struct figure *figure, size_t hint)
{
    enum { DURATION, AT, WORKER, VALUE, FIELDS };
    const char *items[FIELDS][SLOWEST_KEPT];
    size_t count = times ? times->slow_count : 0;

    for (size_t i = 0; i < count; i++) {
        const struct slow_call *call = &times->slowest[i];
        const struct call_event *event =
            figure->is_metric ? nullptr : hwt_find_call_event(call, figure->name, hint);
        items[DURATION][i] = number_text(rows->pool, call->duration_ns);
        items[AT][i] = number_text(rows->pool, call->at_ns);
        items[WORKER][i] = call->worker;
        items[VALUE][i] =
            event && event->status > HWTALLY_NOT_COUNTED ? number_text(rows->pool, event->value) : "";
    }

    for (int field = 0; field < FIELDS; field++)
        hwt_csv_list(rows->pool, rows->stream, items[field], count, '|', field == VALUE ? '\n' : ',');
}

/* The fields from `min` to the end of the row. `index` is the figure's among the result's events. */
static void end_row(const struct rows *rows, const struct result *result, const struct figure *figure,
                    size_t index)
{
    const struct spread *spread = hwt_spread_of(figure);
    if (spread) {
        hwt_csv_number(rows->stream, spread->min, ',');
        hwt_csv_number(rows->stream, spread->max, ',');
        hwt_csv_number(rows->stream, hwt_imbalance(spread), ',');
    } else {
        fputs(",,,", rows->stream);
    }

    uint64_t time_ns = rows->document->time_ns;
    hwt_csv_text(rows->pool, rows->stream, figure->reason, ',');
    hwt_csv_number_if(rows->stream, time_ns != 0, time_ns, ',');
    hwt_csv_number_if(rows->stream, result->items > 0, result->items, ',');
    hwt_csv_number_if(rows->stream, result->bytes > 0, result->bytes, ',');

    const struct call_times *times = result->times;
    bool has_percentiles = times && times->has_percentiles;
    for (enum percentile which = 0; which < PERCENTILES; which++)
        hwt_csv_number_if(rows->stream, has_percentiles, has_percentiles ? times->percentiles_ns[which] : 0,
                          ',');
    write_slowest(rows, times, figure, index);
}

static void write_event(const struct rows *rows, const struct result *result, const struct figure *figure,
                        size_t index)
{
    FILE *stream = rows->stream;
    bool has_value = hwt_has_value(figure);
    double rate = 0;
    bool has_rate = hwt_per_second(result, figure, &rate);

    start_row(rows, result, figure->name);
    hwt_csv_value(stream, figure, ',');
    hwt_csv_number_if(stream, has_value && figure->has_self, figure->self, ',');
    hwt_csv_text(rows->pool, stream, figure->unit, ',');
    hwt_csv_text(rows->pool, stream, hwt_status_names[figure->status], ',');

    hwt_csv_number_if(stream, has_value, hwt_rounded_coverage(figure), ',');
    hwt_csv_text(rows->pool, stream, has_value ? hwt_mode_names[figure->mode] : nullptr, ',');
    hwt_csv_text(rows->pool, stream, has_value ? hwt_source_names[figure->source] : nullptr, ',');
    hwt_csv_number_if(stream, has_rate, rate, ',');
    end_row(rows, result, figure, index);
}

static void write_metric(const struct rows *rows, const struct result *result, const struct figure *metric)
{
    start_row(rows, result, metric->name);
    hwt_csv_value(rows->stream, metric, ',');
    fputc(',', rows->stream); /* self */
    hwt_csv_text(rows->pool, rows->stream, metric->unit, ',');
    hwt_csv_text(rows->pool, rows->stream, hwt_status_names[metric->status], ',');

    fputs(",,derived,,", rows->stream); /* coverage, mode, source and per_second */
    end_row(rows, result, metric, 0);
}

static void write_result(const struct rows *rows, const struct result *result)
{
    if (result->skipped) {
        struct figure duration = hwt_no_duration();
        duration.status = HWTALLY_NOT_COUNTED;
        duration.reason = hwt_pool_text(rows->pool, "skipped: %s", result->skipped);
        write_event(rows, result, &duration, 0);
    }

    for (size_t i = 0; i < result->figure_count; i++)
        write_event(rows, result, &result->figures[i], i);

    struct metrics metrics = hwt_metrics_of(rows->pool, rows->document, result);
    for (size_t i = 0; i < metrics.count; i++)
        write_metric(rows, result, &metrics.items[i]);
}

void hwt_result_rows(const void *subject, struct pool *pool, FILE *stream)
{
    const struct document *document = subject;
    if (!document->continues_stream)
        fputs(header, stream);

    struct result_walk walk = {.document = document, .failures = pool};
    for (const struct result *result = hwt_next_result(&walk); result; result = hwt_next_result(&walk)) {
        struct pool scratch = {};
        struct rows rows = {.pool = &scratch, .stream = stream, .document = document};

        write_result(&rows, result);
        for (size_t i = 0; i < result->worker_count; i++)
            write_result(&rows, &result->workers[i]);

        hwt_pool_free_scratch(&scratch, pool);
    }
}
