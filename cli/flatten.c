/* Each name has a total, and under it one for each worker. The workers' totals are added up once more at the
 * end, only for their spread. */
#include "flatten.h"

#include "result/accumulate.h"
#include "result/paths.h"

#include <stdlib.h>

struct named_total {
    struct result result;
    bool lacks_workers; /* some path had too many to list, or there is only one in all */
};

struct flattener {
    struct pool *pool;
    struct path_tree names; /* a name's item is a named_total, and its children's are the workers' results */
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

static void add_region(struct flattener *flattener, const struct result *region)
{
    struct pool *pool = flattener->pool;
    struct path_node *node =
        hwt_path_node(&flattener->names, pool, nullptr, RESULT_REGION, hwt_result_name(region));
    if (!node)
        return;

    if (!node->item) {
        struct named_total *added = POOL_ARRAY(pool, struct named_total, 1);
        if (!added)
            return;
        added->result = hwt_result_at_path(pool, node);
        node->item = added;
    }

    struct named_total *total = node->item;
    bool recursive = is_recursive(region);
    add_part(pool, &total->result, region, recursive);
    total->lacks_workers |= region->worker_count == 0;
    for (size_t i = 0; i < region->worker_count && !total->lacks_workers; i++)
        add_to_worker(flattener, node, &region->workers[i], recursive);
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
    struct flattener flattener = {.pool = pool};
    struct result *results = nullptr;
    size_t result_count = 0;

    /* A result that is not a region is kept, so it is made again, in memory that lasts. */
    struct result_walk walk = {.document = document, .failures = pool};
    for (const struct result *result = hwt_next_result(&walk); result; result = hwt_next_result(&walk)) {
        if (result->kind == RESULT_REGION)
            add_region(&flattener, result);
        else if (POOL_APPEND(pool, results, result_count))
            results[result_count - 1] = hwt_document_result(document, walk.steps - 1, pool);
    }
    hwt_path_tree_finish(&flattener.names);

    document->results = results;
    document->result_count = result_count;
    document->further = (struct result_source){};
    document->is_flat = true;
    for (const struct path_node *name = flattener.names.first; name && !pool->failed; name = name->next) {
        struct named_total *total = name->item;
        hwt_settle(pool, &total->result);
        if (!total->lacks_workers)
            add_workers_and_spread(pool, name, &total->result);
        hwt_document_add(document, &total->result);
    }
    hwt_sort_flat_regions(document);
}
