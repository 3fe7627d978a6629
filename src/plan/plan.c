/* Making a plan: finds out what this user may count, and hands each event to the planner for its kind. */
#include "plan/plan.h"

#include "event/pmu.h"
#include "plan/descriptors.h"
#include "plan/hardware.h"
#include "plan/simulated.h"
#include "plan/software.h"
#include "plan/trial.h"
#include "sys/process.h"
#include "sys/seccomp.h"
#include "sys/simulator.h"

/* Opens a dummy event at the first of the places that still exists, and closes it again. */
static int try_dummy(const struct places *places, bool with_kernel)
{
    struct perf_event_attr attr = hwt_dummy_attr();
    attr.disabled = 1;
    attr.exclude_kernel = !with_kernel;

    int descriptor = -ESRCH;
    for (size_t i = 0; i < places->count && descriptor == -ESRCH; i++)
        descriptor = hwt_sys_perf_open(&attr, places->items[i], -1);
    if (descriptor < 0)
        return descriptor;

    hwt_sys_close(descriptor);
    return 0;
}

/* The paranoid level means different things to different distributions, so ask the kernel itself. */
static int probe_access(struct plan *plan, hwtally_error *error)
{
    struct places places;
    int result = hwt_target_places(&plan->events.pool, &plan->target, &places, error);
    if (result < 0)
        return result;
    plan->inherits_groups =
        hwt_target_includes_caller(&plan->target) && places.count == 1 && !places.incomplete;

    plan->access = ACCESS_ALL;
    result = try_dummy(&places, true);
    if (result == -EACCES || result == -EPERM) {
        plan->access = ACCESS_USER;
        plan->refusal = -result;
        result = try_dummy(&places, false);
    }

    if (result == -ESRCH)
        return hwt_target_gone(&plan->target, error);
    if (hwt_is_shortage(result))
        return hwt_explain_shortage(result, plan->events.count, error);
    if (result < 0) {
        plan->access = ACCESS_NONE;
        plan->refusal = -result;
    }
    return 0;
}

/* For a breakpoint, or an event of a PMU outside the cores. Each gets a group of its own. */
static void plan_other(struct plan *plan, struct member *member, const struct pmu *pmu)
{
    /* Such PMUs cannot leave the kernel out, so there is no lesser mode to fall back to. */
    bool can_exclude_kernel = member->attr.type == PERF_TYPE_BREAKPOINT;
    if (!can_exclude_kernel && plan->access != ACCESS_ALL) {
        bool whole_machine = pmu && pmu->whole_machine;
        hwt_plan_refuse_for_access(plan, member->slot, whole_machine ? LEVEL_FOR_CPUS : LEVEL_FOR_KERNEL);
        return;
    }
    if (!hwt_plan_fit_access(plan, member->slot, &member->attr))
        return;

    struct planned_group *group = hwt_plan_add_group(plan, GROUP_OTHER, pmu);
    if (group)
        hwt_add_member(&plan->events.pool, &group->members, member);
}

/* For a name that the parser could not encode on this machine. */
static void refuse_obstructed(struct plan *plan, uint32_t slot)
{
    enum obstacle obstacle = plan->events.events[slot].obstacle;

    /* Mending tracefs would not help where perf_event_open itself is missing or filtered. */
    bool about_tracefs = obstacle <= OBSTACLE_TRACEFS_UNREADABLE;
    if (about_tracefs && plan->access == ACCESS_NONE && plan->refusal != EACCES) {
        hwt_plan_refuse_for_access(plan, slot, LEVEL_FOR_KERNEL);
        return;
    }

    bool kernel_hidden = plan->access != ACCESS_ALL;
    hwt_outcome_refuse(&plan->outcomes[slot], hwt_diagnose_obstacle(&plan->events, obstacle, kernel_hidden));
}

/* For any event that is not on a core's own PMU. */
static void plan_event(struct plan *plan, uint32_t slot)
{
    const struct event *event = &plan->events.events[slot];
    if (event->obstacle) {
        refuse_obstructed(plan, slot);
        return;
    }
    if (event->kind == KIND_TOOL) {
        hwt_plan_tool_event(plan, slot);
        return;
    }

    for (size_t i = 0; i < event->part_count; i++) {
        const struct encoding *part = &event->parts[i];
        struct member member = {.slot = slot};
        hwt_event_attr(event, part, &member.attr);

        if (part->type == PERF_TYPE_SOFTWARE || part->type == PERF_TYPE_TRACEPOINT)
            hwt_plan_software(plan, &member);
        else if (part->pmu)
            plan_other(plan, &member, part->pmu);
        else
            plan_other(plan, &member, hwt_pmu_of_type(&plan->events, part->type));
    }
}

static bool fast_reads_allowed(const struct target *target)
{
    const char *setting = hwt_sys_environment("HWTALLY_FAST_READ");
    bool switched_off = setting && strcmp(setting, "0") == 0;
    return hwt_target_is_caller_alone(target) && !switched_off;
}

static struct scaling scaling_for(const struct event *event, const struct target *target)
{
    struct scaling scaling = {.scale = event->scale};
    if (event->scale != 1)
        scaling.flags |= SCALING_UNIT;
    if (!hwt_target_includes_caller(target))
        scaling.flags |= SCALING_IDLE_IS_UNCOUNTED;
    return scaling;
}

static int plan_with_kernel(struct plan *plan, hwtally_error *error)
{
    struct event_list *list = &plan->events;
    plan->fast_reads = fast_reads_allowed(&plan->target);
    if (plan->without_perf == CAUSE_NONE && hwt_sys_perf_is_lethal())
        plan->without_perf = CAUSE_LETHAL_SECCOMP;

    int result = plan->without_perf == CAUSE_NONE ? probe_access(plan, error) : 0;
    if (result < 0)
        return result;

    for (uint32_t slot = 0; slot < list->count; slot++) {
        plan->outcomes[slot].scaling = scaling_for(&list->events[slot], &plan->target);
        if (!hwt_is_core_event(list, &list->events[slot]))
            plan_event(plan, slot);
    }

    result = hwt_plan_hardware(plan);
    if (result < 0)
        return hwt_explain_shortage(result, list->count, error);
    return 0;
}

static int plan_events(struct plan *plan, hwtally_error *error)
{
    struct event_list *list = &plan->events;
    plan->outcomes = POOL_ARRAY(&list->pool, struct outcome, list->count);
    if (!plan->outcomes)
        return OUT_OF_MEMORY(error);

    int result = 0;
    plan->simulated_costs = hwt_sys_simulated_costs();
    if (plan->simulated_costs)
        hwt_plan_simulated(plan);
    else
        result = plan_with_kernel(plan, error);

    if (result == 0 && list->pool.failed)
        return OUT_OF_MEMORY(error);
    return result;
}

/* `text` is used if `parsed` is nullptr. */
static int make_plan(const char *text, const struct event_list *parsed, const hwtally_options *options,
                     enum cause without_perf, struct plan **plan, hwtally_error *error)
{
    struct pool pool = {};
    struct plan *made = POOL_ARRAY(&pool, struct plan, 1);
    if (!made)
        return OUT_OF_MEMORY(error);
    if (parsed)
        made->events = *parsed;
    made->events.pool = pool;
    made->without_perf = without_perf;

    int result = hwt_target_from_options(&made->events.pool, options, &made->target, error);
    if (result == 0 && !parsed)
        result = hwt_parse_events(&made->events, text, error);
    if (result == 0)
        result = plan_events(made, error);

    if (result < 0)
        hwt_plan_free(made);
    else
        *plan = made;
    return result;
}

int hwt_plan(const char *events, const hwtally_options *options, enum cause without_perf, struct plan **plan,
             hwtally_error *error)
{
    return make_plan(events, nullptr, options, without_perf, plan, error);
}

int hwt_plan_parsed(const struct event_list *events, enum cause without_perf, struct plan **plan,
                    hwtally_error *error)
{
    return make_plan(nullptr, events, &(hwtally_options){}, without_perf, plan, error);
}

void hwt_plan_free(struct plan *plan)
{
    if (!plan)
        return;
    hwt_target_release(&plan->target);
    hwt_pool_free(&plan->events.pool);
}

void hwt_plan_allow_peak(struct plan *plan)
{
    for (size_t slot = 0; slot < plan->events.count; slot++)
        if (plan->events.events[slot].kind == KIND_TOOL &&
            (plan->events.events[slot].quantity.traits & TRAIT_TAKES_MAXIMUM))
            plan->outcomes[slot] = (struct outcome){.scaling.scale = 1, .source = SOURCE_RUSAGE};
}

/* The groups may be apart only because other sets were running, so they are tried as one, ahead of those. */
static bool core_type_fits_at_once(const struct plan *plan, unsigned core_type)
{
    struct pool pool = {};
    struct members all = {};
    size_t group_count = 0;
    for (const struct planned_group *group = plan->groups; group < END_OF(plan->groups, plan->group_count);
         group++) {
        if (group->kind != GROUP_CORE || group->core_type != core_type)
            continue;

        group_count++;
        for (size_t i = 0; i < group->members.count; i++)
            hwt_add_member(&pool, &all, &group->members.items[i]);
    }

    bool fits = group_count <= 1 || hwt_trial(all.items, all.count, TRIAL_PINNED).fits;
    hwt_pool_free(&pool);
    return fits;
}

bool hwt_plan_fits_at_once(const struct plan *plan)
{
    for (unsigned core_type = 0; core_type < CORE_TYPE_LIMIT; core_type++)
        if (!core_type_fits_at_once(plan, core_type))
            return false;
    return true;
}
