/* Building a document and its results, going through them, and finding a figure in one. */
#include "result/document.h"

#include "event/topdown.h"

#include <math.h>

const char *const hwt_result_kind_names[] = {"command", "session", "region", "benchmark"};
const char *const hwt_variation_names[] = {"nothing", "threads", "randomness"};

void hwt_document_begin(struct document *document)
{
    *document = (struct document){};

    struct machine *machine = POOL_APPEND(&document->pool, document->machines, document->machine_count);
    if (machine)
        *machine = hwt_sys_machine(&document->pool);
}

void hwt_document_add(struct document *document, const struct result *result)
{
    struct result *added = POOL_APPEND(&document->pool, document->results, document->result_count);
    if (added)
        *added = *result;
}

size_t hwt_document_size(const struct document *document)
{
    return document->result_count + document->further.count;
}

struct result hwt_document_result(const struct document *document, size_t index, struct pool *pool)
{
    if (index < document->result_count)
        return document->results[index];
    return document->further.make(document->further.context, index - document->result_count, pool);
}

const struct result *hwt_next_result(struct result_walk *walk)
{
    /* Two slots are used in turn, so that the previous result stays valid. */
    size_t slot = walk->steps % 2;
    hwt_pool_free(&walk->pools[slot]);

    if (walk->steps < hwt_document_size(walk->document) && !walk->failures->failed) {
        walk->results[slot] = hwt_document_result(walk->document, walk->steps, &walk->pools[slot]);
        walk->steps++;
        if (!walk->pools[slot].failed)
            return &walk->results[slot];
        walk->failures->failed = true;
    }

    hwt_pool_free(&walk->pools[0]);
    hwt_pool_free(&walk->pools[1]);
    return nullptr;
}

void hwt_document_note(struct document *document, const char *note)
{
    enum { MOST_NOTES = 100 };

    if (document->note_count > MOST_NOTES)
        return;
    for (size_t i = 0; i < document->note_count; i++)
        if (strcmp(document->notes[i], note) == 0)
            return;

    if (document->note_count == MOST_NOTES)
        note = "further notes are left out";
    const char **added = POOL_APPEND(&document->pool, document->notes, document->note_count);
    if (added)
        *added = hwt_pool_copy(&document->pool, note);
}

void hwt_document_add_metrics(struct document *document, const char *metrics)
{
    if (!metrics)
        return;

    struct pool *pool = &document->pool;
    hwtally_error error;
    if (hwt_parse_metrics(pool, &document->metrics, metrics, &error) < 0)
        hwt_document_note(document, hwt_pool_text(pool, "Some metrics are left out: %s", error.message));
    if (hwt_add_topdown(pool, &document->metrics, &error) < 0)
        hwt_document_note(document, hwt_pool_text(pool, "Top-down is left out: %s", error.message));
}

struct figure hwt_no_duration(void)
{
    return (struct figure){.name = DURATION_NAME, .unit = TIME_UNIT, .quantity = hwt_quantity_of_duration()};
}

struct result hwt_result_named(struct pool *pool, enum result_kind kind, const char *name)
{
    static const char *nameless[] = {""};
    struct result result = {.kind = kind, .path = nameless, .depth = 1, .duration = hwt_no_duration()};

    const char **path = POOL_ARRAY(pool, const char *, 1);
    if (path) {
        path[0] = name;
        result.path = path;
    }
    return result;
}

struct figure hwt_duration_of(uint64_t nanoseconds)
{
    struct figure duration = hwt_no_duration();
    duration.status = HWTALLY_COUNTED;
    duration.coverage = 1;
    duration.value = nanoseconds;
    return duration;
}

struct figure hwt_own_counter_named(const char *name)
{
    return (struct figure){.name = name,
                           .unit = COUNT_UNIT,
                           .reason = "the benchmark gave a number that is negative or not finite",
                           .status = HWTALLY_NOT_COUNTED,
                           .source = SOURCE_PROGRAM};
}

bool hwt_set_own_value(struct figure *figure, double value)
{
    if (!isfinite(value) || value < 0)
        return false;

    figure->value = value;
    figure->status = HWTALLY_COUNTED;
    figure->coverage = 1;
    figure->reason = nullptr;
    return true;
}

void hwt_result_add_figure(struct pool *pool, struct result *result, struct figure figure)
{
    struct figure *added = POOL_APPEND(pool, result->figures, result->figure_count);
    if (added)
        *added = figure;
}

void hwt_add_sample(struct pool *pool, struct samples *samples, double value)
{
    double *added = POOL_APPEND(pool, samples->items, samples->count);
    if (added)
        *added = value;
}

static bool is_like(const struct figure *figure, const struct figure *like)
{
    return strcmp(figure->unit, like->unit) == 0 && hwt_same_event_name(figure->name, like->name);
}

struct figure *hwt_find_figure(const struct result *result, const struct figure *like, size_t hint)
{
    if (hint < result->figure_count && is_like(&result->figures[hint], like))
        return &result->figures[hint];

    for (size_t i = 0; i < result->figure_count; i++)
        if (is_like(&result->figures[i], like))
            return &result->figures[i];
    return nullptr;
}

const struct figure *hwt_counterpart(const struct result *result, const struct result *model, size_t index)
{
    if (index == 0)
        return &result->duration;
    return hwt_find_figure(result, hwt_figure_at(model, index), index - 1);
}

const struct figure *hwt_leading_figure(const struct result *result)
{
    for (size_t i = 0; i <= result->figure_count; i++)
        if (hwt_has_value(hwt_figure_at(result, i)))
            return hwt_figure_at(result, i);
    return &result->duration;
}

const char *hwt_path_text(struct pool *pool, const struct result *result)
{
    return hwt_join(pool, result->path, result->depth, " / ");
}

double hwt_imbalance(const struct spread *spread)
{
    if (spread->sum > 0)
        return (double)(spread->max * (long double)spread->workers / spread->sum - 1);
    return 0;
}
