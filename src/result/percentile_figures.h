/* A region's percentiles as figures, so that a comparison can judge them. */
#ifndef HWT_RESULT_PERCENTILE_FIGURES_H
#define HWT_RESULT_PERCENTILE_FIGURES_H

#include "result/rules.h"

/* Gives the result a figure for each of its percentiles that is judged, under the name that was used for it.
 * It has an interval, of where chance could have put it, if there are enough calls above it. */
void hwt_add_judged_percentiles(struct pool *pool, struct result *result, const struct rules *rules);

#endif
