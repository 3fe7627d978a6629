/* Keeps a running total for each path in a tree of paths, and lists each distinct machine once. */
#include "merge.h"

#include "flatten.h"

#include <search.h>

struct machine_entry {
    struct machine machine; /* first, so that an entry can be compared as a machine */
    size_t index;
};

/* The total with the share's kind and path, which is made if it is new. nullptr if memory runs out. */
static struct result *total_for(struct merger *merger, const struct result *share)
{
    struct pool *pool = &merger->document->pool;
    struct path_node *node = nullptr;
    for (size_t i = 0; i < share->depth && !pool->failed; i++)
        node = hwt_path_node(&merger->paths, pool, node, share->kind, share->path[i]);
    if (!node || pool->failed)
        return nullptr;
    if (node->item)
        return node->item;

    struct result *total = POOL_ARRAY(pool, struct result, 1);
    if (total)
        *total = hwt_result_at_path(pool, node);
    node->item = total;
    return total;
}

/* A copy in which each slow call's worker also names its file. nullptr if the pool fails. */
static struct call_times *with_file_named(struct pool *pool, const struct call_times *times, const char *file)
{
    struct call_times *copy = POOL_ARRAY(pool, struct call_times, 1);
    struct slow_call *slowest = POOL_ARRAY(pool, struct slow_call, times->slow_count);
    if (!copy || !slowest)
        return nullptr;

    for (size_t i = 0; i < times->slow_count; i++) {
        slowest[i] = times->slowest[i];
        slowest[i].worker = hwt_pool_text(pool, "%s: %s", file, slowest[i].worker);
    }
    *copy = *times;
    copy->slowest = slowest;
    return copy;
}

static void merge_result(struct merger *merger, struct result share)
{
    struct pool *pool = &merger->document->pool;
    struct result *total = total_for(merger, &share);
    if (!total)
        return;

    struct pool scratch = {};
    if (share.times && share.worker.name)
        share.times = with_file_named(&scratch, share.times, share.worker.name);

    unsigned flags = merger->flags;
    if (!hwt_is_per_call(&share))
        flags &= ~(unsigned)ACCUMULATE_AS_SAMPLE;
    hwt_accumulate(pool, total, &share, flags);
    if (merger->after_part)
        merger->after_part(merger->document, total, &share);
    hwt_pool_free_scratch(&scratch, pool);
}

static int compare_machines(const void *one, const void *other)
{
    const struct machine *first = one;
    const struct machine *second = other;

    int order = strcmp(first->host, second->host);
    if (order == 0)
        order = strcmp(first->cpu, second->cpu);
    if (order == 0)
        order = strcmp(first->kernel, second->kernel);
    return order;
}

/* Gives the machine's index in the merged document, or 0 if memory runs out. */
static size_t find_or_add_machine(struct merger *merger, const struct machine *machine)
{
    struct machine_entry *const *found = tfind(machine, &merger->machine_index, compare_machines);
    if (found)
        return (*found)->index;

    struct document *document = merger->document;
    struct pool *pool = &document->pool;
    struct machine_entry *entry = POOL_ARRAY(pool, struct machine_entry, 1);
    if (!entry)
        return 0;
    struct machine *added = POOL_APPEND(pool, document->machines, document->machine_count);
    if (!added)
        return 0;

    added->cpu = hwt_pool_copy(pool, machine->cpu);
    added->kernel = hwt_pool_copy(pool, machine->kernel);
    added->host = hwt_pool_copy(pool, machine->host);
    *entry = (struct machine_entry){.machine = *added, .index = document->machine_count - 1};
    if (!tsearch(entry, &merger->machine_index, compare_machines))
        pool->failed = true;
    return entry->index;
}

/* The mean of the files', as their benchmarks' times are. It is known only if every file has one. */
static void merge_reference(struct merger *merger, const struct document *share)
{
    double *mean = &merger->document->reference_ns;
    bool all_have_one = share->reference_ns > 0 && (merger->share_count == 0 || *mean > 0);

    merger->share_count++;
    *mean = all_have_one ? *mean + (share->reference_ns - *mean) / (double)merger->share_count : 0;
}

static void merge_metrics(struct document *merged, const struct document *share)
{
    const char *conflict = hwt_merge_metrics(&merged->pool, &merged->metrics, &share->metrics);
    if (conflict)
        hwt_document_note(merged,
                          hwt_pool_text(&merged->pool,
                                        "The files have different formulas for %s, and the first is used.",
                                        conflict));
}

void hwt_merge_document(struct merger *merger, const struct document *share, const char *worker)
{
    for (size_t i = 0; i < share->machine_count; i++)
        find_or_add_machine(merger, &share->machines[i]);
    if (share->marker_ns > merger->document->marker_ns)
        merger->document->marker_ns = share->marker_ns;
    for (size_t i = 0; i < share->note_count; i++)
        hwt_document_note(merger->document, share->notes[i]);
    merge_metrics(merger->document, share);
    merge_reference(merger, share);
    merger->document->is_flat |= share->is_flat;
    merger->document->cpu_ns += share->cpu_ns;
    merger->document->cpu_outside_regions_ns += share->cpu_outside_regions_ns;

    for (size_t i = 0; i < share->result_count; i++) {
        struct result result = share->results[i];
        result.machine = find_or_add_machine(merger, &share->machines[result.machine]);
        result.worker = (struct worker){.name = worker};
        merge_result(merger, result);
    }
}

int hwt_merge_finish(struct merger *merger)
{
    struct document *document = merger->document;
    hwt_path_tree_finish(&merger->paths);
    tdestroy(merger->machine_index, hwt_leave_to_the_pool);

    for (const struct path_node *node = merger->paths.first; node; node = hwt_next_path(node)) {
        struct result *total = node->item;
        if (!total)
            continue;

        hwt_settle(&document->pool, total);
        hwt_document_add(document, total);
        if (total->has_lost_times)
            hwt_document_note(document,
                              "Some regions have no percentiles or slowest calls, since not every part "
                              "of them had those; files from earlier releases have none.");
    }

    if (document->is_flat)
        hwt_sort_flat_regions(document);
    return document->pool.failed ? -ENOMEM : 0;
}
