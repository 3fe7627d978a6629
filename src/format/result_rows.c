/* The result document as CSV: a row for each event or metric of each result or worker, in fixed columns. */
#include "format/csv.h"
#include "format/result_view.h"
#include "format/tree.h"
#include "result/metrics.h"

static const char header[] =
    "kind,name,path,worker,host,calls,duration_ns,event,value,self,unit,status,coverage,mode,"
    "source,per_second,min,max,imbalance,reason,time_ns\n";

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

/* The fields from `min` to the end of the row. The spread and the reason may be nullptr. */
static void end_row(const struct rows *rows, const struct spread *spread, const char *reason)
{
    if (spread) {
        hwt_csv_number(rows->stream, spread->min, ',');
        hwt_csv_number(rows->stream, spread->max, ',');
        hwt_csv_number(rows->stream, hwt_imbalance(spread), ',');
    } else {
        fputs(",,,", rows->stream);
    }

    uint64_t time_ns = rows->document->time_ns;
    hwt_csv_text(rows->pool, rows->stream, reason, ',');
    hwt_csv_number_if(rows->stream, time_ns != 0, time_ns, '\n');
}

static void write_event(const struct rows *rows, const struct result *result, const struct figure *figure)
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
    end_row(rows, hwt_spread_of(figure), figure->reason);
}

static void write_metric(const struct rows *rows, const struct result *result, const struct figure *metric)
{
    start_row(rows, result, metric->name);
    hwt_csv_value(rows->stream, metric, ',');
    fputc(',', rows->stream); /* self */
    hwt_csv_text(rows->pool, rows->stream, metric->unit, ',');
    hwt_csv_text(rows->pool, rows->stream, hwt_status_names[metric->status], ',');

    fputs(",,derived,,", rows->stream); /* coverage, mode, source and per_second */
    end_row(rows, nullptr, metric->reason);
}

static void write_result(const struct rows *rows, const struct result *result)
{
    if (result->skipped) {
        struct figure duration = hwt_no_duration();
        duration.status = HWTALLY_NOT_COUNTED;
        duration.reason = hwt_pool_text(rows->pool, "skipped: %s", result->skipped);
        write_event(rows, result, &duration);
    }

    for (size_t i = 0; i < result->figure_count; i++)
        write_event(rows, result, &result->figures[i]);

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
