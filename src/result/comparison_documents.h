/* Comparing two documents of saved results. */
#ifndef HWT_RESULT_COMPARISON_DOCUMENTS_H
#define HWT_RESULT_COMPARISON_DOCUMENTS_H

#include "result/comparison.h"

/* Adds a row for every result of either document, matching them on kind and path. */
void hwt_compare_documents(struct comparison *comparison, const struct document *before,
                           const struct document *after);

#endif
