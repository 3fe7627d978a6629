#include "result/merge.h"

#include <search.h>

struct merge_entry {
    struct merge_entry *parent;
    struct merge_entry *first_child;
    struct merge_entry *last_child;
    struct merge_entry *next;
    const char *name;
    struct result total;
};

struct machine_entry {
    struct machine machine;
    size_t index;
};

static int compare_entries(const void *one, const void *other)
{
    const struct merge_entry *first = one;
    const struct merge_entry *second = other;
    if (first->parent != second->parent)
        return (uintptr_t)first->parent < (uintptr_t)second->parent ? -1 : 1;
    if (first->total.kind != second->total.kind)
        return first->total.kind < second->total.kind ? -1 : 1;
    return strcmp(first->name, second->name);
}

static struct merge_entry *add_entry(struct merger *merger, const struct merge_entry *key)
{
    struct pool *pool = &merger->document->pool;
    struct merge_entry *parent = key->parent;
    size_t depth = parent ? parent->total.depth + 1 : 1;
    struct merge_entry *entry = POOL_ARRAY(pool, struct merge_entry, 1);
    const char **path = POOL_ARRAY(pool, const char *, depth);
    if (!entry || !path)
        return NULL;
    entry->parent = parent;
    entry->name = hwt_pool_copy(pool, key->name);
    entry->total = hwt_result_named(pool, key->total.kind, entry->name);
    if (parent)
        memcpy(path, parent->total.path, (depth - 1) * sizeof *path);
    path[depth - 1] = entry->name;
    entry->total.path = path;
    entry->total.depth = depth;
    if (!tsearch(entry, &merger->index, compare_entries)) {
        pool->failed = true;
        return NULL;
    }
    struct merge_entry **last = parent ? &parent->last_child : &merger->last;
    struct merge_entry **first = parent ? &parent->first_child : &merger->first;
    *(*last ? &(*last)->next : first) = entry;
    *last = entry;
    return entry;
}

void hwt_merge_result(struct merger *merger, const struct result *share)
{
    struct merge_entry key;
    key.parent = NULL;
    key.total.kind = share->kind;
    for (size_t i = 0; i < share->depth; i++) {
        key.name = share->path[i];
        struct merge_entry *const *found = tfind(&key, &merger->index, compare_entries);
        key.parent = found ? *found : add_entry(merger, &key);
        if (!key.parent)
            return;
    }
    unsigned flags = merger->flags & (hwt_is_per_call(share) ? ~0U : ~(unsigned)ABSORB_AS_SAMPLE);
    if (key.parent)
        hwt_absorb(&merger->document->pool, &key.parent->total, share, flags);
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
        hwt_merge_result(merger, &result);
    }
}

static struct merge_entry *next_in_tree(struct merge_entry *entry)
{
    if (entry->first_child)
        return entry->first_child;
    while (entry && !entry->next)
        entry = entry->parent;
    return entry ? entry->next : NULL;
}

int hwt_merge_finish(struct merger *merger)
{
    struct document *document = merger->document;
    tdestroy(merger->index, hwt_leave_to_the_pool);
    tdestroy(merger->machine_index, hwt_leave_to_the_pool);
    for (struct merge_entry *entry = merger->first; entry; entry = next_in_tree(entry)) {
        if (entry->total.shares == 0)
            continue;
        hwt_settle(&document->pool, &entry->total);
        hwt_document_add(document, &entry->total);
    }
    return document->pool.failed ? -ENOMEM : 0;
}
