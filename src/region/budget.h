/* A total and its regions count the same threads at once, so each needs hardware counters of its own. With
 * the default events they divide the counters between them rather than be multiplexed. The branch events are
 * dropped first, then cycles and instructions. */
#ifndef HWT_REGION_BUDGET_H
#define HWT_REGION_BUDGET_H

/* Chooses default lists for a total and its regions. Like the one below, they are static strings. */
void hwt_budget_split(const char **total_events, const char **region_events);
/* The fullest default list that fits beside two others, either of which may be nullptr. */
const char *hwt_budget_remainder(const char *held, const char *also_held);

#endif
