/* The grids about regions' single calls: their percentiles, the slowest, what an item cost, and all that over
 * time. */
#ifndef HWT_FORMAT_CALLS_PAGE_H
#define HWT_FORMAT_CALLS_PAGE_H

#include "format/page.h"
#include "result/document.h"

/* What a first pass over the regions has found. */
struct calls_survey {
    size_t repeated; /* regions that have percentiles of two or more calls */
    bool has_amounts;
    bool has_timelines;
};

void hwt_survey_calls(struct calls_survey *survey, const struct result *region);

/* `columns` has a figure for each event that is to get a column. */
void hwt_lay_out_calls(struct page *page, const struct document *document, const struct calls_survey *survey,
                       const struct result *columns);

#endif
