/* Finds out which of a plan's events each of the CPU's core types really counts. */
#include "event/modifiers.h"
#include "event/pmu.h"
#include "plan/descriptors.h"
#include "plan/pack.h"
#include "plan/trial.h"
#include "sys/process.h"
#include "sys/register.h"

enum { CORE_TYPE_LIMIT = 8, EXTENDED_TYPE_SHIFT = 32 };

struct survey {
    struct plan *plan;
    const struct pmu *cores[CORE_TYPE_LIMIT]; /* one NULL entry unless the CPU is hybrid */
    struct members members[CORE_TYPE_LIMIT];
    size_t core_count;
    bool has_pmu;
    bool stayed_zero[2]; /* cycles, instructions */
    bool all_dead;
    int shortage;
};

static bool is_generic(uint32_t type)
{
    return type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE;
}

bool hwt_is_core_event(struct plan *plan, const struct event *event)
{
    if (event->obstacle)
        return event->obstacle == OBSTACLE_OTHER_CPU || event->obstacle == OBSTACLE_NO_LIBPFM;
    uint32_t type = event->parts[0].type;
    if (type <= PERF_TYPE_MAX && (event->kind == KIND_TOOL || type != PERF_TYPE_MAX))
        return is_generic(type) || type == PERF_TYPE_RAW;
    const struct pmu *pmu = hwt_pmu_of_type(&plan->events, type);
    return pmu && pmu->core;
}

static struct trial try_alone(struct survey *survey, const struct member *member, bool try_register)
{
    struct trial trial = hwt_trial(member, 1, try_register);
    if (hwt_is_shortage(trial.error))
        survey->shortage = trial.error;
    return trial;
}

static void find_cores(struct survey *survey)
{
    struct event_list *list = &survey->plan->events;
    hwt_load_pmus(list);
    for (size_t i = 0; i < list->pmu_count && survey->core_count < CORE_TYPE_LIMIT; i++)
        if (list->pmus[i].core)
            survey->cores[survey->core_count++] = &list->pmus[i];
    /* Without sysfs, and without leave to try, a PMU cannot be ruled out. */
    survey->has_pmu = survey->core_count > 0 || (list->pmu_count == 0 && survey->plan->access == ACCESS_NONE);
    if (survey->core_count < 2) {
        survey->cores[0] = NULL;
        survey->core_count = 1;
    }
}

static bool registers_may_be_read(const struct survey *survey)
{
    /* Valgrind kills a program that reads a counter register. Arm does not support it across core types. */
    return survey->plan->fast_reads && !hwt_sys_under_valgrind() &&
           (survey->core_count == 1 || !SYS_REGISTER_REQUEST);
}

/* Points a generic or raw event at one core type. */
static void aim(struct perf_event_attr *attr, const struct pmu *core)
{
    if (core && is_generic(attr->type))
        attr->config |= (uint64_t)core->type << EXTENDED_TYPE_SHIFT;
    else if (core)
        attr->type = core->type;
}

/* Arm kernels up to 6.1 do not take a core type in a generic event, but the architecture fixes the numbers.
 */
static bool use_arm_number(struct perf_event_attr *attr, const struct pmu *core)
{
    static const uint8_t numbers[] = {0x11, 0x08, 0x04, 0x03, 0x21, 0x10, 0x1d, 0x23, 0x24};
    uint32_t generic = (uint32_t)attr->config;
    if (!core || !hwt_after(core->name, "armv") || attr->type != PERF_TYPE_HARDWARE ||
        generic >= LENGTH(numbers))
        return false;
    attr->type = core->type;
    attr->config = numbers[generic];
    return true;
}

/* Like perf, leaves guests out unless asked: some PMUs insist on that, and others cannot do it. */
static struct trial try_variants(struct survey *survey, struct member *member, const struct pmu *core,
                                 bool guests_chosen, bool try_register)
{
    if (!guests_chosen)
        member->attr.exclude_guest = 1;
    struct trial trial = try_alone(survey, member, try_register);
    if (trial.error == -ENOENT && use_arm_number(&member->attr, core))
        trial = try_alone(survey, member, try_register);
    if (guests_chosen || (trial.error != -EINVAL && trial.error != -EOPNOTSUPP))
        return trial;
    member->attr.exclude_guest = 0;
    return try_alone(survey, member, try_register);
}

static void check_vital_signs(struct survey *survey)
{
    bool try_register = registers_may_be_read(survey);
    bool any_opened = false;
    bool any_alive = false;
    for (size_t i = 0; i < survey->core_count * LENGTH(survey->stayed_zero); i++) {
        const struct pmu *core = survey->cores[i / LENGTH(survey->stayed_zero)];
        size_t config = i % LENGTH(survey->stayed_zero);
        struct member member = {.attr = {.type = PERF_TYPE_HARDWARE, .config = config}};
        hwt_apply_modifiers(MODIFIER_USER, &member.attr);
        aim(&member.attr, core);
        struct trial trial = try_variants(survey, &member, core, false, try_register);
        if (trial.error)
            continue;
        any_opened = true;
        any_alive |= !trial.leader_stayed_zero;
        survey->stayed_zero[config] |= trial.leader_stayed_zero;
        survey->plan->registers_readable |= trial.register_readable;
    }
    survey->has_pmu |= any_opened;
    survey->all_dead = any_opened && !any_alive;
}

static bool is_dead(const struct survey *survey, const struct encoding *part)
{
    return survey->all_dead ||
           (part->type == PERF_TYPE_HARDWARE && part->config[0] < LENGTH(survey->stayed_zero) &&
            survey->stayed_zero[part->config[0]]);
}

/* The part of an event that counts on a core type, or NULL. */
static const struct encoding *part_for(const struct event *event, const struct pmu *core)
{
    for (const struct encoding *part = event->parts; part != END_OF(event->parts, event->part_count);
         part++) {
        bool on_any_core = is_generic(part->type) || (part->type == PERF_TYPE_RAW && event->kind == KIND_RAW);
        if (!core || (part->pmu ? part->pmu == core : on_any_core || part->type == core->type))
            return part;
    }
    return NULL;
}

static struct diagnosis diagnose(struct survey *survey, const struct event *event, int error)
{
    /* x86 answers EINVAL for a cache event that its table marks impossible. */
    bool plain = !(event->modifiers & ~(unsigned)MODIFIER_LEVELS) && event->kind <= KIND_CACHE;
    if (error == -ENOENT || error == -ENODEV || (plain && (error == -EINVAL || error == -EOPNOTSUPP)))
        return hwt_diagnosis(CAUSE_NOT_ON_THIS_CPU);
    return hwt_plan_diagnose(survey->plan, &survey->plan->events.pool, -error, LEVEL_FOR_USER);
}

/* Gives the number of core types that count the event, having refused it if there is none. */
static size_t add_to_cores(struct survey *survey, uint32_t slot)
{
    struct plan *plan = survey->plan;
    const struct event *event = &plan->events.events[slot];
    size_t added = 0;
    int error = -ENOENT;
    for (size_t i = 0; i < survey->core_count; i++) {
        const struct encoding *part = part_for(event, survey->cores[i]);
        if (!part)
            continue;
        struct member member = {slot, added > 0 && plan->target.kind != TARGET_CPUS, part->needs_slots, {0}};
        hwt_event_attr(event, part, &member.attr);
        if (!hwt_plan_fit_access(plan, slot, &member.attr))
            return 0;
        aim(&member.attr, survey->cores[i]);
        bool guests_chosen = event->modifiers & (MODIFIER_GUEST | MODIFIER_HOST);
        /* A topdown metric cannot be opened alone; packing tries it under its leader. */
        error = part->needs_slots
                    ? 0
                    : try_variants(survey, &member, survey->cores[i], guests_chosen, false).error;
        if (error)
            continue;
        hwt_add_member(&plan->events.pool, &survey->members[i], &member);
        added++;
    }
    if (!added)
        hwt_outcome_refuse(&plan->outcomes[slot], diagnose(survey, event, error));
    return added;
}

static void survey_event(struct survey *survey, uint32_t slot)
{
    struct plan *plan = survey->plan;
    const struct event *event = &plan->events.events[slot];
    struct outcome *outcome = &plan->outcomes[slot];
    if (!survey->has_pmu) {
        hwt_outcome_refuse(outcome, hwt_diagnosis(CAUSE_NO_PMU));
        return;
    }
    if (event->obstacle || is_dead(survey, event->parts)) {
        hwt_outcome_refuse(outcome, event->obstacle
                                        ? hwt_diagnose_obstacle(&plan->events, event->obstacle, false)
                                        : hwt_diagnosis(CAUSE_DEAD_COUNTER));
        return;
    }
    size_t core_types = add_to_cores(survey, slot);
    if (core_types == 0 || survey->core_count == 1)
        return;
    /* Time on another core type looks like multiplexing, but nothing can be estimated from it. */
    outcome->scaling.shortfall =
        core_types == survey->core_count ? SHORTFALL_MULTIPLEXED_OR_SKEW : SHORTFALL_MISSED;
    outcome->diagnosis.reason = "it counts on only some of this CPU's core types";
    if (core_types < survey->core_count && plan->target.kind == TARGET_CPUS && event->kind <= KIND_CACHE)
        outcome->scaling.flags |= SCALING_INCOMPLETE;
}

int hwt_plan_hardware(struct plan *plan)
{
    struct survey survey = {.plan = plan};
    for (uint32_t slot = 0; slot < plan->events.count && !survey.shortage; slot++) {
        if (!hwt_is_core_event(plan, &plan->events.events[slot]))
            continue;
        if (survey.core_count == 0) {
            find_cores(&survey);
            if (plan->access != ACCESS_NONE)
                check_vital_signs(&survey);
        }
        survey_event(&survey, slot);
    }
    for (size_t i = 0; i < survey.core_count && !survey.shortage; i++)
        survey.shortage = hwt_pack(plan, survey.cores[i], &survey.members[i]);
    return survey.shortage;
}
