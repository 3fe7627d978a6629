/* A value as a table shows it: "~" marks an estimate, ">=" a lower bound, and "-" stands for none. */
#ifndef HWT_FORMAT_FIGURE_TEXT_H
#define HWT_FORMAT_FIGURE_TEXT_H

#include "result/document.h"

/* The figure may be a metric, or nullptr. */
const char *hwt_figure_text(struct pool *pool, const struct figure *figure);
/* `value` is one of an event's numbers, such as its own value or the least of its workers'. */
const char *hwt_value_text(struct pool *pool, const struct figure *figure, long double value);
/* A grid leaves the unit to its column's title, unless it is a percentage or a rate. */
const char *hwt_metric_text(struct pool *pool, const struct figure *metric, bool with_unit);

#endif
