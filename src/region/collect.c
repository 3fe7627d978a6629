/* Claims each worker's entries, files the shares under their paths, and makes a path's result from its shares
 * on demand. */
#include "region/collect.h"

#include "region/gaps.h"
#include "region/roster.h"
#include "region/share_result.h"
#include "result/accumulate.h"

/* A call this many times as long as its markers is wrong by at most a few percent. */
constexpr int TRUSTED_MULTIPLE = 10;

/* The limits for a report and for one region. Past either, only the spread over the workers is given. */
enum { MOST_SHARES_LISTED = 200000, MOST_WORKERS_LISTED = 2048 };

/* ---- From shares to a result ---- */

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
    if (!region->warning && region->duration.status == HWTALLY_COUNTED &&
        region->duration.value < shortest_trusted_ns)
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
    const struct listed_share *listed = node->item;
    do {
        listed = listed->next;
        struct pool scratch = {};
        share.figures = POOL_ARRAY(&scratch, struct figure, listed->worker->source.event_count);
        if (share.figures)
            hwt_share_into_result(&scratch, listed->worker, listed->share, &share);
        if (flags)
            share.worker = hwt_worker_of(pool, listed->worker->source.record);

        if (!scratch.failed)
            hwt_accumulate(pool, &total, &share, flags);
        hwt_pool_free_scratch(&scratch, pool);
    } while (listed != node->item && !pool->failed);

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
        if (!share->is_listed)
            continue;

        struct path_node *parent = share->parent ? nodes[share->parent - worker->shares] : nullptr;
        if (parent && parent->depth == REGION_MAX_DEPTH)
            break;

        nodes[i] = hwt_path_node(&collection->paths, pool, parent, kind, share->name);
        if (!nodes[i])
            break;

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
            if (collection->workers[i].source.record->kind == kind)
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
static void add_metrics_of_program(struct collection *collection, struct ledger *ledger,
                                   const struct ledger_process *owner, struct document *document)
{
    const char *metrics = hwt_ledger_text(ledger, LOAD_ACQUIRE(owner->metrics));
    if (!metrics || (collection->last_metrics && strcmp(metrics, collection->last_metrics) == 0))
        return;

    collection->last_metrics = hwt_pool_copy(&document->pool, metrics);
    hwt_document_add_metrics(document, collection->last_metrics);
}

struct collector {
    struct collection *collection;
    struct document *document;
    struct claim_rules rules;

    /* Workers keep their order, and none goes away, so the last interval's come up one by one. */
    const struct collection *previous;
    size_t next_previous;
};

static const struct claimed_worker *previous_claim_of(struct collector *collector,
                                                      const struct ledger_worker *record)
{
    const struct collection *previous = collector->previous;
    if (!previous || collector->next_previous == previous->worker_count ||
        previous->workers[collector->next_previous].source.record != record)
        return nullptr;
    return &previous->workers[collector->next_previous++];
}

static bool is_in_a_family(const struct selection *selection, const struct ledger_worker *worker)
{
    for (size_t i = 0; i < selection->family_count; i++)
        if (hwt_roster_descends_from(selection->ledger, worker->process, selection->families[i]))
            return true;
    return selection->family_count == 0;
}

/* False if the pool fails. */
static bool claim_worker(struct collector *collector, const struct selection *selection,
                         const struct worker_walk *walk)
{
    struct ledger *ledger = selection->ledger;
    const struct ledger_process *process = hwt_roster_at(ledger, walk->worker->process);
    if (!process || !hwt_is_in_program(process, selection->program) ||
        !is_in_a_family(selection, walk->worker))
        return true;
    const struct ledger_process *owner = hwt_roster_at(ledger, process->program);
    if (!owner)
        return true;

    struct collection *collection = collector->collection;
    struct document *document = collector->document;
    struct claimed_worker *claimed =
        POOL_APPEND(&document->pool, collection->workers, collection->worker_count);
    if (!claimed)
        return false;

    struct claim_rules rules = collector->rules;
    if (selection->program == ALL_PROGRAMS && LOAD(owner->has_output))
        rules.mode = PEEK_AT_ALL;
    *claimed =
        (struct claimed_worker){.source = {ledger, walk->worker, walk->event_count, walk->reading_count},
                                .is_final = hwt_roster_stage(process) != STAGE_MARKING};
    hwt_claim_worker(&document->pool, claimed, previous_claim_of(collector, walk->worker), rules);

    const char *note = hwt_ledger_text(ledger, LOAD_ACQUIRE(owner->note));
    if (note)
        hwt_document_note(document, note);
    add_metrics_of_program(collection, ledger, owner, document);
    keep_quickest_marker(collection, walk->worker);
    return !document->pool.failed;
}

static void note_lost_workers(struct collection *collection, struct ledger *ledger, struct document *document)
{
    unsigned long long workers = LOAD(hwt_ledger_head(ledger)->lost_workers);
    if (!workers)
        return;

    collection->lost_workers =
        hwt_pool_text(&document->pool, "%llu workers could not be counted, for want of memory", workers);
    hwt_document_note(document, collection->lost_workers);
}

static void claim_selection(struct collector *collector, const struct selection *selection)
{
    struct collection *collection = collector->collection;
    struct document *document = collector->document;

    /* Map all that is in use now. Later, a record that cannot be mapped is taken for a missing one. */
    struct ledger *ledger = selection->ledger;
    uint64_t used = LOAD(hwt_ledger_head(ledger)->used);
    size_t farthest = used < ledger->mapping.size ? (size_t)used : ledger->mapping.size - 1;
    if (!hwt_sys_shared_at(&ledger->mapping, farthest)) {
        document->pool.failed = true;
        return;
    }

    hwt_document_add_metrics(document, hwt_ledger_text(ledger, hwt_ledger_head(ledger)->metrics));
    size_t first = collection->worker_count;
    for (struct worker_walk walk = {}; hwt_ledger_next_worker(ledger, &walk);)
        if (!claim_worker(collector, selection, &walk))
            return;

    note_lost_workers(collection, ledger, document);
    if (collector->rules.mode == CLAIM_NEW && collection->worker_count > first)
        hwt_account_for_cpu(ledger, selection->program, &collection->workers[first],
                            collection->worker_count - first, document);
}

const struct collection *hwt_collect_from(const struct selection *selections, size_t count,
                                          struct claim_rules rules, const struct collection *previous,
                                          struct document *document)
{
    struct collection *collection = POOL_ARRAY(&document->pool, struct collection, 1);
    if (!collection)
        return nullptr;

    struct collector collector = {
        .collection = collection, .document = document, .rules = rules, .previous = previous};
    for (size_t i = 0; i < count && !document->pool.failed; i++)
        claim_selection(&collector, &selections[i]);
    if (document->pool.failed)
        return collection;

    index_results(collection, &document->pool);
    hwt_note_gaps(collection->workers, collection->worker_count, document);

    /* An interim report is written again and again, so it is kept short. */
    collection->lists_workers = rules.mode != PEEK_AT_NEW && collection->share_count <= MOST_SHARES_LISTED;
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
