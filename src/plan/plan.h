/* A plan settles how a list of events will be counted for a target: from which source, in which groups, or
 * why not at all. It holds no counters, and any number of sets may be opened from it. */
#ifndef HWT_PLAN_PLAN_H
#define HWT_PLAN_PLAN_H

#include "plan/contents.h"

/* Unless `without_perf` is CAUSE_NONE, plans as if perf_event_open were refused for that cause. */
int hwt_plan(const char *events, const hwtally_options *options, enum cause without_perf, struct plan **plan,
             hwtally_error *error);
/* The same for the calling thread, from a list that has been parsed already and that outlives the plan. */
int hwt_plan_parsed(const struct event_list *events, enum cause without_perf, struct plan **plan,
                    hwtally_error *error);
void hwt_plan_free(struct plan *plan);

/* Makes max-rss available. No set reads it: whoever waits for the command has to fill it in. */
void hwt_plan_allow_peak(struct plan *plan);

/* True unless the plan's hardware events will be multiplexed. */
bool hwt_plan_fits_at_once(const struct plan *plan);

#endif
