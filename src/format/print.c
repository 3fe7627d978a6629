/* hwtally_print: reads a counter set and writes it as a table. It is part of the core-only build, so it must
 * need nothing beyond libc. */
#include "event/program_metrics.h"
#include "format/result_view.h"
#include "result/from_set.h"
#include "result/metrics.h"
#include "sys/isolate.h"

struct print_job {
    hwtally_counters *set;
    FILE *stream;
    writer *write;
    struct view (*view_of)(const struct document *);
};

static bool has_inputs_of(const struct result *result, const struct metric *metric)
{
    for (size_t i = 0; i < metric->formula.input_count; i++) {
        const struct formula_input *input = &metric->formula.inputs[i];
        if (input->kind == INPUT_EVENT && !hwt_figure_for_input(result, input))
            return false;
    }
    return !metric->obstacle;
}

/* A set has the events that it was opened with, and the program's other metrics are for its other sets. */
static void add_metrics_that_apply(struct document *document, const struct result *result)
{
    struct metric_list *metrics = &document->metrics;
    hwt_document_add_metrics(document, hwt_program_metrics(&document->pool));

    size_t kept = 0;
    for (size_t i = 0; i < metrics->count; i++)
        if (has_inputs_of(result, &metrics->items[i]))
            metrics->items[kept++] = metrics->items[i];
    metrics->count = kept;
}

static int print(void *context)
{
    const struct print_job *job = context;
    struct document document;
    hwt_document_begin(&document);

    struct result result = hwt_result_named(&document.pool, RESULT_SESSION, "counters");
    int outcome = hwt_result_read(&document.pool, &result, job->set);
    hwt_document_add(&document, &result);
    add_metrics_that_apply(&document, &result);

    if (outcome == 0 && document.pool.failed)
        outcome = -ENOMEM;
    if (outcome == 0) {
        struct view view = job->view_of(&document);
        outcome = hwt_write_to_stream(job->write, &view, job->stream);
    }

    hwt_pool_free(&document.pool);
    return outcome;
}

int hwt_print_set(hwtally_counters *set, FILE *stream, writer *write,
                  struct view (*view_of)(const struct document *))
{
    struct print_job job = {
        .set = set, .stream = stream ? stream : stderr, .write = write, .view_of = view_of};
    return hwt_sys_isolate(print, &job, MAY_BLOCK);
}

static struct view view_for_people(const struct document *document)
{
    return (struct view){.subject = document, .lay_out = hwt_lay_out_results};
}

int hwtally_print(hwtally_counters *counters, FILE *stream)
{
    return hwt_print_set(counters, stream, hwt_write_table, view_for_people);
}
