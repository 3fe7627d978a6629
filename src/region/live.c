/* A reader holds the recording lock only to take a reference to the recording, and to give that back. It
 * claims nothing, so the program's reports are as they would have been. */
#include "region/live.h"

#include "event/program_metrics.h"
#include "format/output.h"
#include "format/result_view.h"
#include "region/collect.h"
#include "region/life.h"
#include "region/lock.h"
#include "region/process.h"
#include "sys/isolate.h"

/* `use` gets the document and its collection, which is nullptr while regions are dormant. */
struct reading_job {
    struct document document;
    int (*use)(struct reading_job *job, const struct collection *collection);

    FILE *stream; /* for printing */
    writer *write;

    struct pool pool; /* for reading; it holds the regions */
    hwtally_region_totals *regions;
    size_t region_count;
};

static int collect_and_use(void *context)
{
    struct reading_job *job = context;
    struct recording *recording = nullptr;
    if (hwt_is_recording()) {
        hwt_lock(RECORDING_LOCK);
        if (hwt_process_check() == 0)
            recording = hwt_recording;
        if (recording)
            recording->references++;
        hwt_unlock(RECORDING_LOCK);
    }

    const struct collection *collection = nullptr;
    if (recording) {
        struct selection selection = {.ledger = &recording->ledger, .program = recording->program};
        struct claim_rules rules = {.mode = PEEK_AT_ALL, .leaves_open_calls = true};
        collection = hwt_collect_from(&selection, 1, rules, nullptr, &job->document);
    }
    int result = job->document.pool.failed ? -ENOMEM : job->use(job, collection);
    hwt_pool_free(&job->document.pool);

    if (recording) {
        hwt_lock(RECORDING_LOCK);
        hwt_recording_release(recording);
        hwt_unlock(RECORDING_LOCK);
    }
    return result;
}

static int run_job(isolated_work *work, struct reading_job *job, unsigned isolation_flags)
{
    int status = hwt_regions_status();
    if (status < 0)
        return status;
    return hwt_sys_isolate(work, job, isolation_flags);
}

/* ---- Printing ---- */

static int write_document(struct reading_job *job, const struct collection *collection)
{
    if (!collection)
        hwt_document_note(&job->document, "Regions are dormant; HWTALLY_OUTPUT or a session wakes them.");

    struct view view = hwt_result_view(&job->document);
    return hwt_write_to_stream(job->write, &view, job->stream);
}

static int print(void *context)
{
    struct reading_job *job = context;
    hwt_document_begin(&job->document);
    hwt_document_add_metrics(&job->document, hwt_program_metrics(&job->document.pool));
    return collect_and_use(job);
}

int hwt_live_print(FILE *stream, const char *format)
{
    struct reading_job job = {.use = write_document, .stream = stream ? stream : stderr};
    int result = hwt_choose_format(format ? format : "table", &job.write, nullptr);
    if (result < 0)
        return result;
    return run_job(print, &job, MAY_BLOCK);
}

/* ---- Reading ---- */

/* The slot in which a worker has the figure's event, or its number of events. `hint` is tried first. */
static size_t slot_of(const struct worker_source *source, const struct figure *figure, size_t hint)
{
    const struct ledger_event *events = source->record->events;
    if (hint < source->event_count && hwt_ledger_holds_text(source->ledger, events[hint].name, figure->name))
        return hint;

    size_t slot = 0;
    while (slot < source->event_count &&
           !hwt_ledger_holds_text(source->ledger, events[slot].name, figure->name))
        slot++;
    return slot;
}

/* A figure has lost what the kernel gave and what kind its event is, so those come from the shares again. */
static void add_from_shares(struct pool *pool, const struct listed_share *last, const struct figure *figure,
                            size_t index, hwtally_description *description, hwtally_value *value)
{
    const struct listed_share *listed = last;
    do {
        listed = listed->next;
        const struct worker_source *source = &listed->worker->source;
        size_t slot = slot_of(source, figure, index);
        if (slot == source->event_count)
            continue;

        const struct ledger_event *event = &source->record->events[slot];
        const char *text = hwt_ledger_text(source->ledger, event->description);
        description->kind = hwt_kind_names[event->kind % KIND_COUNT];
        if (text && !*description->description)
            description->description = hwt_pool_label(pool, text);
        if (!hwt_has_value(figure))
            return;

        struct reading reading = hwt_share_reading(listed->share, slot, source->reading_count);
        value->raw += (int64_t)reading.raw > 0 ? reading.raw : 0;
        value->enabled_ns += reading.enabled;
        value->running_ns += reading.running;
        value->count = (uint64_t)(figure->value / event->scaling.scale + 0.5L);
    } while (listed != last);
}

static void copy_events(struct pool *pool, const struct result *result, const struct listed_share *shares,
                        hwtally_region_totals *region)
{
    hwtally_description *descriptions = POOL_ARRAY(pool, hwtally_description, result->figure_count);
    hwtally_value *values = POOL_ARRAY(pool, hwtally_value, result->figure_count);
    if (!descriptions || !values)
        return;

    for (size_t i = 0; i < result->figure_count; i++) {
        const struct figure *figure = &result->figures[i];
        descriptions[i] = (hwtally_description){.size = sizeof(hwtally_description),
                                                .name = hwt_pool_label(pool, figure->name),
                                                .kind = "",
                                                .description = "",
                                                .unit = hwt_pool_label(pool, figure->unit),
                                                .mode = hwt_mode_names[figure->mode],
                                                .source = hwt_source_names[figure->source],
                                                .reason = hwt_pool_label(pool, figure->reason)};
        values[i] =
            (hwtally_value){.count = HWTALLY_NO_COUNT,
                            .value = hwt_has_value(figure) ? (double)figure->value : __builtin_nan(""),
                            .coverage = figure->coverage,
                            .status = figure->status};
        add_from_shares(pool, shares, figure, i, &descriptions[i], &values[i]);
    }

    region->event_count = result->figure_count;
    region->descriptions = descriptions;
    region->values = values;
}

static hwtally_region_totals totals_of(struct pool *pool, const struct result *result)
{
    hwtally_region_totals region = {.size = sizeof region,
                                    .name = hwt_pool_copy(pool, hwt_result_name(result)),
                                    .depth = result->depth - 1,
                                    .calls = result->calls,
                                    .wall_ns = (uint64_t)result->duration.value,
                                    .items = result->items,
                                    .bytes = result->bytes};
    if (!result->times)
        return region;

    const uint64_t *percentiles_ns = result->times->percentiles_ns;
    region.min_ns = percentiles_ns[PERCENTILE_MIN];
    region.median_ns = percentiles_ns[PERCENTILE_MEDIAN];
    region.p90_ns = percentiles_ns[PERCENTILE_90];
    region.p99_ns = percentiles_ns[PERCENTILE_99];
    region.max_ns = percentiles_ns[PERCENTILE_MAX];
    return region;
}

static int copy_regions(struct reading_job *job, const struct collection *collection)
{
    if (!collection)
        return 0;
    job->regions = POOL_ARRAY(&job->pool, hwtally_region_totals, collection->result_count);

    struct result_walk walk = {.document = &job->document, .failures = &job->pool};
    for (const struct result *result = hwt_next_result(&walk); result; result = hwt_next_result(&walk)) {
        if (result->kind != RESULT_REGION)
            continue;

        hwtally_region_totals *region = &job->regions[job->region_count++];
        *region = totals_of(&job->pool, result);
        copy_events(&job->pool, result, collection->results[walk.steps - 1]->item, region);
    }
    return job->pool.failed ? -ENOMEM : 0;
}

int hwt_live_read(int (*visit)(const hwtally_region_totals *region, void *context), void *context)
{
    if (!visit)
        return -EINVAL;

    /* The visitor is the host's code, so it runs afterwards, with nothing of ours held or blocked. */
    struct reading_job job = {.use = copy_regions};
    int result = run_job(collect_and_use, &job, 0);
    for (size_t i = 0; i < job.region_count && result == 0; i++)
        result = visit(&job.regions[i], context);

    hwt_pool_free(&job.pool);
    return result;
}
