/* Each such event goes to a group of software counters, to the switch log, or to getrusage. */
#include "plan/software.h"

#include "sys/usage.h"

/* With the kernel left out, these read 0 whatever happens. The tracepoints of system calls are an exception,
 * since they carry the user's registers. */
static bool happens_only_in_kernel(const struct event *event, const struct perf_event_attr *attr)
{
    if (attr->type == PERF_TYPE_TRACEPOINT)
        return !hwt_after(event->name, "syscalls:");
    return hwt_is_switch_or_migration(attr) ||
           (attr->type == PERF_TYPE_SOFTWARE && attr->config > PERF_COUNT_SW_DUMMY);
}

static bool rusage_covers(const struct target *target)
{
    return hwt_target_includes_caller(target) || target->kind == TARGET_LAUNCHED;
}

static void take_from_rusage(struct plan *plan, uint32_t slot, enum usage_item item)
{
    struct outcome *outcome = &plan->outcomes[slot];
    bool is_faults = item >= USAGE_FAULTS && item <= USAGE_MAJOR_FAULTS;
    if (is_faults && !hwt_sys_usage_has_faults()) {
        hwt_outcome_refuse(outcome, hwt_diagnosis(CAUSE_NO_FAULTS));
        return;
    }

    hwt_outcome_use_rusage(outcome);
    hwt_add_slot_item(&plan->events.pool, &plan->from_rusage, slot, item);

    if (item == USAGE_SWITCHES && !hwt_sys_usage_has_faults()) {
        outcome->scaling.flags |= SCALING_INCOMPLETE;
        outcome->diagnosis.reason = "this sandbox's getrusage counts only voluntary switches, as in gVisor";
    }
}

/* False if getrusage has no figure that means the same as the event. */
static bool find_usage_item(const struct perf_event_attr *attr, enum usage_item *item)
{
    static const struct {
        uint64_t config;
        enum usage_item item;
    } equivalents[] = {
        {PERF_COUNT_SW_CPU_CLOCK, USAGE_CPU_NS},
        {PERF_COUNT_SW_TASK_CLOCK, USAGE_CPU_NS},
        {PERF_COUNT_SW_PAGE_FAULTS, USAGE_FAULTS},
        {PERF_COUNT_SW_CONTEXT_SWITCHES, USAGE_SWITCHES},
        {PERF_COUNT_SW_PAGE_FAULTS_MIN, USAGE_MINOR_FAULTS},
        {PERF_COUNT_SW_PAGE_FAULTS_MAJ, USAGE_MAJOR_FAULTS},
    };

    /* getrusage cannot tell a fault in user mode from one in the kernel. */
    bool wants_one_mode = attr->exclude_kernel != attr->exclude_user;
    if (wants_one_mode && !hwt_is_clock(attr) && !hwt_is_switch_or_migration(attr))
        return false;

    for (size_t i = 0; i < LENGTH(equivalents); i++) {
        if (hwt_is_software(attr, equivalents[i].config)) {
            *item = equivalents[i].item;
            return true;
        }
    }
    return false;
}

/* Gives a forbidden event another source. False if none would give a true count. */
static bool find_stand_in(struct plan *plan, uint32_t slot, const struct perf_event_attr *attr)
{
    bool may_log_switches = plan->access == ACCESS_USER && hwt_target_is_caller_alone(&plan->target);
    if (may_log_switches && hwt_is_switch_or_migration(attr)) {
        struct outcome *outcome = &plan->outcomes[slot];
        outcome->scaling.shortfall = SHORTFALL_MISSED;
        outcome->diagnosis.reason = "an ordinary user sees only the last 128 switches before each read";
        hwt_add_slot_item(&plan->events.pool, &plan->from_switch_log, slot, (unsigned)attr->config);
        return true;
    }

    enum usage_item item = USAGE_CPU_NS;
    if (!rusage_covers(&plan->target) || !find_usage_item(attr, &item))
        return false;
    take_from_rusage(plan, slot, item);
    return true;
}

/* One read() serves a whole group. But a child that is born while an inherited group is being built keeps an
 * incomplete copy of it, so where that can happen each event gets a group of its own. */
static struct planned_group *group_with_room(struct plan *plan)
{
    bool may_share = !plan->target.follows_threads || plan->inherits_groups;

    struct planned_group *found = nullptr;
    for (size_t i = 0; i < plan->group_count && may_share; i++)
        if (plan->groups[i].kind == GROUP_SOFTWARE && plan->groups[i].members.count < GROUP_LIMIT - 1)
            found = &plan->groups[i];

    if (found)
        return found;
    return hwt_plan_add_group(plan, GROUP_SOFTWARE, nullptr);
}

static void join_software_group(struct plan *plan, const struct member *member)
{
    struct planned_group *group = group_with_room(plan);
    if (!group)
        return;

    struct members *members = &group->members;
    hwt_add_member(&plan->events.pool, members, member);

    /* If this event can lead a tripwire, it becomes the leader, which saves opening a dummy one. */
    if (members->count && hwt_page_shows_switches(&member->attr) && !plan->events.pool.failed) {
        members->items[members->count - 1] = members->items[0];
        members->items[0] = *member;
    }
}

void hwt_plan_software(struct plan *plan, struct member *member)
{
    struct perf_event_attr *attr = &member->attr;
    struct outcome *outcome = &plan->outcomes[member->slot];
    bool kernel_only = happens_only_in_kernel(&plan->events.events[member->slot], attr);
    if (kernel_only && attr->exclude_kernel) {
        hwt_outcome_refuse(outcome, hwt_diagnosis(CAUSE_KERNEL_ONLY));
        return;
    }

    bool forbidden = plan->access == ACCESS_NONE || (plan->access == ACCESS_USER && kernel_only);
    if (forbidden) {
        bool needs_kernel = kernel_only || attr->exclude_user;
        if (!find_stand_in(plan, member->slot, attr))
            hwt_plan_refuse_for_access(plan, member->slot, needs_kernel ? LEVEL_FOR_KERNEL : LEVEL_FOR_USER);
        return;
    }
    if (!hwt_plan_fit_access(plan, member->slot, attr))
        return;

    /* These count user and kernel mode together, whatever their exclude bits say. */
    if (hwt_is_clock(attr) || kernel_only || attr->type == PERF_TYPE_TRACEPOINT)
        outcome->mode = MODE_ALL;

    /* Software events are never multiplexed, so there is nothing to pin; and only a leader may be pinned. */
    attr->pinned = 0;
    attr->exclusive = 0;
    join_software_group(plan, member);
}

void hwt_plan_tool_event(struct plan *plan, uint32_t slot)
{
    enum usage_item item = (enum usage_item)plan->events.events[slot].parts[0].config[0];
    if (item == USAGE_PEAK_BYTES)
        hwt_outcome_refuse(&plan->outcomes[slot], hwt_diagnosis(CAUSE_NO_PEAK));
    else if (item == USAGE_WALL_NS || rusage_covers(&plan->target))
        take_from_rusage(plan, slot, item);
    else
        hwt_outcome_refuse(&plan->outcomes[slot], hwt_diagnosis(CAUSE_NO_RUSAGE));
}
