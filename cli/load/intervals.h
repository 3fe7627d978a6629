/* Adding a stream of intervals up into one document, which also keeps each result's course over time. */
#ifndef HWT_CLI_LOAD_INTERVALS_H
#define HWT_CLI_LOAD_INTERVALS_H

#include "merge.h"

/* The merger needs only its `document`. Failures are recorded in that document's pool. */
void hwt_add_interval(struct merger *merger, const struct document *interval);
int hwt_finish_intervals(struct merger *merger);

#endif
