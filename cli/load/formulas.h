/* Applies the command line's metrics to results that were loaded from files. */
#ifndef HWT_CLI_LOAD_FORMULAS_H
#define HWT_CLI_LOAD_FORMULAS_H

#include "result/document.h"

/* Adds to `metrics` those that the documents were saved with, unless it has others of the same names. Fails
 * if one that was in it already needs an event that no result has, which is most likely a misspelling. */
int hwt_adopt_saved_metrics(struct pool *pool, struct metric_list *metrics,
                            const struct document *const *documents, size_t count, hwtally_error *error);

#endif
