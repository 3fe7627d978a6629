/* The result document as CSV: a row for each event or metric of each result or worker, in fixed columns. */
#include "format/csv.h"
#include "format/result_view.h"
#include "result/metrics.h"

#include <math.h>

static const char header[] =
    "kind,name,path,worker,host,calls,duration_ns,event,value,self,unit,status,coverage,mode,"
    "source,per_second,min,max,imbalance,reason,time_ns\n";

struct rows {
    struct pool *pool;
    FILE *stream;
    const struct document *document;
};

static void start_row(const struct rows *rows, const struct result *result, const char *name)
{
    hwt_csv_identity(rows->pool, rows->stream, result);
    hwt_csv_text(rows->pool, rows->stream, result->worker.name, ',');
    hwt_csv_text(rows->pool, rows->stream, rows->document->machines[result->machine].host, ',');
    hwt_csv_number(rows->stream, result->calls, ',');
    hwt_csv_number(rows->stream, hwt_has_value(&result->duration) ? result->duration.value : NAN, ',');
    hwt_csv_text(rows->pool, rows->stream, name, ',');
}

static void write_figure(const struct rows *rows, const struct result *result, const struct figure *figure,
                         bool derived)
{
    FILE *stream = rows->stream;
    bool measured = hwt_has_value(figure) && !derived;
    const struct spread *spread = hwt_spread_of(figure);
    double rate = NAN;
    if (measured)
        hwt_per_second(result, figure, &rate);
    start_row(rows, result, figure->name);
    hwt_csv_number(stream, hwt_has_value(figure) ? figure->value : NAN, ',');
    hwt_csv_number(stream, measured && figure->has_self ? figure->self : NAN, ',');
    hwt_csv_text(rows->pool, stream, figure->unit, ',');
    hwt_csv_text(rows->pool, stream, hwt_status_names[figure->status], ',');
    hwt_csv_number(stream, measured ? round(figure->coverage * 1e6) / 1e6 : NAN, ',');
    hwt_csv_text(rows->pool, stream, measured ? hwt_mode_names[figure->mode] : NULL, ',');
    hwt_csv_text(rows->pool, stream,
                 measured  ? hwt_source_names[figure->source]
                 : derived ? "derived"
                           : NULL,
                 ',');
    hwt_csv_number(stream, rate, ',');
    hwt_csv_number(stream, spread ? spread->min : NAN, ',');
    hwt_csv_number(stream, spread ? spread->max : NAN, ',');
    hwt_csv_number(stream, spread ? hwt_imbalance(spread) : NAN, ',');
    hwt_csv_text(rows->pool, stream, figure->reason, ',');
    hwt_csv_number(stream, rows->document->time_ns ? (long double)rows->document->time_ns : NAN, '\n');
}

static void write_result(const struct rows *rows, const struct result *result)
{
    for (size_t i = 0; i < result->figure_count; i++)
        write_figure(rows, result, &result->figures[i], false);
    struct metrics metrics;
    hwt_metrics_of(result, &metrics);
    for (const struct metric *metric = metrics.items; metric < metrics.items + metrics.count; metric++) {
        struct figure figure = {.name = metric->name,
                                .unit = metric->unit,
                                .quantity = metric->quantity,
                                .status = metric->status,
                                .value = metric->value};
        write_figure(rows, result, &figure, true);
    }
}

void hwt_result_rows(const void *subject, struct pool *pool, FILE *stream)
{
    const struct document *document = subject;
    if (!document->continues_stream)
        fputs(header, stream);
    struct result_walk walk = {.document = document, .failures = pool};
    for (const struct result *result; (result = hwt_next_result(&walk));) {
        struct pool scratch = {0};
        struct rows rows = {&scratch, stream, document};
        write_result(&rows, result);
        for (size_t i = 0; i < result->worker_count; i++)
            write_result(&rows, &result->workers[i]);
        pool->failed |= scratch.failed;
        hwt_pool_free(&scratch);
    }
}
