/* Claims each worker's entries, files the shares under their paths, and makes a path's result from its shares
 * on demand. Whatever comes from the ledger may be damaged, so any index is brought into range first. */
#include "region/collect.h"

#include "region/roster.h"
#include "result/accumulate.h"
#include "result/paths.h"

/* A call this many times as long as its markers is wrong by at most a few percent. */
constexpr int TRUSTED_MULTIPLE = 10;

/* The limits for a report and for one region. Past either, only the spread over the workers is given. */
enum { MOST_SHARES_LISTED = 200000, MOST_WORKERS_LISTED = 2048 };

static const char still_open[] = "a call was still open when its worker ended or the report was written";

/* The shares of one path form a ring, in the order of their workers. The path's node points to the last. */
struct listed_share {
    const struct share *share;
    const struct claimed_worker *worker;
    struct listed_share *next;
};

struct collection {
    const char *last_metrics; /* the list that was last added to the document */
    struct ledger *ledger;
    struct claimed_worker *workers; /* the newest first */
    size_t worker_count;
    size_t share_count;
    size_t workers_with_calls[RESULT_KINDS];
    bool lists_workers;
    struct path_tree paths;
    const struct path_node **results;
    size_t result_count;
    double marker_ns;
    const char *lost_workers; /* the reason why every region is partial, or nullptr */
};

/* ---- From shares to a result ---- */

static struct figure labels_of(struct ledger *ledger, const struct ledger_event *event)
{
    const char *name = hwt_ledger_text(ledger, event->name);
    const char *unit = hwt_ledger_text(ledger, event->unit);
    struct quantity quantity = event->quantity;
    quantity.dimension %= DIMENSIONS;

    return (struct figure){.name = name ? name : "",
                           .unit = unit ? unit : "",
                           .quantity = quantity,
                           .reason = hwt_ledger_text(ledger, event->reason),
                           .mode = (enum mode)(event->mode % MODE_COUNT),
                           .source = (enum source)(event->source % SOURCE_COUNT)};
}

static struct figure figure_of_reading(const struct figure *labels, const struct scaling *scaling,
                                       struct reading reading)
{
    hwtally_value value;
    hwt_value_of(scaling, reading, &value);
    return hwt_figure_of(labels, scaling, &value);
}

/* The share's reading less those of the regions nested in it. */
static struct reading self_reading(const struct share *share, size_t slot)
{
    struct reading reading = hwt_share_reading(share, slot);
    for (const struct share *child = share->first_child; child; child = child->next_sibling)
        reading = hwt_reading_plus(reading, EDGE_OPENING, hwt_share_reading(child, slot));
    return reading;
}

static struct figure figure_of(struct ledger *ledger, const struct listed_share *listed, size_t slot)
{
    const struct share *share = listed->share;
    const struct ledger_worker *worker = listed->worker->record;
    const struct ledger_event *event = &worker->events[slot];
    struct figure labels = labels_of(ledger, event);
    struct scaling scaling = hwt_load_scaling(&event->scaling);

    bool is_available = !(scaling.flags & SCALING_UNAVAILABLE);
    if (is_available && hwt_entry_is_open(share->now)) {
        scaling.flags |= SCALING_INCOMPLETE;
        labels.reason = still_open;
    }
    if (is_available && share->now->was_interrupted && labels.source == SOURCE_PERF)
        scaling.flags |= SCALING_INTERRUPTED;

    struct figure figure = figure_of_reading(&labels, &scaling, hwt_share_reading(share, slot));
    struct figure self = figure_of_reading(&labels, &scaling, self_reading(share, slot));
    figure.has_self = worker->kind == RESULT_REGION && hwt_has_value(&self);
    figure.self = self.value < figure.value ? self.value : figure.value;
    return figure;
}

static struct figure duration_of(const struct share *share, const struct ledger_worker *worker)
{
    if (worker->is_simulated)
        return hwt_no_duration();

    uint64_t nested_ns = 0;
    for (const struct share *child = share->first_child; child; child = child->next_sibling)
        nested_ns += hwt_share_wall_ns(child);

    uint64_t wall_ns = hwt_share_wall_ns(share);
    if (wall_ns < nested_ns)
        wall_ns = nested_ns;

    struct figure duration = hwt_duration_of(wall_ns);
    duration.has_self = worker->kind == RESULT_REGION;
    duration.self = wall_ns - nested_ns;
    if (hwt_entry_is_open(share->now))
        hwt_make_partial(&duration, still_open);
    return duration;
}

static struct worker worker_of(struct pool *pool, const struct ledger_worker *worker)
{
    uint32_t threads = LOAD(worker->threads);
    if (threads > 1)
        return (struct worker){hwt_pool_text(pool, "%u threads of %d", threads, worker->pid), worker->pid, 0};
    return (struct worker){hwt_pool_text(pool, "%.15s-%d", worker->thread_name, worker->tid), worker->pid,
                           worker->tid};
}

static size_t count_shares(const struct path_node *node)
{
    const struct listed_share *last = node->item;
    size_t count = 1;
    for (const struct listed_share *each = last->next; each != last; each = each->next)
        count++;
    return count;
}

static unsigned accumulate_flags(const struct collection *collection, const struct path_node *node)
{
    if (collection->workers_with_calls[node->kind] < 2)
        return 0;
    if (collection->lists_workers && count_shares(node) <= MOST_WORKERS_LISTED)
        return ACCUMULATE_SPREAD | ACCUMULATE_WORKER;
    return ACCUMULATE_SPREAD;
}

static void add_caveats(const struct collection *collection, struct result *region)
{
    /* The duration is one more figure, beside the events. */
    if (collection->lost_workers)
        for (size_t i = 0; i <= region->figure_count; i++)
            hwt_make_partial(hwt_figure_at(region, i), collection->lost_workers);

    long double shortest_trusted_ns = (long double)region->calls * collection->marker_ns * TRUSTED_MULTIPLE;
    if (region->duration.status == HWTALLY_COUNTED && region->duration.value < shortest_trusted_ns)
        region->warning = "too short to trust: a call takes less than ten times what its markers cost";
}

static struct result make_result(const void *context, size_t index, struct pool *pool)
{
    const struct collection *collection = context;
    const struct path_node *node = collection->results[index];
    struct result total = hwt_result_at_path(pool, node);
    unsigned flags = accumulate_flags(collection, node);

    /* Each share in turn is made into this result, and added to the total. */
    struct result share = total;
    size_t capacity = 0;
    const struct listed_share *listed = node->item;
    do {
        listed = listed->next;
        share.figure_count = listed->worker->event_count;
        if (capacity < share.figure_count) {
            capacity = share.figure_count;
            share.figures = POOL_ARRAY(pool, struct figure, capacity);
        }
        if (pool->failed)
            return total;

        share.calls = hwt_share_calls(listed->share);
        share.duration = duration_of(listed->share, listed->worker->record);
        for (size_t slot = 0; slot < share.figure_count; slot++)
            share.figures[slot] = figure_of(collection->ledger, listed, slot);
        if (flags)
            share.worker = worker_of(pool, listed->worker->record);
        hwt_accumulate(pool, &total, &share, flags);
    } while (listed != node->item);

    hwt_settle(pool, &total);
    if (total.kind == RESULT_REGION)
        add_caveats(collection, &total);
    return total;
}

/* ---- From the ledger to shares by path ---- */

static void list_share(struct pool *pool, struct path_node *node, const struct claimed_worker *worker,
                       const struct share *share)
{
    struct listed_share *last = node->item;
    struct listed_share *listed = POOL_ARRAY(pool, struct listed_share, 1);
    if (!listed)
        return;

    *listed = (struct listed_share){.share = share, .worker = worker, .next = listed};
    if (last) {
        listed->next = last->next;
        last->next = listed;
    }
    node->item = listed;
}

static void index_worker(struct collection *collection, struct pool *pool,
                         const struct claimed_worker *worker, enum result_kind kind)
{
    /* The node of each share, in which its children find their parent's. */
    struct pool scratch = {};
    struct path_node **nodes = POOL_ARRAY(&scratch, struct path_node *, worker->share_count);

    bool has_calls = false;
    for (size_t i = 0; nodes && i < worker->share_count; i++) {
        const struct share *share = &worker->shares[i];
        struct path_node *parent = share->parent ? nodes[share->parent - worker->shares] : nullptr;
        if (parent && parent->depth == REGION_MAX_DEPTH)
            break;

        nodes[i] = hwt_path_node(&collection->paths, pool, parent, kind, share->name);
        if (!nodes[i])
            break;
        if (hwt_share_is_empty(share))
            continue;

        list_share(pool, nodes[i], worker, share);
        collection->share_count++;
        has_calls = true;
    }
    if (has_calls)
        collection->workers_with_calls[kind]++;

    hwt_pool_free_scratch(&scratch, pool);
}

static void index_results(struct collection *collection, struct pool *pool)
{
    /* Sessions come first in the report, and regions after them. Within each, the oldest worker is first. */
    for (enum result_kind kind = RESULT_SESSION; kind <= RESULT_REGION; kind++)
        for (size_t i = collection->worker_count; i-- > 0;)
            if (collection->workers[i].record->kind == kind)
                index_worker(collection, pool, &collection->workers[i], kind);
    hwt_path_tree_finish(&collection->paths);

    collection->results = POOL_ARRAY(pool, const struct path_node *, collection->share_count);
    if (!collection->results)
        return;

    for (const struct path_node *node = collection->paths.first; node; node = hwt_next_path(node))
        if (node->item)
            collection->results[collection->result_count++] = node;
}

/* The quickest measurement is the one that was least disturbed. */
static void keep_quickest_marker(struct collection *collection, const struct ledger_worker *worker)
{
    double marker_ns = (double)LOAD(worker->marker_ns);
    if (marker_ns > 0 && (collection->marker_ns == 0 || marker_ns < collection->marker_ns))
        collection->marker_ns = marker_ns;
}

/* A program's workers mostly follow one another, and most programs have the same metrics. */
static void add_metrics_of_program(struct collection *collection, const struct ledger_process *owner,
                                   struct document *document)
{
    const char *metrics = hwt_ledger_text(collection->ledger, LOAD_ACQUIRE(owner->metrics));
    if (!metrics || (collection->last_metrics && strcmp(metrics, collection->last_metrics) == 0))
        return;

    collection->last_metrics = hwt_pool_copy(&document->pool, metrics);
    hwt_document_add_metrics(document, collection->last_metrics);
}

static void claim_workers(struct collection *collection, ledger_offset program, enum claim_mode mode,
                          struct document *document)
{
    struct ledger *ledger = collection->ledger;
    for (struct worker_walk walk = {}; hwt_ledger_next_worker(ledger, &walk);) {
        const struct ledger_process *process = hwt_roster_at(ledger, walk.worker->process);
        if (!process || !hwt_is_in_program(process, program))
            continue;
        const struct ledger_process *owner = hwt_roster_at(ledger, process->program);
        if (!owner)
            continue;

        struct claimed_worker *claimed =
            POOL_APPEND(&document->pool, collection->workers, collection->worker_count);
        if (!claimed)
            return;

        *claimed = (struct claimed_worker){.record = walk.worker, .event_count = walk.event_count};
        bool reports_itself = program == ALL_PROGRAMS && owner->has_output;
        bool is_final = hwt_roster_stage(process) != STAGE_MARKING;
        hwt_claim_worker(ledger, &document->pool, claimed, reports_itself ? PEEK_AT_ALL : mode, is_final);

        const char *note = hwt_ledger_text(ledger, LOAD_ACQUIRE(owner->note));
        if (note)
            hwt_document_note(document, note);
        add_metrics_of_program(collection, owner, document);
        keep_quickest_marker(collection, walk.worker);
    }
}

static void note_losses(struct collection *collection, struct document *document)
{
    unsigned long long workers = LOAD(hwt_ledger_head(collection->ledger)->lost_workers);
    if (workers) {
        collection->lost_workers =
            hwt_pool_text(&document->pool, "%llu workers could not be counted, for want of memory", workers);
        hwt_document_note(document, collection->lost_workers);
    }

    unsigned long long calls = 0;
    for (size_t i = 0; i < collection->worker_count; i++)
        calls += collection->workers[i].lost_calls;
    if (calls) {
        const char *note =
            hwt_pool_text(&document->pool,
                          "%llu calls went unrecorded, past the limit on a region's name (%d bytes), depth "
                          "(%d) or number; the regions around them include them.",
                          calls, REGION_NAME_MAX_BYTES, REGION_MAX_DEPTH);
        hwt_document_note(document, note);
    }
}

const struct collection *hwt_collect(struct ledger *ledger, ledger_offset program, enum claim_mode mode,
                                     struct document *document)
{
    /* Map all that is in use now. Later, a record that cannot be mapped is taken for a missing one. */
    uint64_t used = LOAD(hwt_ledger_head(ledger)->used);
    size_t farthest = used < ledger->mapping.size ? (size_t)used : ledger->mapping.size - 1;
    struct collection *collection = POOL_ARRAY(&document->pool, struct collection, 1);
    if (!collection || !hwt_sys_shared_at(&ledger->mapping, farthest)) {
        document->pool.failed = true;
        return nullptr;
    }

    collection->ledger = ledger;
    hwt_document_add_metrics(document, hwt_ledger_text(ledger, hwt_ledger_head(ledger)->metrics));
    claim_workers(collection, program, mode, document);
    index_results(collection, &document->pool);
    note_losses(collection, document);

    /* An interim report is written again and again, so it is kept short. */
    collection->lists_workers = mode == CLAIM_NEW && collection->share_count <= MOST_SHARES_LISTED;
    document->marker_ns = collection->marker_ns;
    document->further = (struct result_source){collection->result_count, make_result, collection};
    return collection;
}

void hwt_unclaim(const struct collection *collection)
{
    if (!collection)
        return;

    for (size_t i = 0; i < collection->worker_count; i++)
        hwt_unclaim_worker(&collection->workers[i]);
}
