#ifndef HWT_FORMAT_COMPARISON_VIEW_H
#define HWT_FORMAT_COMPARISON_VIEW_H

#include "format/view.h"
#include "result/comparison.h"

struct view hwt_comparison_view(const struct comparison *comparison);

#endif
