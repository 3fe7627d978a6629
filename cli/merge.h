/* Merging many workers' results by kind and path, in time linear in their number. */
#ifndef HWT_CLI_MERGE_H
#define HWT_CLI_MERGE_H

#include "result/accumulate.h"
#include "result/paths.h"

/* Set `document` and `flags`, and zero the rest. */
struct merger {
    struct document *document;
    unsigned flags; /* as for hwt_accumulate; ACCUMULATE_AS_SAMPLE applies only to commands and benchmarks */
    struct path_tree paths; /* the items are the totals */
    void *machine_index;
};

/* Takes a whole document as the share of one worker. Copies what it keeps, but for the worker's name.
 * Failures are recorded in the document's pool. */
void hwt_merge_document(struct merger *merger, const struct document *share, const char *worker);
/* Appends the totals to the document in order of first appearance, each followed by those nested in it. */
int hwt_merge_finish(struct merger *merger);

#endif
