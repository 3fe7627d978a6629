/* Each node is linked to its siblings, which keeps their order, and is also in a tsearch index by parent,
 * kind and name, which finds it quickly. */
#include "result/paths.h"

#include <search.h>

static int compare_nodes(const void *one, const void *other)
{
    const struct path_node *first = one;
    const struct path_node *second = other;

    if (first->parent != second->parent)
        return (uintptr_t)first->parent < (uintptr_t)second->parent ? -1 : 1;
    if (first->kind != second->kind)
        return first->kind < second->kind ? -1 : 1;
    return strcmp(first->name, second->name);
}

static void append_sibling(struct path_node **first, struct path_node **last, struct path_node *node)
{
    if (*last)
        (*last)->next = node;
    else
        *first = node;
    *last = node;
}

struct path_node *hwt_path_node(struct path_tree *tree, struct pool *pool, struct path_node *parent,
                                enum result_kind kind, const char *name)
{
    unsigned depth = parent ? parent->depth + 1 : 1;
    struct path_node key = {.parent = parent, .name = name, .kind = kind, .depth = depth};
    struct path_node *const *found = tfind(&key, &tree->index, compare_nodes);
    if (found)
        return *found;

    struct path_node *node = POOL_ARRAY(pool, struct path_node, 1);
    if (!node)
        return nullptr;
    *node = key;
    node->name = hwt_pool_copy(pool, name);
    if (pool->failed || !tsearch(node, &tree->index, compare_nodes)) {
        pool->failed = true;
        return nullptr;
    }

    if (parent)
        append_sibling(&parent->first_child, &parent->last_child, node);
    else
        append_sibling(&tree->first, &tree->last, node);
    return node;
}

void hwt_path_tree_finish(struct path_tree *tree)
{
    tdestroy(tree->index, hwt_leave_to_the_pool);
    tree->index = nullptr;
}

struct path_node *hwt_next_path(const struct path_node *node)
{
    if (node->first_child)
        return node->first_child;

    while (node && !node->next)
        node = node->parent;
    return node ? node->next : nullptr;
}

struct result hwt_result_at_path(struct pool *pool, const struct path_node *node)
{
    struct result result = hwt_result_named(pool, node->kind, node->name);
    if (!node->parent)
        return result;

    const char **path = POOL_ARRAY(pool, const char *, node->depth);
    if (!path)
        return result;

    result.path = path;
    result.depth = node->depth;
    for (; node; node = node->parent)
        path[node->depth - 1] = node->name;
    return result;
}
