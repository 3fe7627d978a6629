/* The tree of the paths that results have, for finding those that belong together. A zeroed tree is empty. */
#ifndef HWT_RESULT_PATHS_H
#define HWT_RESULT_PATHS_H

#include "result/document.h"

struct path_node {
    struct path_node *parent;
    struct path_node *first_child;
    struct path_node *last_child;
    struct path_node *next; /* its next sibling */
    const char *name;
    enum result_kind kind;
    unsigned depth;
    void *item; /* the caller's */
};

struct path_tree {
    struct path_node *first;
    struct path_node *last;
    void *index; /* for tsearch */
};

/* Finds or adds the node of that name under `parent`, which is nullptr at the top. nullptr if the pool fails.
 */
struct path_node *hwt_path_node(struct path_tree *tree, struct pool *pool, struct path_node *parent,
                                enum result_kind kind, const char *name);
/* Frees the search index, once no more nodes are to be found or added. The nodes stay. */
void hwt_path_tree_finish(struct path_tree *tree);

/* From `first`, this walks the nodes in order of first appearance, each followed by those nested in it. */
struct path_node *hwt_next_path(const struct path_node *node);
/* A result with the node's kind and path, and nothing else. */
struct result hwt_result_at_path(struct pool *pool, const struct path_node *node);

#endif
