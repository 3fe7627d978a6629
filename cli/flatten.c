/* Each name with several paths has a total, and under it one for each worker. The workers' totals are added
 * up once more at the end, only for their spread. */
#include "flatten.h"

#include "result/accumulate.h"
#include "result/paths.h"

#include <stdlib.h>

struct named_total {
    struct result result;
    bool lacks_workers; /* some path had too many to list, or there is only one in all */
};

struct name {
    size_t first_index;        /* of its first path's result in the document */
    struct named_total *total; /* nullptr while that is its only path, as for most */
};

struct flattener {
    const struct document *document;
    struct pool *pool;
    struct path_tree
        names; /* a top node's item is a struct name, and its children's are the workers' results */
};

static bool is_recursive(const struct result *region)
{
    for (size_t i = 0; i + 1 < region->depth; i++)
        if (strcmp(region->path[i], hwt_result_name(region)) == 0)
            return true;
    return false;
}

static void add_part(struct pool *pool, struct result *total, const struct result *part, bool recursive)
{
    if (!recursive) {
        hwt_accumulate(pool, total, part, 0);
        return;
    }

    struct pool scratch = {};
    struct result inner = *part;
    inner.figures = POOL_ARRAY(&scratch, struct figure, part->figure_count);
    for (size_t i = 0; inner.figures && i <= part->figure_count; i++) {
        *hwt_figure_at(&inner, i) = *hwt_figure_at(part, i);
        hwt_figure_at(&inner, i)->value = 0;
    }

    if (inner.figures)
        hwt_accumulate(pool, total, &inner, 0);
    hwt_pool_free_scratch(&scratch, pool);
}

static void add_to_worker(struct flattener *flattener, struct path_node *name, const struct result *share,
                          bool recursive)
{
    /* Two processes in different pid namespaces may have one name, but then nothing tells them apart. */
    struct pool *pool = flattener->pool;
    struct path_node *node = hwt_path_node(&flattener->names, pool, name, RESULT_REGION, share->worker.name);
    if (node && !node->item) {
        struct result *total = POOL_ARRAY(pool, struct result, 1);
        if (!total)
            return;

        *total = hwt_result_at_path(pool, name);
        total->worker = (struct worker){node->name, share->worker.pid, share->worker.tid};
        node->item = total;
    }

    if (node)
        add_part(pool, node->item, share, recursive);
}

static void add_path(struct flattener *flattener, struct path_node *node, const struct result *region)
{
    struct named_total *total = ((struct name *)node->item)->total;
    bool recursive = is_recursive(region);
    add_part(flattener->pool, &total->result, region, recursive);

    total->lacks_workers |= region->worker_count == 0;
    for (size_t i = 0; i < region->worker_count && !total->lacks_workers; i++)
        add_to_worker(flattener, node, &region->workers[i], recursive);
}

/* For when a name's second path has come. */
static void start_total(struct flattener *flattener, struct path_node *node)
{
    struct name *name = node->item;
    name->total = POOL_ARRAY(flattener->pool, struct named_total, 1);
    if (!name->total)
        return;

    struct pool scratch = {};
    struct result first = hwt_document_result(flattener->document, name->first_index, &scratch);
    name->total->result = hwt_result_at_path(flattener->pool, node);
    if (!scratch.failed)
        add_path(flattener, node, &first);
    hwt_pool_free_scratch(&scratch, flattener->pool);
}

static void add_region(struct flattener *flattener, const struct result *region, size_t index)
{
    struct pool *pool = flattener->pool;
    struct path_node *node =
        hwt_path_node(&flattener->names, pool, nullptr, RESULT_REGION, hwt_result_name(region));
    if (!node)
        return;

    struct name *name = node->item;
    if (!name) {
        node->item = name = POOL_ARRAY(pool, struct name, 1);
        if (name)
            name->first_index = index;
        return;
    }

    if (!name->total)
        start_total(flattener, node);
    if (name->total)
        add_path(flattener, node, region);
}

static void add_workers_and_spread(struct pool *pool, const struct path_node *name, struct result *total)
{
    struct result sum = hwt_result_at_path(pool, name);
    for (const struct path_node *node = name->first_child; node && !pool->failed; node = node->next) {
        hwt_settle(pool, node->item);
        hwt_accumulate(pool, &sum, node->item, ACCUMULATE_SPREAD | ACCUMULATE_WORKER);
    }

    total->workers = sum.workers;
    total->worker_count = sum.worker_count;
    total->duration.spread = sum.duration.spread;
    for (size_t i = 0; i < total->figure_count; i++) {
        const struct figure *summed = hwt_find_figure(&sum, &total->figures[i], i);
        total->figures[i].spread = summed ? summed->spread : nullptr;
    }
}

static void keep_only_name(struct result *result)
{
    result->path += result->depth - 1;
    result->depth = 1;
}

static struct result finish_name(const struct flattener *flattener, const struct path_node *node)
{
    const struct name *name = node->item;
    struct named_total *total = name->total;
    if (total) {
        hwt_settle(flattener->pool, &total->result);
        if (!total->lacks_workers)
            add_workers_and_spread(flattener->pool, node, &total->result);
        return total->result;
    }

    struct result only = hwt_document_result(flattener->document, name->first_index, flattener->pool);
    keep_only_name(&only);
    for (size_t i = 0; i < only.worker_count; i++)
        keep_only_name(&only.workers[i]);
    return only;
}

static int longest_first(const void *one, const void *other)
{
    long double first = hwt_leading_figure(one)->value;
    long double second = hwt_leading_figure(other)->value;
    if (first != second)
        return first > second ? -1 : 1;
    return strcmp(hwt_result_name(one), hwt_result_name(other));
}

void hwt_sort_flat_regions(struct document *document)
{
    size_t first = document->result_count;
    while (first > 0 && document->results[first - 1].kind == RESULT_REGION)
        first--;
    if (first < document->result_count)
        qsort(&document->results[first], document->result_count - first, sizeof *document->results,
              longest_first);
}

void hwt_flatten(struct document *document)
{
    struct pool *pool = &document->pool;
    struct flattener flattener = {.document = document, .pool = pool};
    struct result *results = nullptr;
    size_t count = 0;

    /* A result that is not a region is kept, so it is made again, in memory that lasts. */
    struct result_walk walk = {.document = document, .failures = pool};
    for (const struct result *result = hwt_next_result(&walk); result; result = hwt_next_result(&walk)) {
        if (result->kind == RESULT_REGION)
            add_region(&flattener, result, walk.steps - 1);
        else if (POOL_APPEND(pool, results, count))
            results[count - 1] = hwt_document_result(document, walk.steps - 1, pool);
    }
    hwt_path_tree_finish(&flattener.names);

    for (const struct path_node *node = flattener.names.first; node && !pool->failed; node = node->next)
        if (POOL_APPEND(pool, results, count))
            results[count - 1] = finish_name(&flattener, node);
    if (pool->failed)
        return;

    document->results = results;
    document->result_count = count;
    document->further = (struct result_source){};
    document->is_flat = true;
    hwt_sort_flat_regions(document);
}
