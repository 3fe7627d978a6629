/* A comparison laid out for people. The subject is the comparison. */
#ifndef HWT_FORMAT_COMPARISON_PAGE_H
#define HWT_FORMAT_COMPARISON_PAGE_H

#include "format/page.h"
#include "result/comparison.h"

/* Every row in its order, and the verdict last, where a terminal leaves it in sight. */
void hwt_lay_out_comparison(const void *subject, struct page *page);
/* The verdict, and then the rows that did not stay the same, the largest change first. */
void hwt_lay_out_what_changed(const void *subject, struct page *page);
/* The same, with the other rows folded away below. */
void hwt_lay_out_for_review(const void *subject, struct page *page);

/* The side that stands for a row, for its kind and path. Several commands are known by their own names. */
const struct result *hwt_result_of_row(const struct comparison *comparison, const struct compared *row);

/* Whichever side exists, for its name and unit. */
static inline const struct figure *hwt_either_figure(const struct change *change)
{
    return change->before ? change->before : change->after;
}

static inline uint32_t hwt_status_of_change(const struct change *change)
{
    if (!change->before || !change->after)
        return HWTALLY_UNAVAILABLE;
    return hwt_weaker(change->before->status, change->after->status);
}

#endif
