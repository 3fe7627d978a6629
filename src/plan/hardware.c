/* Finds out, by trying them, which of a plan's events each of the CPU's core types really counts. */
#include "plan/hardware.h"

#include "event/modifiers.h"
#include "event/pmu.h"
#include "plan/arm.h"
#include "plan/descriptors.h"
#include "plan/pack.h"
#include "plan/trial.h"
#include "sys/process.h"
#include "sys/register.h"

enum { EXTENDED_TYPE_SHIFT = 32 };

/* The generic events that must count over a busy loop on any working PMU: cycles and instructions. */
enum { BASIC_EVENTS = PERF_COUNT_HW_INSTRUCTIONS + 1 };

struct core_type {
    const struct pmu *pmu; /* nullptr if sysfs shows none */
    struct arm_core arm;
    bool takes_only_raw_events; /* the kernel cannot bind a generic event to it */
    bool has_basic;
    struct perf_event_attr basic; /* an event that it is known to accept */
    bool has_tried_clock;
    bool has_clock;
    struct members members; /* the counters that it has accepted */
};

/* What has been found out about the CPU so far. */
struct survey {
    struct plan *plan;
    struct pool *pool;
    bool has_begun;
    bool has_pmu;
    bool is_hybrid;
    size_t core_count;
    struct core_type cores[CORE_TYPE_LIMIT];
    bool stayed_zero[BASIC_EVENTS];
    bool all_stayed_zero;
    int shortage; /* the negative errno, once memory or descriptors have run out */
};

static struct trial try_members(struct survey *survey, const struct member *members, size_t count,
                                unsigned flags)
{
    struct trial trial = hwt_trial(members, count, flags);
    if (hwt_is_shortage(trial.error))
        survey->shortage = trial.error;
    return trial;
}

static struct trial try_alone(struct survey *survey, const struct member *member, bool try_register)
{
    if (member->needs_slots) {
        struct member with_leader[] = {hwt_slots_leader_for(member), *member};
        return try_members(survey, with_leader, LENGTH(with_leader), TRIAL_PINNED);
    }
    return try_members(survey, member, 1, TRIAL_PINNED | (try_register ? TRIAL_REGISTER : 0));
}

static void find_core_types(struct survey *survey)
{
    struct event_list *list = &survey->plan->events;
    hwt_load_pmus(list);
    for (size_t i = 0; i < list->pmu_count && survey->core_count < CORE_TYPE_LIMIT; i++) {
        const struct pmu *pmu = &list->pmus[i];
        if (pmu->core)
            survey->cores[survey->core_count++] = (struct core_type){.pmu = pmu, .arm.pmu = pmu};
    }

    /* With no sysfs to look at and no permission to try, a PMU cannot be ruled out. */
    bool cannot_tell = list->pmu_count == 0 && survey->plan->access == ACCESS_NONE;
    survey->has_pmu = survey->core_count > 0 || cannot_tell;

    survey->is_hybrid = survey->core_count > 1;
    if (!survey->is_hybrid) {
        survey->core_count = 1;
        return;
    }

    struct plan *plan = survey->plan;
    plan->spans_core_types = plan->target.kind != TARGET_CPUS;
    for (size_t i = 0; i < survey->core_count; i++)
        hwt_parse_ranges(&list->pool, survey->cores[i].pmu->cpus, CPU_LIMIT, &plan->core_type_cpus[i]);
}

static bool registers_may_be_read(const struct survey *survey)
{
    /* Valgrind kills a program that reads a counter register. Arm does not support it across core types. */
    return survey->plan->fast_reads && !hwt_sys_under_valgrind() &&
           (!survey->is_hybrid || !SYS_REGISTER_REQUEST);
}

/* Makes a generic or raw event count on one core type only. False if that type does not have the event. */
static bool bind_to_core_type(const struct survey *survey, struct core_type *core,
                              struct perf_event_attr *attr)
{
    if (!hwt_is_generic(attr->type)) {
        if (survey->is_hybrid)
            attr->type = core->pmu->type;
        return !hwt_arm_core_lacks(survey->pool, &core->arm, attr);
    }

    if (core->takes_only_raw_events)
        return hwt_arm_make_raw(survey->pool, &core->arm, attr);
    if (survey->is_hybrid)
        attr->config |= (uint64_t)core->pmu->type << EXTENDED_TYPE_SHIFT;
    return true;
}

/* Binds the member to the core type, and changes it until the PMU accepts it. Like perf, it leaves guests out
 * unless the user chose otherwise: some PMUs insist on that, and others cannot do it. */
static struct trial try_variants(struct survey *survey, struct member *member, struct core_type *core,
                                 bool guests_chosen, bool try_register)
{
    if (!bind_to_core_type(survey, core, &member->attr))
        return (struct trial){.error = -ENOENT};
    if (!guests_chosen)
        member->attr.exclude_guest = 1;

    struct trial trial = try_alone(survey, member, try_register);
    if (guests_chosen || (trial.error != -EINVAL && trial.error != -EOPNOTSUPP))
        return trial;

    member->attr.exclude_guest = 0;
    return try_alone(survey, member, try_register);
}

static struct trial try_basic_event(struct survey *survey, struct core_type *core, uint64_t config)
{
    struct member member = {.attr = {.type = PERF_TYPE_HARDWARE, .config = config}};
    hwt_apply_modifiers(MODIFIER_USER, &member.attr);

    struct trial trial = try_variants(survey, &member, core, false, registers_may_be_read(survey));
    if (!trial.error) {
        core->has_basic = true;
        core->basic = member.attr;
    }
    return trial;
}

/* Every core counts cycles, so a kernel that refuses them is refusing the core type in the config. Linux 5.10
 * answers EINVAL and 6.1 ENOENT. 5.10 even opens cache events, but always on the first core type. */
static void check_that_generic_events_bind(struct survey *survey, struct core_type *core)
{
    if (!survey->is_hybrid || !hwt_is_arm(core->pmu))
        return;

    int error = try_basic_event(survey, core, PERF_COUNT_HW_CPU_CYCLES).error;
    core->takes_only_raw_events = error == -ENOENT || error == -EINVAL;
}

/* Some VMs have a PMU that opens and runs events, and never counts. */
static void check_that_pmu_counts(struct survey *survey)
{
    bool any_opened = false;
    bool any_counted = false;

    for (size_t i = 0; i < survey->core_count; i++) {
        check_that_generic_events_bind(survey, &survey->cores[i]);
        for (uint64_t config = 0; config < BASIC_EVENTS; config++) {
            struct trial trial = try_basic_event(survey, &survey->cores[i], config);
            if (trial.error)
                continue;

            any_opened = true;
            any_counted |= !trial.leader_stayed_zero;
            survey->stayed_zero[config] |= trial.leader_stayed_zero;
            survey->plan->registers_readable |= trial.register_readable;
        }
    }

    survey->has_pmu |= any_opened;
    survey->all_stayed_zero = any_opened && !any_counted;
}

static bool is_dead(const struct survey *survey, const struct encoding *part)
{
    bool is_basic = part->type == PERF_TYPE_HARDWARE && part->config[0] < BASIC_EVENTS;
    return survey->all_stayed_zero || (is_basic && survey->stayed_zero[part->config[0]]);
}

static bool counts_on(const struct event *event, const struct encoding *part, const struct pmu *core)
{
    if (!core)
        return true;
    if (part->pmu)
        return part->pmu == core;

    bool on_any_core = hwt_is_generic(part->type) || (part->type == PERF_TYPE_RAW && event->kind == KIND_RAW);
    return on_any_core || part->type == core->type;
}

/* The part of an event that counts on a core type, or nullptr. `core` is nullptr unless the CPU is hybrid. */
static const struct encoding *part_for(const struct event *event, const struct pmu *core)
{
    for (size_t i = 0; i < event->part_count; i++)
        if (counts_on(event, &event->parts[i], core))
            return &event->parts[i];
    return nullptr;
}

/* Intel's topdown metrics have the event code 0 and unit masks from 0x80, whatever name they are asked for
 * by. */
static bool is_topdown_metric(const struct survey *survey, const struct core_type *core,
                              const struct encoding *part)
{
    enum { FIRST_METRIC = 0x8000, METRIC_NUMBER_BITS = 0x0700 };
    if (hwt_is_generic(part->type) || !core->pmu ||
        (part->config[0] & ~(uint64_t)METRIC_NUMBER_BITS) != FIRST_METRIC)
        return false;
    return hwt_pmu_file(survey->pool, core->pmu->name, "events", "slots", "") != nullptr;
}

static struct diagnosis diagnose(struct survey *survey, const struct event *event,
                                 const struct member *member, int error)
{
    /* x86 answers EINVAL for a cache event that its table marks impossible, and for slots that a VM lacks. */
    bool plain = !(event->modifiers & ~(unsigned)MODIFIER_LEVELS) && event->kind <= KIND_CACHE;
    if (member->needs_slots)
        plain = true;
    if (error == -ENOENT || error == -ENODEV || (plain && (error == -EINVAL || error == -EOPNOTSUPP)))
        return hwt_diagnosis(CAUSE_NOT_ON_THIS_CPU);

    /* Intel's `any` bit counts the core's other thread too, which takes the right to count whole CPUs. */
    enum { ANY_THREAD = 1 << 21 };
    bool sees_sibling = !hwt_is_generic(member->attr.type) && (member->attr.config & ANY_THREAD);
    return hwt_plan_diagnose(survey->plan, survey->pool, -error,
                             sees_sibling ? LEVEL_FOR_CPUS : LEVEL_FOR_USER);
}

/* Adds the core type's clock to the plan on the first call. False if the kernel will not have it. */
static bool has_clock(struct survey *survey, size_t index)
{
    struct core_type *core = &survey->cores[index];
    if (core->has_tried_clock || !core->has_basic)
        return core->has_clock;
    core->has_tried_clock = true;

    struct member clock[] = {{.slot = NO_SLOT, .attr = hwt_dummy_attr()},
                             {.slot = NO_SLOT, .attr = core->basic}};
    clock[0].attr.pinned = 1;
    clock[1].attr.disabled = 1;

    /* On Arm, Linux 5.10 opens such a group and then fails every fork that would inherit it. */
    unsigned flags = survey->plan->target.follows_threads ? TRIAL_PINNED | TRIAL_INHERITED : TRIAL_PINNED;
    if (!try_members(survey, clock, LENGTH(clock), flags).fits)
        return false;

    struct planned_group *group = hwt_plan_add_group(survey->plan, GROUP_CORE_TYPE_CLOCK, core->pmu);
    if (!group)
        return false;
    group->core_type = (uint8_t)index;
    for (size_t i = 0; i < LENGTH(clock); i++)
        hwt_add_member(survey->pool, &group->members, &clock[i]);

    core->has_clock = true;
    return true;
}

/* Gives a bit for each core type that counts the event, having refused it if there is none. */
static unsigned add_to_core_types(struct survey *survey, uint32_t slot)
{
    struct plan *plan = survey->plan;
    const struct event *event = &plan->events.events[slot];
    bool guests_chosen = event->modifiers & (MODIFIER_GUEST | MODIFIER_HOST);
    unsigned core_types = 0;
    struct member member = {};
    int error = -ENOENT;

    for (size_t i = 0; i < survey->core_count; i++) {
        struct core_type *core = &survey->cores[i];
        const struct encoding *part = part_for(event, survey->is_hybrid ? core->pmu : nullptr);
        if (!part)
            continue;

        member = (struct member){.slot = slot, .needs_slots = is_topdown_metric(survey, core, part)};
        hwt_event_attr(event, part, &member.attr);
        if (!hwt_plan_fit_access(plan, slot, &member.attr))
            return 0;

        error = try_variants(survey, &member, core, guests_chosen, false).error;
        if (error)
            continue;
        hwt_add_member(survey->pool, &core->members, &member);
        core_types |= 1U << i;
    }

    if (!core_types)
        hwt_outcome_refuse(&plan->outcomes[slot], diagnose(survey, event, &member, error));
    return core_types;
}

static bool have_clocks(struct survey *survey, unsigned core_types)
{
    for (size_t i = 0; i < survey->core_count; i++)
        if ((core_types >> i & 1) && !has_clock(survey, i))
            return false;
    return true;
}

/* True if a target of CPUs includes one that is of none of these core types. */
static bool has_other_cpus(const struct survey *survey, unsigned core_types)
{
    const struct plan *plan = survey->plan;
    for (size_t i = 0; i < plan->target.cpus.count; i++)
        if (!(core_types >> hwt_core_type_of(plan, (int)plan->target.cpus.items[i]) & 1))
            return true;
    return false;
}

/* Time on a core type that does not count an event looks like multiplexing, but nothing can be estimated from
 * it. It takes the types' clocks to tell the two apart. */
static void allow_for_core_types(struct survey *survey, uint32_t slot, unsigned core_types)
{
    const struct plan *plan = survey->plan;
    const struct event *event = &plan->events.events[slot];
    struct outcome *outcome = &plan->outcomes[slot];
    bool on_every_type = core_types + 1 == 1U << survey->core_count;
    bool is_scalable = on_every_type || !plan->spans_core_types || have_clocks(survey, core_types);
    bool on_core_types_time = is_scalable && event->names_its_pmu && event->part_count == 1;

    outcome->scaling.shortfall = is_scalable ? SHORTFALL_MULTIPLEXED_OR_SKEW : SHORTFALL_MISSED;
    if (on_core_types_time)
        outcome->scaling.flags &= ~(uint32_t)SCALING_IDLE_IS_UNCOUNTED;
    else if (!on_every_type)
        outcome->diagnosis.reason = "it counts on only some of this CPU's core types";

    /* Counting by CPU shows no shortfall, since the other CPUs have no counter at all. */
    if (!on_every_type && !plan->spans_core_types && !event->names_its_pmu &&
        has_other_cpus(survey, core_types))
        outcome->scaling.flags |= SCALING_INCOMPLETE;

    for (size_t i = 0; i < survey->core_count && !survey->pool->failed; i++) {
        if (!(core_types >> i & 1))
            continue;

        const struct members *members = &survey->cores[i].members;
        struct member *member = &members->items[members->count - 1];
        member->core_types = (uint8_t)core_types;
        member->on_core_types_time = on_core_types_time;
        member->misses_other_types = !on_every_type && !on_core_types_time;
    }
}

static void survey_event(struct survey *survey, uint32_t slot)
{
    struct plan *plan = survey->plan;
    const struct event *event = &plan->events.events[slot];
    struct outcome *outcome = &plan->outcomes[slot];

    if (!survey->has_pmu) {
        hwt_outcome_refuse(outcome, hwt_diagnosis(CAUSE_NO_PMU));
    } else if (event->obstacle) {
        hwt_outcome_refuse(outcome, hwt_diagnose_obstacle(&plan->events, event->obstacle, false));
    } else if (is_dead(survey, event->parts)) {
        hwt_outcome_refuse(outcome, hwt_diagnosis(CAUSE_DEAD_COUNTER));
    } else {
        unsigned core_types = add_to_core_types(survey, slot);
        if (core_types && survey->is_hybrid)
            allow_for_core_types(survey, slot, core_types);
    }
}

static void begin_survey(struct survey *survey)
{
    survey->has_begun = true;
    find_core_types(survey);
    if (survey->plan->access != ACCESS_NONE)
        check_that_pmu_counts(survey);
}

int hwt_plan_hardware(struct plan *plan)
{
    struct survey survey = {.plan = plan, .pool = &plan->events.pool};
    for (uint32_t slot = 0; slot < plan->events.count && !survey.shortage; slot++) {
        if (!hwt_is_core_event(&plan->events, &plan->events.events[slot]))
            continue;
        if (!survey.has_begun)
            begin_survey(&survey);
        survey_event(&survey, slot);
    }

    for (size_t i = 0; i < survey.core_count && !survey.shortage; i++) {
        const struct core_type *core = &survey.cores[i];
        survey.shortage = hwt_pack(plan, survey.is_hybrid ? core->pmu : nullptr, (uint8_t)i, &core->members);
    }
    return survey.shortage;
}
