/* A comparison as a view, so that it can be written in any format. */
#ifndef HWT_FORMAT_COMPARISON_VIEW_H
#define HWT_FORMAT_COMPARISON_VIEW_H

#include "format/view.h"
#include "result/comparison.h"

/* The view points to the comparison, which must outlive it. */
struct view hwt_comparison_view(const struct comparison *comparison);

#endif
