/* Questions about a perf_event_attr that both the planner and the ways of reading ask. */
#ifndef HWT_PLAN_ATTR_H
#define HWT_PLAN_ATTR_H

#include "sys/perf.h"

/* The read_format of every counter. */
#define READ_TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

/* An event that counts nothing, and that any user who may use perf at all may open. */
static inline struct perf_event_attr hwt_dummy_attr(void)
{
    return (struct perf_event_attr){
        .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY, .exclude_kernel = 1, .exclude_hv = 1};
}

static inline bool hwt_is_software(const struct perf_event_attr *attr, uint64_t config)
{
    return attr->type == PERF_TYPE_SOFTWARE && attr->config == config;
}

static inline bool hwt_is_clock(const struct perf_event_attr *attr)
{
    return hwt_is_software(attr, PERF_COUNT_SW_TASK_CLOCK) || hwt_is_software(attr, PERF_COUNT_SW_CPU_CLOCK);
}

static inline bool hwt_is_switch_or_migration(const struct perf_event_attr *attr)
{
    return hwt_is_software(attr, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
           hwt_is_software(attr, PERF_COUNT_SW_CPU_MIGRATIONS);
}

/* True for an event that can change only when its thread is switched, which its mapped page shows. Such an
 * event can lead the group of a tripwire. */
static inline bool hwt_page_shows_switches(const struct perf_event_attr *attr)
{
    return hwt_is_software(attr, PERF_COUNT_SW_DUMMY) || hwt_is_switch_or_migration(attr);
}

#endif
