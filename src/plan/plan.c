/* Finds out what this user may count, and settles each event that is not on a CPU's own PMU. */
#include "plan/plan.h"

#include "event/modifiers.h"
#include "event/pmu.h"
#include "plan/descriptors.h"
#include "read/tripwire.h"
#include "sys/process.h"
#include "sys/seccomp.h"
#include "sys/usage.h"

struct perf_event_attr hwt_dummy_attr(void)
{
    return (struct perf_event_attr){
        .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY, .exclude_kernel = 1, .exclude_hv = 1};
}

void hwt_outcome_refuse(struct outcome *outcome, struct diagnosis diagnosis)
{
    outcome->scaling.flags |= SCALING_UNAVAILABLE;
    outcome->diagnosis = diagnosis;
}

void hwt_outcome_use_rusage(struct outcome *outcome)
{
    outcome->source = SOURCE_RUSAGE;
    outcome->mode = MODE_ALL;
    outcome->scaling = (struct scaling){.scale = 1, .shortfall = SHORTFALL_MISSED};
    outcome->diagnosis.reason =
        "getrusage sees neither children that have not been waited for, nor other threads "
        "that have exited";
}

void hwt_add_member(struct pool *pool, struct members *members, const struct member *member)
{
    struct member *added = POOL_APPEND(pool, members->items, members->count);
    if (added)
        *added = *member;
}

void hwt_add_slot_item(struct pool *pool, struct slot_items *taps, uint32_t slot, unsigned item)
{
    struct slot_item *tap = POOL_APPEND(pool, taps->items, taps->count);
    if (tap)
        *tap = (struct slot_item){slot, item};
}

struct planned_group *hwt_plan_add_group(struct plan *plan, enum group_kind kind, const struct pmu *pmu)
{
    struct planned_group *group = POOL_APPEND(&plan->events.pool, plan->groups, plan->group_count);
    if (!group)
        return NULL;
    group->kind = kind;
    group->whole_machine = pmu && pmu->whole_machine;
    if (pmu && pmu->cpus)
        hwt_parse_ranges(&plan->events.pool, pmu->cpus, CPU_LIMIT, &group->cpus);
    return group;
}

struct diagnosis hwt_plan_diagnose(const struct plan *plan, struct pool *pool, int error,
                                   enum paranoid_level needed)
{
    if (plan->forced_refusal.cause)
        return plan->forced_refusal;
    if (plan->target.is_cgroup && plan->access == ACCESS_NONE && error == ENOENT)
        return hwt_diagnosis(CAUSE_NO_CGROUP_CONTROLLER);
    /* gVisor's answer to everything. */
    if (plan->access == ACCESS_NONE && error == ENODEV && plan->target.kind != TARGET_CPUS)
        return hwt_diagnosis(CAUSE_NO_PERF);
    return hwt_diagnose_refusal(pool, error, plan->target.kind == TARGET_CPUS ? LEVEL_FOR_CPUS : needed,
                                plan->target.pid != 0);
}

static void refuse_for_access(struct plan *plan, uint32_t slot, enum paranoid_level needed)
{
    hwt_outcome_refuse(&plan->outcomes[slot],
                       hwt_plan_diagnose(plan, &plan->events.pool, plan->refusal, needed));
}

static int try_dummy(const struct places *places, bool with_kernel)
{
    struct perf_event_attr attr = hwt_dummy_attr();
    attr.disabled = 1;
    attr.exclude_kernel = !with_kernel;
    int result = -ESRCH;
    for (size_t i = 0; i < places->count && result == -ESRCH; i++)
        result = hwt_sys_perf_open(&attr, places->items[i], -1);
    if (result >= 0)
        hwt_sys_close(result);
    return result < 0 ? result : 0;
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

bool hwt_plan_fit_access(struct plan *plan, uint32_t slot, struct perf_event_attr *attr)
{
    bool asked_for_kernel = plan->events.events[slot].modifiers & MODIFIER_KERNEL;
    if (plan->access == ACCESS_NONE || (plan->access == ACCESS_USER && asked_for_kernel)) {
        refuse_for_access(plan, slot, asked_for_kernel ? LEVEL_FOR_KERNEL : LEVEL_FOR_USER);
        return false;
    }
    if (plan->access == ACCESS_USER)
        attr->exclude_kernel = attr->exclude_hv = 1;
    if (attr->exclude_kernel != attr->exclude_user)
        plan->outcomes[slot].mode = attr->exclude_kernel ? MODE_USER : MODE_KERNEL;
    return true;
}

/* Without the kernel these read 0, whatever happens. System call tracepoints carry the user's registers. */
static bool happens_only_in_kernel(const struct event *event, const struct perf_event_attr *attr)
{
    if (attr->type == PERF_TYPE_TRACEPOINT)
        return !hwt_after(event->name, "syscalls:");
    return hwt_is_switch_or_migration(attr) ||
           (attr->type == PERF_TYPE_SOFTWARE && attr->config > PERF_COUNT_SW_DUMMY);
}

static bool has_rusage(const struct target *target)
{
    return hwt_target_includes_caller(target) || target->kind == TARGET_LAUNCHED;
}

static void take_from_rusage(struct plan *plan, uint32_t slot, unsigned item)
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

/* Gives a forbidden event another source, if there is a true one. */
static bool stand_in(struct plan *plan, uint32_t slot, const struct perf_event_attr *attr)
{
    static const enum usage_item items[] = {[PERF_COUNT_SW_CPU_CLOCK] = USAGE_CPU_NS,
                                            [PERF_COUNT_SW_TASK_CLOCK] = USAGE_CPU_NS,
                                            [PERF_COUNT_SW_PAGE_FAULTS] = USAGE_FAULTS,
                                            [PERF_COUNT_SW_CONTEXT_SWITCHES] = USAGE_SWITCHES,
                                            [PERF_COUNT_SW_CPU_MIGRATIONS] = USAGE_ITEMS,
                                            [PERF_COUNT_SW_PAGE_FAULTS_MIN] = USAGE_MINOR_FAULTS,
                                            [PERF_COUNT_SW_PAGE_FAULTS_MAJ] = USAGE_MAJOR_FAULTS};
    if (plan->access == ACCESS_USER && hwt_is_switch_or_migration(attr) &&
        hwt_target_is_caller_alone(&plan->target)) {
        struct outcome *outcome = &plan->outcomes[slot];
        outcome->scaling.shortfall = SHORTFALL_MISSED;
        outcome->diagnosis.reason = "an ordinary user sees only the last 128 switches before each read";
        hwt_add_slot_item(&plan->events.pool, &plan->from_switch_log, slot, (unsigned)attr->config);
        return true;
    }
    if (attr->type != PERF_TYPE_SOFTWARE || attr->config >= LENGTH(items) ||
        items[attr->config] == USAGE_ITEMS || !has_rusage(&plan->target))
        return false;
    /* getrusage cannot tell a fault in user mode from one in the kernel. */
    if (attr->exclude_kernel != attr->exclude_user && !hwt_is_clock(attr) &&
        !hwt_is_switch_or_migration(attr))
        return false;
    take_from_rusage(plan, slot, items[attr->config]);
    return true;
}

/* One read() serves a group. But a child that is born while an inherited group is being built keeps an
 * incomplete copy, so where that can happen the events are left apart. */
static void join_software_group(struct plan *plan, const struct member *member)
{
    struct planned_group *group = NULL;
    bool may_join = !plan->target.follows_threads || plan->inherits_groups;
    for (size_t i = 0; i < plan->group_count && may_join; i++)
        if (plan->groups[i].kind == GROUP_SOFTWARE && plan->groups[i].members.count < GROUP_LIMIT - 1)
            group = &plan->groups[i];
    if (!group)
        group = hwt_plan_add_group(plan, GROUP_SOFTWARE, NULL);
    if (!group)
        return;
    struct members *members = &group->members;
    hwt_add_member(&plan->events.pool, members, member);
    /* A leader that can hold the tripwire's page saves opening a dummy one. */
    if (members->count && hwt_page_shows_switches(&member->attr) && !plan->events.pool.failed) {
        members->items[members->count - 1] = members->items[0];
        members->items[0] = *member;
    }
}

static void plan_software(struct plan *plan, struct member *member)
{
    struct perf_event_attr *attr = &member->attr;
    struct outcome *outcome = &plan->outcomes[member->slot];
    bool kernel_only = happens_only_in_kernel(&plan->events.events[member->slot], attr);
    if (kernel_only && attr->exclude_kernel) {
        hwt_outcome_refuse(outcome, hwt_diagnosis(CAUSE_KERNEL_ONLY));
        return;
    }
    if (plan->access == ACCESS_NONE || (plan->access == ACCESS_USER && kernel_only)) {
        if (!stand_in(plan, member->slot, attr))
            refuse_for_access(plan, member->slot,
                              kernel_only || attr->exclude_user ? LEVEL_FOR_KERNEL : LEVEL_FOR_USER);
        return;
    }
    if (!hwt_plan_fit_access(plan, member->slot, attr))
        return;
    /* These count user and kernel together, whatever their bits say. */
    if (hwt_is_clock(attr) || kernel_only || attr->type == PERF_TYPE_TRACEPOINT)
        outcome->mode = MODE_ALL;
    /* They are never multiplexed, so there is nothing to pin, and only a leader may have these bits. */
    attr->pinned = attr->exclusive = 0;
    join_software_group(plan, member);
}

static void plan_other(struct plan *plan, struct member *member, const struct pmu *pmu)
{
    /* Such PMUs cannot leave the kernel out, so there is no lesser mode to fall back to. */
    bool has_no_filters = member->attr.type != PERF_TYPE_BREAKPOINT;
    if (has_no_filters && plan->access != ACCESS_ALL) {
        refuse_for_access(plan, member->slot, pmu && pmu->whole_machine ? LEVEL_FOR_CPUS : LEVEL_FOR_KERNEL);
        return;
    }
    if (!hwt_plan_fit_access(plan, member->slot, &member->attr))
        return;
    struct planned_group *group = hwt_plan_add_group(plan, GROUP_OTHER, pmu);
    if (group)
        hwt_add_member(&plan->events.pool, &group->members, member);
}

static void plan_obstructed(struct plan *plan, uint32_t slot)
{
    const struct event *event = &plan->events.events[slot];
    bool about_tracefs = event->obstacle <= OBSTACLE_TRACEFS_UNREADABLE;
    if (about_tracefs && plan->access == ACCESS_NONE && plan->refusal != EACCES)
        refuse_for_access(plan, slot, LEVEL_FOR_KERNEL);
    else
        hwt_outcome_refuse(&plan->outcomes[slot],
                           hwt_diagnose_obstacle(&plan->events, event->obstacle, plan->access != ACCESS_ALL));
}

static void plan_event(struct plan *plan, uint32_t slot)
{
    const struct event *event = &plan->events.events[slot];
    if (event->obstacle) {
        plan_obstructed(plan, slot);
        return;
    }
    if (event->kind == KIND_TOOL) {
        unsigned item = (unsigned)event->parts[0].config[0];
        if (item == USAGE_WALL_NS || has_rusage(&plan->target))
            take_from_rusage(plan, slot, item);
        else
            hwt_outcome_refuse(&plan->outcomes[slot], hwt_diagnosis(CAUSE_NO_RUSAGE));
        return;
    }
    for (const struct encoding *part = event->parts; part != END_OF(event->parts, event->part_count);
         part++) {
        struct member member = {.slot = slot};
        hwt_event_attr(event, part, &member.attr);
        if (part->type == PERF_TYPE_SOFTWARE || part->type == PERF_TYPE_TRACEPOINT)
            plan_software(plan, &member);
        else
            plan_other(plan, &member, part->pmu ? part->pmu : hwt_pmu_of_type(&plan->events, part->type));
    }
}

static bool fast_reads_allowed(const struct target *target)
{
    const char *setting = hwt_sys_environment("HWTALLY_FAST_READ");
    return hwt_target_is_caller_alone(target) && !(setting && strcmp(setting, "0") == 0);
}

static int plan_events(struct plan *plan, hwtally_error *error)
{
    struct event_list *list = &plan->events;
    plan->fast_reads = fast_reads_allowed(&plan->target);
    plan->outcomes = POOL_ARRAY(&list->pool, struct outcome, list->count);
    if (!plan->outcomes)
        return OUT_OF_MEMORY(error);
    for (uint32_t slot = 0; slot < list->count; slot++) {
        struct scaling *scaling = &plan->outcomes[slot].scaling;
        scaling->scale = list->events[slot].scale;
        scaling->flags = (scaling->scale != 1 ? SCALING_UNIT : 0) |
                         (hwt_target_includes_caller(&plan->target) ? 0 : SCALING_IDLE_IS_UNCOUNTED);
        if (!hwt_is_core_event(plan, &list->events[slot]))
            plan_event(plan, slot);
    }
    int result = hwt_plan_hardware(plan);
    if (result < 0)
        return hwt_explain_shortage(result, list->count, error);
    return list->pool.failed ? OUT_OF_MEMORY(error) : 0;
}

/* `text` is used if `parsed` is NULL. */
static int make_plan(const char *text, const struct event_list *parsed, const hwtally_options *options,
                     enum cause without_perf, struct plan **plan, hwtally_error *error)
{
    struct pool pool = {0};
    struct plan *made = POOL_ARRAY(&pool, struct plan, 1);
    if (!made)
        return OUT_OF_MEMORY(error);
    if (parsed)
        made->events = *parsed;
    made->events.pool = pool;
    if (without_perf == CAUSE_NONE && hwt_sys_perf_is_lethal())
        without_perf = CAUSE_LETHAL_SECCOMP;
    made->forced_refusal = hwt_diagnosis(without_perf);
    int result = hwt_target_from_options(&made->events.pool, options, &made->target, error);
    if (result == 0 && !parsed)
        result = hwt_parse_events(&made->events, text, error);
    if (result == 0 && without_perf == CAUSE_NONE)
        result = probe_access(made, error);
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
    return make_plan(events, NULL, options, without_perf, plan, error);
}

int hwt_plan_parsed(const struct event_list *events, enum cause without_perf, struct plan **plan,
                    hwtally_error *error)
{
    return make_plan(NULL, events, &(hwtally_options){0}, without_perf, plan, error);
}

void hwt_plan_free(struct plan *plan)
{
    if (!plan)
        return;
    hwt_target_release(&plan->target);
    hwt_pool_free(&plan->events.pool);
}
