#include "plan/pack.h"

#include "event/modifiers.h"
#include "event/ratios.h"
#include "plan/descriptors.h"
#include "plan/trial.h"

enum { SLOTS_CONFIG = 0x400 };

struct packer {
    struct plan *plan;
    struct pool *pool;
    const struct pmu *core;
    const struct members *all;
    bool *taken;
    size_t open_group; /* the group that later events may still join, plus one; 0 if there is none */
    int shortage;
};

static const struct event *event_of(const struct packer *packer, const struct member *member)
{
    return &packer->plan->events.events[member->slot];
}

static bool fits(struct packer *packer, const struct member *members, size_t count)
{
    struct trial trial = hwt_trial(members, count, false);
    if (hwt_is_shortage(trial.error))
        packer->shortage = trial.error;
    return trial.fits;
}

static void start_group(struct packer *packer, const struct member *members, size_t count,
                        bool others_may_join)
{
    struct planned_group *group = hwt_plan_add_group(packer->plan, GROUP_CORE, packer->core);
    for (size_t i = 0; group && i < count; i++)
        hwt_add_member(packer->pool, &group->members, &members[i]);
    if (group && others_may_join)
        packer->open_group = packer->plan->group_count;
}

static bool join_open_group(struct packer *packer, const struct member *members, size_t count)
{
    if (!packer->open_group)
        return false;
    struct members *group = &packer->plan->groups[packer->open_group - 1].members;
    size_t before = group->count;
    for (size_t i = 0; i < count; i++)
        hwt_add_member(packer->pool, group, &members[i]);
    if (fits(packer, group->items, group->count))
        return true;
    group->count = before;
    return false;
}

/* One event that finds no room now still gets a group, since it may have its turn later. */
static void place_apart(struct packer *packer, const struct members *unit)
{
    for (const struct member *member = unit->items; member != END_OF(unit->items, unit->count); member++) {
        bool aloof = member->attr.pinned || member->attr.exclusive;
        if (aloof || !join_open_group(packer, member, 1))
            start_group(packer, member, 1, !aloof);
    }
}

static void place_together_if_possible(struct packer *packer, const struct members *unit)
{
    if (unit->count > 1 && join_open_group(packer, unit->items, unit->count))
        return;
    if (unit->count > 1 && fits(packer, unit->items, unit->count)) {
        start_group(packer, unit->items, unit->count, true);
        return;
    }
    /* A fresh group keeps at least the first pair together. */
    if (unit->count > 1)
        packer->open_group = 0;
    place_apart(packer, unit);
}

static void place_together_or_refuse(struct packer *packer, struct members *unit, bool may_split)
{
    /* Only a leader may be pinned or exclusive, and then for all. */
    for (size_t i = 1; i < unit->count; i++) {
        unit->items[0].attr.pinned |= unit->items[i].attr.pinned;
        unit->items[0].attr.exclusive |= unit->items[i].attr.exclusive;
        unit->items[i].attr.pinned = unit->items[i].attr.exclusive = 0;
    }
    if (unit->count == 1 || fits(packer, unit->items, unit->count)) {
        start_group(packer, unit->items, unit->count, false);
        return;
    }
    if (may_split) {
        place_apart(packer, unit);
        return;
    }
    for (size_t i = 0; i < unit->count; i++)
        if (unit->items[i].slot != NO_SLOT)
            hwt_outcome_refuse(&packer->plan->outcomes[unit->items[i].slot],
                               hwt_diagnosis(CAUSE_GROUP_TOO_LARGE));
}

static void take(struct packer *packer, struct members *unit, size_t index)
{
    packer->taken[index] = true;
    hwt_add_member(packer->pool, unit, &packer->all->items[index]);
}

/* Topdown metrics count only in a group that `slots` leads, whether or not it was asked for. */
static void pack_topdown(struct packer *packer)
{
    struct members unit = {0};
    for (size_t i = 0; i < packer->all->count; i++) {
        if (!packer->all->items[i].needs_slots)
            continue;
        if (unit.count == 0) {
            struct member leader = packer->all->items[i];
            leader.slot = NO_SLOT;
            leader.attr.config = SLOTS_CONFIG;
            hwt_add_member(packer->pool, &unit, &leader);
        }
        take(packer, &unit, i);
    }
    for (size_t i = 0; unit.count && i < packer->all->count && unit.items[0].slot == NO_SLOT; i++) {
        const struct member *member = &packer->all->items[i];
        if (member->attr.type == unit.items[0].attr.type && member->attr.config == SLOTS_CONFIG) {
            unit.items[0] = *member;
            packer->taken[i] = true;
        }
    }
    if (unit.count)
        place_together_or_refuse(packer, &unit, false);
}

static void pack_braces(struct packer *packer, size_t first)
{
    const struct event *event = event_of(packer, &packer->all->items[first]);
    struct members unit = {0};
    for (size_t i = first;
         i < packer->all->count && event_of(packer, &packer->all->items[i])->group == event->group; i++)
        if (!packer->taken[i])
            take(packer, &unit, i);
    if (unit.count)
        place_together_or_refuse(packer, &unit, event->modifiers & MODIFIER_WEAK);
}

/* The first event not yet placed that is the given built-in one and is free to share a group, or -1. */
static long find_free(const struct packer *packer, struct builtin wanted, unsigned modifiers)
{
    for (size_t i = 0; i < packer->all->count; i++) {
        const struct event *event = event_of(packer, &packer->all->items[i]);
        if (!packer->taken[i] && !event->group && event->modifiers == modifiers &&
            event->parts[0].type == wanted.type && event->parts[0].config[0] == wanted.config)
            return (long)i;
    }
    return -1;
}

/* The two sides of a ratio must be counted over the same moments, or the ratio is of two different estimates.
 */
static void pack_with_numerators(struct packer *packer, size_t index)
{
    const struct event *event = event_of(packer, &packer->all->items[index]);
    if (event->modifiers & (MODIFIER_PINNED | MODIFIER_EXCLUSIVE))
        return;
    struct members unit = {0};
    for (const struct ratio *ratio = hwt_ratios; ratio < hwt_ratios + RATIO_COUNT; ratio++) {
        if (ratio->denominator.type != event->parts[0].type ||
            ratio->denominator.config != event->parts[0].config[0])
            continue;
        long numerator = find_free(packer, ratio->numerator, event->modifiers);
        if (numerator >= 0 && unit.count == 0)
            take(packer, &unit, index);
        if (numerator >= 0)
            take(packer, &unit, (size_t)numerator);
    }
    if (unit.count)
        place_together_if_possible(packer, &unit);
}

int hwt_pack(struct plan *plan, const struct pmu *core, const struct members *members)
{
    struct packer packer = {.plan = plan, .pool = &plan->events.pool, .core = core, .all = members};
    packer.taken = POOL_ARRAY(packer.pool, bool, members->count);
    if (!packer.taken)
        return -ENOMEM;
    pack_topdown(&packer);
    for (size_t i = 0; i < members->count && !packer.shortage; i++) {
        if (packer.taken[i])
            continue;
        if (event_of(&packer, &members->items[i])->group)
            pack_braces(&packer, i);
        else
            pack_with_numerators(&packer, i);
    }
    for (size_t i = 0; i < members->count && !packer.shortage; i++)
        if (!packer.taken[i])
            place_apart(&packer, &(struct members){&members->items[i], 1});
    return packer.shortage;
}

bool hwt_plan_fits_at_once(const struct plan *plan)
{
    /* Each core type's groups follow one another, and share its list of CPUs. */
    for (size_t i = 1; i < plan->group_count; i++) {
        const struct planned_group *group = &plan->groups[i];
        const struct planned_group *previous = group - 1;
        bool same_cpus =
            !group->cpus.count || (previous->cpus.count && previous->cpus.items[0] == group->cpus.items[0]);
        if (group->kind == GROUP_CORE && previous->kind == GROUP_CORE && same_cpus)
            return false;
    }
    return true;
}
