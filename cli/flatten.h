/* --flat: adding regions up by name, over all the paths that they have. */
#ifndef HWT_CLI_FLATTEN_H
#define HWT_CLI_FLATTEN_H

#include "result/document.h"

#define FLAT_HELP "      --flat              add regions up by name, over all their paths\n"

/* Replaces the document's regions by one for each name, the longest first. A call inside another of its name
 * is counted as a call, but adds nothing to the totals, which have it already. Failures are recorded in the
 * document's pool. */
void hwt_flatten(struct document *document);
/* Puts them in that order again, after flat documents have been merged. */
void hwt_sort_flat_regions(struct document *document);

#endif
