/* Adding to a plan, and fitting an event to what this user may count. */
#include "plan/contents.h"

#include "event/modifiers.h"
#include "event/pmu.h"

unsigned hwt_core_type_of(const struct plan *plan, int cpu)
{
    for (unsigned core_type = 0; core_type < CORE_TYPE_LIMIT && cpu >= 0; core_type++)
        if (hwt_numbers_hold(&plan->core_type_cpus[core_type], (unsigned)cpu))
            return core_type;
    return NO_CORE_TYPE;
}

void hwt_add_member(struct pool *pool, struct members *members, const struct member *member)
{
    struct member *added = POOL_APPEND(pool, members->items, members->count);
    if (added)
        *added = *member;
}

void hwt_add_slot_item(struct pool *pool, struct slot_items *items, uint32_t slot, unsigned item)
{
    struct slot_item *added = POOL_APPEND(pool, items->items, items->count);
    if (added)
        *added = (struct slot_item){slot, item};
}

struct planned_group *hwt_plan_add_group(struct plan *plan, enum group_kind kind, const struct pmu *pmu)
{
    struct planned_group *group = POOL_APPEND(&plan->events.pool, plan->groups, plan->group_count);
    if (!group)
        return nullptr;

    group->kind = kind;
    group->whole_machine = pmu && pmu->whole_machine;
    if (pmu && pmu->cpus)
        hwt_parse_ranges(&plan->events.pool, pmu->cpus, CPU_LIMIT, &group->cpus);
    return group;
}

struct diagnosis hwt_plan_diagnose(const struct plan *plan, struct pool *pool, int error,
                                   enum paranoid_level needed)
{
    const struct target *target = &plan->target;
    if (plan->without_perf != CAUSE_NONE)
        return hwt_diagnosis(plan->without_perf);
    if (target->is_cgroup && plan->access == ACCESS_NONE && error == ENOENT)
        return hwt_diagnosis(CAUSE_NO_CGROUP_CONTROLLER);

    /* gVisor answers ENODEV to everything. */
    if (plan->access == ACCESS_NONE && error == ENODEV && target->kind != TARGET_CPUS)
        return hwt_diagnosis(CAUSE_NO_PERF);

    if (target->kind == TARGET_CPUS)
        needed = LEVEL_FOR_CPUS;
    return hwt_diagnose_refusal(pool, error, needed, target->pid != 0);
}

void hwt_plan_refuse_for_access(struct plan *plan, uint32_t slot, enum paranoid_level needed)
{
    hwt_outcome_refuse(&plan->outcomes[slot],
                       hwt_plan_diagnose(plan, &plan->events.pool, plan->refusal, needed));
}

bool hwt_plan_fit_access(struct plan *plan, uint32_t slot, struct perf_event_attr *attr)
{
    bool asked_for_kernel = plan->events.events[slot].modifiers & MODIFIER_KERNEL;
    if (plan->access == ACCESS_NONE || (plan->access == ACCESS_USER && asked_for_kernel)) {
        hwt_plan_refuse_for_access(plan, slot, asked_for_kernel ? LEVEL_FOR_KERNEL : LEVEL_FOR_USER);
        return false;
    }

    if (plan->access == ACCESS_USER) {
        attr->exclude_kernel = 1;
        attr->exclude_hv = 1;
    }
    if (attr->exclude_kernel != attr->exclude_user)
        plan->outcomes[slot].mode = attr->exclude_kernel ? MODE_USER : MODE_KERNEL;
    return true;
}
