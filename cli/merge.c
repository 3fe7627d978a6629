#include "merge.h"

#include <search.h>

struct machine_entry {
    struct machine machine;
    size_t index;
};

static void merge_result(struct merger *merger, const struct result *share)
{
    struct pool *pool = &merger->document->pool;
    struct path_node *node = NULL;
    for (size_t i = 0; i < share->depth && !pool->failed; i++)
        node = hwt_path_node(&merger->paths, pool, node, share->kind, share->path[i]);
    if (!node || pool->failed)
        return;

    struct result *total = node->item;
    if (!total) {
        node->item = total = POOL_ARRAY(pool, struct result, 1);
        if (!total)
            return;
        *total = hwt_result_at_path(pool, node);
    }
    hwt_accumulate(pool, total, share,
                   merger->flags & (hwt_is_per_call(share) ? ~0U : ~(unsigned)ACCUMULATE_AS_SAMPLE));
}

static int compare_machines(const void *one, const void *other)
{
    const struct machine *first = one;
    const struct machine *second = other;
    int order = strcmp(first->host, second->host);
    if (order == 0)
        order = strcmp(first->cpu, second->cpu);
    return order ? order : strcmp(first->kernel, second->kernel);
}

static size_t machine_index(struct merger *merger, const struct machine *machine)
{
    struct machine_entry *const *found = tfind(machine, &merger->machine_index, compare_machines);
    if (found)
        return (*found)->index;
    struct document *document = merger->document;
    struct pool *pool = &document->pool;
    struct machine_entry *entry = POOL_ARRAY(pool, struct machine_entry, 1);
    struct machine *added = entry ? POOL_APPEND(pool, document->machines, document->machine_count) : NULL;
    if (!added)
        return 0;
    *added = (struct machine){hwt_pool_copy(pool, machine->cpu), hwt_pool_copy(pool, machine->kernel),
                              hwt_pool_copy(pool, machine->host)};
    *entry = (struct machine_entry){*added, document->machine_count - 1};
    pool->failed |= !tsearch(entry, &merger->machine_index, compare_machines);
    return entry->index;
}

void hwt_merge_document(struct merger *merger, const struct document *share, const char *worker)
{
    for (size_t i = 0; i < share->machine_count; i++)
        machine_index(merger, &share->machines[i]);
    if (share->marker_ns > merger->document->marker_ns)
        merger->document->marker_ns = share->marker_ns;
    for (size_t i = 0; i < share->note_count; i++)
        hwt_document_note(merger->document, share->notes[i]);
    for (size_t i = 0; i < share->result_count; i++) {
        struct result result = share->results[i];
        result.machine = machine_index(merger, &share->machines[result.machine]);
        result.worker = (struct worker){.name = worker};
        merge_result(merger, &result);
    }
}

int hwt_merge_finish(struct merger *merger)
{
    struct document *document = merger->document;
    hwt_path_tree_finish(&merger->paths);
    tdestroy(merger->machine_index, hwt_leave_to_the_pool);
    for (const struct path_node *node = merger->paths.first; node; node = hwt_next_path(node)) {
        if (!node->item)
            continue;
        hwt_settle(&document->pool, node->item);
        hwt_document_add(document, node->item);
    }
    return document->pool.failed ? -ENOMEM : 0;
}
