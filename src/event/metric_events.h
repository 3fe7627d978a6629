/* The events that have to be opened for a list of metrics. */
#ifndef HWT_EVENT_METRIC_EVENTS_H
#define HWT_EVENT_METRIC_EVENTS_H

#include "event/metric.h"

enum event_choice { EVENTS_CHOSEN, EVENTS_BY_DEFAULT };

/* Adds to `*events` those that the metrics need and it lacks. Default events first lose their hardware ones,
 * unless all the metrics are the user's own and need none. A name that is no event is an error, but the
 * others are still added. */
int hwt_add_events_for_metrics(struct pool *pool, const struct metric_list *metrics, enum event_choice choice,
                               const char **events, hwtally_error *error);

#endif
