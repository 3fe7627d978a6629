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

struct path_node *hwt_path_node(struct path_tree *tree, struct pool *pool, struct path_node *parent,
                                enum result_kind kind, const char *name)
{
    struct path_node key = {
        .parent = parent, .name = name, .kind = kind, .depth = parent ? parent->depth + 1 : 1};
    struct path_node *const *found = tfind(&key, &tree->index, compare_nodes);
    if (found)
        return *found;

    struct path_node *node = POOL_ARRAY(pool, struct path_node, 1);
    if (!node)
        return NULL;
    *node = key;
    node->name = hwt_pool_copy(pool, name);
    if (pool->failed || !tsearch(node, &tree->index, compare_nodes)) {
        pool->failed = true;
        return NULL;
    }

    struct path_node **last = parent ? &parent->last_child : &tree->last;
    struct path_node **first = parent ? &parent->first_child : &tree->first;
    *(*last ? &(*last)->next : first) = node;
    *last = node;
    return node;
}

void hwt_path_tree_finish(struct path_tree *tree)
{
    tdestroy(tree->index, hwt_leave_to_the_pool);
    tree->index = NULL;
}

struct path_node *hwt_next_path(const struct path_node *node)
{
    if (node->first_child)
        return node->first_child;
    while (node && !node->next)
        node = node->parent;
    return node ? node->next : NULL;
}

struct result hwt_result_at_path(struct pool *pool, const struct path_node *node)
{
    struct result result = hwt_result_named(pool, node->kind, node->name);
    const char **path = node->parent ? POOL_ARRAY(pool, const char *, node->depth) : NULL;
    if (!path)
        return result;

    result.path = path;
    result.depth = node->depth;
    for (; node; node = node->parent)
        path[node->depth - 1] = node->name;
    return result;
}
