/* Turning what a set of counters has counted into figures. */
#ifndef HWT_RESULT_FROM_SET_H
#define HWT_RESULT_FROM_SET_H

#include "read/value.h"
#include "result/document.h"

/* A figure with no value yet: the event's name, unit, quantity, mode and source, and its own reason. */
struct figure hwt_labels_of(const struct event *event, const struct outcome *outcome);
struct figure hwt_labels_of_slot(const hwtally_counters *set, size_t slot);
/* Gives a value and a status to such labels. */
struct figure hwt_figure_of(const struct figure *labels, const struct scaling *scaling,
                            const hwtally_value *value);

/* Adds a figure for each of the set's events. */
void hwt_result_add_values(struct pool *pool, struct result *result, const hwtally_counters *set,
                           const hwtally_value *values);
/* Reads the set, and gives the result its totals and their duration. */
int hwt_result_read(struct pool *pool, struct result *result, hwtally_counters *set);

#endif
