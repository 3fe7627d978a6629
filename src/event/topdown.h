/* Top-down analysis: what share of a core's issue slots did work, and what the others waited for. */
#ifndef HWT_EVENT_TOPDOWN_H
#define HWT_EVENT_TOPDOWN_H

#include "event/metric.h"

/* If the list asks for top-down, adds the shares of each of this machine's core types. A level that cannot be
 * had is one metric, with the level's name and the cause. */
int hwt_add_topdown(struct pool *pool, struct metric_list *list, hwtally_error *error);
/* Adds such a metric. `core_type` is nullptr unless the CPU is hybrid. */
int hwt_add_topdown_obstacle(struct pool *pool, struct metric_list *list, unsigned level,
                             const char *core_type, const char *cause, hwtally_error *error);

#endif
