/* What a plan holds, and the steps that every part of the planner takes to fill one in. */
#ifndef HWT_PLAN_CONTENTS_H
#define HWT_PLAN_CONTENTS_H

#include "plan/attr.h"
#include "plan/outcome.h"
#include "plan/target.h"

/* An event's slot is its index in the list. A helper, such as a dummy leader, has none. */
constexpr uint32_t NO_SLOT = UINT32_MAX;

/* The most members of one group. It bounds the buffer that a read() has on the stack. */
enum { GROUP_LIMIT = 200 };

/* The encoding of Intel's `slots` event. */
enum { SLOTS_CONFIG = 0x400 };

enum { CORE_TYPE_LIMIT = 8, NO_CORE_TYPE = CORE_TYPE_LIMIT };

/* One counter to be opened. On a hybrid CPU, an event has one for each core type. */
struct member {
    uint32_t slot;
    uint8_t core_types;      /* on a hybrid CPU, a bit for each type that counts the event */
    bool on_core_types_time; /* it names one core type, and is scaled to the time that was spent there */
    bool misses_other_types; /* it stands for every core type, but some do not count it */
    bool needs_slots;        /* a topdown metric, which counts only under the leader `slots` */
    struct perf_event_attr attr;
};

struct members {
    struct member *items;
    size_t count;
};

/* A set keeps its groups in this order, and reads them in this order when an interval opens. */
enum group_kind {
    GROUP_SOFTWARE,
    GROUP_OTHER,
    /* Tells how long the task was on one core type of a hybrid CPU. It is a pinned dummy event with a
     * hardware member that stays off. The member confines it to that type, and since it takes no counter it
     * is never multiplexed. So its running time is the time on that type. */
    GROUP_CORE_TYPE_CLOCK,
    GROUP_CORE
};

struct planned_group {
    enum group_kind kind;
    struct members members;
    struct numbers cpus; /* where its PMU exists; none means everywhere */
    bool whole_machine;
    uint8_t core_type; /* its index, on a hybrid CPU */
};

/* A slot that has no counter of its own, and which of another source's figures fills it. */
struct slot_item {
    uint32_t slot;
    unsigned item;
};

struct slot_items {
    struct slot_item *items;
    size_t count;
};

/* What perf_event_open lets this user count on the target. */
enum access { ACCESS_NONE, ACCESS_USER, ACCESS_ALL };

struct plan {
    struct event_list events; /* its pool holds the plan too */
    struct target target;

    enum access access;
    int refusal;              /* the errno that limited the access */
    enum cause without_perf;  /* why perf_event_open was not even tried, or CAUSE_NONE */
    unsigned simulated_costs; /* those that the simulated PMU counts, if the program runs under it */
    bool fast_reads;          /* the target and the environment allow them */
    bool registers_readable;
    bool inherits_groups; /* only the caller could start a thread or child while a group is being built */

    /* Set if the target is tasks, and the CPU has more than one core type for them to run on. */
    bool spans_core_types;
    struct numbers core_type_cpus[CORE_TYPE_LIMIT];

    struct outcome *outcomes; /* one for each slot */
    struct planned_group *groups;
    size_t group_count;
    struct slot_items from_switch_log; /* items are PERF_COUNT_SW_CONTEXT_SWITCHES and _CPU_MIGRATIONS */
    struct slot_items from_rusage;     /* items are usage_items */
    struct slot_items from_simulator;  /* items are sets of costs */
};

/* A helper that counts `slots` in the same modes as a topdown metric, and so can lead it. */
static inline struct member hwt_slots_leader_for(const struct member *metric)
{
    struct member leader = *metric;
    leader.slot = NO_SLOT;
    leader.attr.config = SLOTS_CONFIG;
    return leader;
}

/* The core type of a hybrid CPU that a CPU is of, or NO_CORE_TYPE. */
unsigned hwt_core_type_of(const struct plan *plan, int cpu);

/* These three record a failure in the pool. */
void hwt_add_member(struct pool *pool, struct members *members, const struct member *member);
void hwt_add_slot_item(struct pool *pool, struct slot_items *items, uint32_t slot, unsigned item);
struct planned_group *hwt_plan_add_group(struct plan *plan, enum group_kind kind, const struct pmu *pmu);

/* Explains why perf_event_open gave `error`, a positive errno, for the plan's target. */
struct diagnosis hwt_plan_diagnose(const struct plan *plan, struct pool *pool, int error,
                                   enum paranoid_level needed);
/* Makes the event unavailable, because this user lacks the access that it needs. */
void hwt_plan_refuse_for_access(struct plan *plan, uint32_t slot, enum paranoid_level needed);
/* Lowers what the attr asks for to what this user may see, and records the mode. If that cannot be done, it
 * refuses the event and gives false. */
bool hwt_plan_fit_access(struct plan *plan, uint32_t slot, struct perf_event_attr *attr);

#endif
