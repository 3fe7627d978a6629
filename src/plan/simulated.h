/* Which events the simulated PMU has, and planning a set in a program that runs under it. */
#ifndef HWT_PLAN_SIMULATED_H
#define HWT_PLAN_SIMULATED_H

#include "base/sim_protocol.h"
#include "plan/contents.h"

#define SIMULATED_DEFAULTS "instructions,branches,branch-misses,cache-references,cache-misses"

/* The set of costs whose sum is the event, or 0 if it cannot be simulated. */
unsigned hwt_costs_of(const struct event *event);

/* Whether an event can be had from a run that counts those costs, and why not. */
struct outcome hwt_simulated_outcome(const struct event *event, unsigned counted_costs);

/* Plans every event. Nothing comes from the kernel, whose counts and clocks would be of Valgrind's work. */
void hwt_plan_simulated(struct plan *plan);

#endif
