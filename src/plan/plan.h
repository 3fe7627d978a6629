/* How a list of events will be counted for a target: from which source, in which groups, or why not at all. A
 * plan holds no counters, and any number of sets may be opened from it. */
#ifndef HWT_PLAN_PLAN_H
#define HWT_PLAN_PLAN_H

#include "base/names.h"
#include "plan/diagnosis.h"
#include "plan/target.h"
#include "read/value.h"

/* An event's slot is its index in the list. A helper such as a dummy leader has none. */
#define NO_SLOT UINT32_MAX

/* The most members of one group. It bounds a read's stack buffer, and lets one page hold a record from each.
 */
enum { GROUP_LIMIT = 200 };

struct outcome {
    struct scaling scaling;
    enum mode mode;
    enum source source;
    struct diagnosis diagnosis; /* why it is unavailable; or only a reason, for when it is partial */
};

struct member {
    uint32_t slot;
    bool shares_time; /* another core type's part of this event already gives the enabled time */
    bool needs_slots;
    struct perf_event_attr attr;
};

struct members {
    struct member *items;
    size_t count;
};

/* Groups are kept in this order, which is the order in which an interval's opening reads them. */
enum group_kind { GROUP_SOFTWARE, GROUP_OTHER, GROUP_CORE };

struct planned_group {
    enum group_kind kind;
    struct members members;
    struct numbers cpus; /* where its PMU exists; none means everywhere */
    bool whole_machine;
};

/* A slot that is filled from a source other than a counter of its own. */
struct slot_item {
    uint32_t slot;
    unsigned item;
};

struct slot_items {
    struct slot_item *items;
    size_t count;
};

enum access { ACCESS_NONE, ACCESS_USER, ACCESS_ALL };

struct plan {
    struct event_list events; /* its pool holds the plan too */
    struct target target;
    enum access access;
    int refusal;                     /* the errno that limited the access */
    struct diagnosis forced_refusal; /* stands in for the kernel's */
    bool fast_reads;                 /* the target and the environment allow them */
    bool registers_readable;
    bool inherits_groups; /* nobody but the caller could start a thread or child while a group is being built
                           */
    struct outcome *outcomes;
    struct planned_group *groups;
    size_t group_count;
    struct slot_items from_switch_log; /* items are PERF_COUNT_SW_CONTEXT_SWITCHES and _CPU_MIGRATIONS */
    struct slot_items from_rusage;     /* items are usage_items */
};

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

/* With `without_perf`, plans as if perf_event_open were refused for that cause. */
int hwt_plan(const char *events, const hwtally_options *options, enum cause without_perf, struct plan **plan,
             hwtally_error *error);
/* The same for the calling thread, from a list that has been parsed already and that outlives the plan. */
int hwt_plan_parsed(const struct event_list *events, enum cause without_perf, struct plan **plan,
                    hwtally_error *error);
void hwt_plan_free(struct plan *plan);

/* True unless the plan's hardware events will have to take turns. */
bool hwt_plan_fits_at_once(const struct plan *plan);

/* The rest serves the planner's own files and the opening of a set. */
void hwt_outcome_refuse(struct outcome *outcome, struct diagnosis diagnosis);
void hwt_outcome_use_rusage(struct outcome *outcome);
struct diagnosis hwt_plan_diagnose(const struct plan *plan, struct pool *pool, int error,
                                   enum paranoid_level needed);
void hwt_add_member(struct pool *pool, struct members *members, const struct member *member);
void hwt_add_slot_item(struct pool *pool, struct slot_items *taps, uint32_t slot, unsigned item);
struct planned_group *hwt_plan_add_group(struct plan *plan, enum group_kind kind, const struct pmu *pmu);
/* Lowers what the attr asks for to what this user may see, and records the mode. False if that cannot be
 * done. */
bool hwt_plan_fit_access(struct plan *plan, uint32_t slot, struct perf_event_attr *attr);
struct perf_event_attr hwt_dummy_attr(void);

bool hwt_is_core_event(struct plan *plan, const struct event *event);
int hwt_plan_hardware(struct plan *plan);

#endif
