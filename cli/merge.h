/* Merging the results of many files or intervals by kind and path, in time linear in their number. */
#ifndef HWT_CLI_MERGE_H
#define HWT_CLI_MERGE_H

#include "result/accumulate.h"
#include "result/paths.h"

/* Set `document` and `flags`, and zero the rest. */
struct merger {
    struct document *document;
    unsigned flags; /* as for hwt_accumulate; ACCUMULATE_AS_SAMPLE applies only to commands and benchmarks */
    /* If it is set, it is called after each part has been added to its total. */
    void (*after_part)(struct document *document, struct result *total, const struct result *part);
    struct path_tree paths; /* each node's item is the total for its path */
    size_t share_count;
    void *machine_index; /* a tsearch tree of the document's machines */
};

/* Adds a whole document to the totals, as the share of one worker. It copies what it keeps, except for the
 * worker's name, which is borrowed. Failures are recorded in the merged document's pool. */
void hwt_merge_document(struct merger *merger, const struct document *share, const char *worker);
/* Appends the totals to the document in order of first appearance, each followed by those nested in it. */
int hwt_merge_finish(struct merger *merger);

#endif
