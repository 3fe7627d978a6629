/* Events that must share a group are placed first: topdown metrics, groups in braces, and the two sides of a
 * ratio. The rest then fill the last group until a trial shows that it is full.
 *
 * A large group is read with fewer system calls, but never runs if others leave it too few counters, where
 * its events alone would take turns. So events share a group only where that gains something and is known to
 * work. */
#include "plan/pack.h"

#include "event/modifiers.h"
#include "event/ratios.h"
#include "plan/descriptors.h"
#include "plan/trial.h"

struct packer {
    struct plan *plan;
    struct pool *pool;
    const struct pmu *core;
    uint8_t core_type;
    const struct members *all;
    bool *taken; /* for each of `all` */
    bool has_open_group;
    size_t open_group; /* the index of the group that later events may still join */
    int shortage;      /* the negative errno, once memory or descriptors have run out */
};

static const struct event *event_at(const struct packer *packer, size_t index)
{
    return &packer->plan->events.events[packer->all->items[index].slot];
}

/* Moves a member into a unit: some members that are placed together. */
static void take(struct packer *packer, struct members *unit, size_t index)
{
    packer->taken[index] = true;
    hwt_add_member(packer->pool, unit, &packer->all->items[index]);
}

static bool holds_slot(const struct member *members, size_t count, uint32_t slot)
{
    for (size_t i = 0; i < count; i++)
        if (members[i].slot == slot)
            return true;
    return false;
}

/* The list's own pinned events will hold counters too, so they take part in every trial. */
static struct trial try_group(struct packer *packer, const struct member *members, size_t count,
                              unsigned flags)
{
    struct pool scratch = {};
    struct members tried = {};
    for (size_t i = 0; i < count; i++)
        hwt_add_member(&scratch, &tried, &members[i]);
    for (size_t i = 0; i < packer->all->count && tried.count <= TRIAL_LIMIT; i++) {
        const struct member *other = &packer->all->items[i];
        if (other->attr.pinned && !other->needs_slots && !holds_slot(members, count, other->slot))
            hwt_add_member(&scratch, &tried, other);
    }

    struct trial trial = hwt_trial(tried.items, tried.count, flags);
    if (hwt_is_shortage(trial.error))
        packer->shortage = trial.error;
    hwt_pool_free_scratch(&scratch, packer->pool);
    return trial;
}

/* For events that have to be together: false only if they can never run so. */
static bool can_ever_run(struct packer *packer, const struct members *unit)
{
    return try_group(packer, unit->items, unit->count, TRIAL_PINNED).fits;
}

/* For events that could be apart: true if they run together beside all that is being counted now. A group for
 * another core type cannot be run from here, so only a pair is risked there. */
static bool is_safe_to_group(struct packer *packer, const struct member *members, size_t count)
{
    struct trial trial = try_group(packer, members, count, 0);
    if (trial.ran)
        return true;
    if (trial.error || !packer->core || count > 2)
        return false;

    trial = try_group(packer, members, count, TRIAL_PINNED);
    return trial.fits && !trial.ran;
}

static void start_group(struct packer *packer, const struct member *members, size_t count,
                        bool others_may_join)
{
    struct planned_group *group = hwt_plan_add_group(packer->plan, GROUP_CORE, packer->core);
    if (!group)
        return;

    group->core_type = packer->core_type;
    for (size_t i = 0; i < count; i++)
        hwt_add_member(packer->pool, &group->members, &members[i]);

    /* Inherited groups are read event by event anyway, and a trial here says little of other CPUs. */
    if (others_may_join && hwt_target_is_caller_alone(&packer->plan->target)) {
        packer->has_open_group = true;
        packer->open_group = packer->plan->group_count - 1;
    }
}

static bool join_open_group(struct packer *packer, const struct member *members, size_t count)
{
    if (!packer->has_open_group)
        return false;

    struct members *group = &packer->plan->groups[packer->open_group].members;
    size_t before = group->count;
    for (size_t i = 0; i < count; i++)
        hwt_add_member(packer->pool, group, &members[i]);

    if (is_safe_to_group(packer, group->items, group->count))
        return true;
    group->count = before;
    return false;
}

/* An event that finds no room on the PMU now still gets a group, since it may have its turn later. */
static void place_apart(struct packer *packer, const struct members *unit)
{
    for (size_t i = 0; i < unit->count; i++) {
        const struct member *member = &unit->items[i];
        if (member->attr.pinned || member->attr.exclusive)
            start_group(packer, member, 1, false);
        else if (!join_open_group(packer, member, 1))
            start_group(packer, member, 1, true);
    }
}

static void place_together_if_possible(struct packer *packer, const struct members *unit)
{
    if (join_open_group(packer, unit->items, unit->count))
        return;
    if (is_safe_to_group(packer, unit->items, unit->count)) {
        start_group(packer, unit->items, unit->count, true);
        return;
    }

    /* The first ratio, at least, may be kept together. */
    size_t placed = 0;
    if (unit->count > 2 && is_safe_to_group(packer, unit->items, 2)) {
        placed = 2;
        start_group(packer, unit->items, placed, true);
    }
    place_apart(packer, &(struct members){unit->items + placed, unit->count - placed});
}

/* Only a leader may be pinned or exclusive, and that then holds for its whole group. */
static void move_pinning_to_leader(struct members *unit)
{
    struct perf_event_attr *leader = &unit->items[0].attr;
    for (size_t i = 1; i < unit->count; i++) {
        struct perf_event_attr *attr = &unit->items[i].attr;
        leader->pinned |= attr->pinned;
        leader->exclusive |= attr->exclusive;
        attr->pinned = 0;
        attr->exclusive = 0;
    }
}

static void place_together_or_refuse(struct packer *packer, struct members *unit, bool may_split)
{
    move_pinning_to_leader(unit);
    bool stays_together = unit->count == 1;
    if (!stays_together && may_split)
        stays_together = is_safe_to_group(packer, unit->items, unit->count);
    else if (!stays_together)
        stays_together = can_ever_run(packer, unit);

    if (stays_together) {
        start_group(packer, unit->items, unit->count, false);
        return;
    }
    if (may_split) {
        place_apart(packer, unit);
        return;
    }

    for (size_t i = 0; i < unit->count; i++) {
        uint32_t slot = unit->items[i].slot;
        if (slot != NO_SLOT)
            hwt_outcome_refuse(&packer->plan->outcomes[slot], hwt_diagnosis(CAUSE_GROUP_TOO_LARGE));
    }
}

static bool counts_alike(const struct member *one, const struct member *other)
{
    return one->attr.type == other->attr.type && one->attr.exclude_user == other->attr.exclude_user &&
           one->attr.exclude_kernel == other->attr.exclude_kernel;
}

/* The metrics register holds each fraction once, and counts in the modes of its leader. */
static bool may_join_topdown(const struct members *unit, const struct member *metric)
{
    for (size_t i = 0; i < unit->count; i++)
        if (unit->items[i].attr.config == metric->attr.config || !counts_alike(&unit->items[i], metric))
            return false;
    return true;
}

/* If `slots` was asked for too, that event takes the place of the unit's stand-in leader. */
static void use_requested_slots_event(struct packer *packer, struct member *leader)
{
    for (size_t i = 0; i < packer->all->count; i++) {
        const struct member *member = &packer->all->items[i];
        if (!packer->taken[i] && counts_alike(member, leader) && member->attr.config == SLOTS_CONFIG) {
            *leader = *member;
            packer->taken[i] = true;
            return;
        }
    }
}

/* Topdown metrics count only in a group that `slots` leads, whether or not it was asked for. */
static void pack_topdown(struct packer *packer, size_t first)
{
    struct members unit = {};
    struct member leader = hwt_slots_leader_for(&packer->all->items[first]);
    use_requested_slots_event(packer, &leader);
    hwt_add_member(packer->pool, &unit, &leader);

    for (size_t i = first; i < packer->all->count; i++) {
        const struct member *member = &packer->all->items[i];
        if (member->needs_slots && !packer->taken[i] && may_join_topdown(&unit, member))
            take(packer, &unit, i);
    }

    if (unit.count)
        place_together_or_refuse(packer, &unit, false);
}

static void pack_braces(struct packer *packer, size_t first)
{
    const struct event *event = event_at(packer, first);
    struct members unit = {};
    for (size_t i = first; i < packer->all->count && event_at(packer, i)->group == event->group; i++)
        if (!packer->taken[i])
            take(packer, &unit, i);

    if (unit.count)
        place_together_or_refuse(packer, &unit, event->modifiers & MODIFIER_WEAK);
}

/* Finds the first event not yet placed that is the given built-in one, and is free to share a group. */
static bool find_free(const struct packer *packer, struct builtin wanted, unsigned modifiers, size_t *index)
{
    for (size_t i = 0; i < packer->all->count; i++) {
        const struct event *event = event_at(packer, i);
        if (!packer->taken[i] && !event->group && event->modifiers == modifiers &&
            hwt_encodes(event, wanted)) {
            *index = i;
            return true;
        }
    }
    return false;
}

/* The two sides of a ratio must be counted over the same moments. Otherwise it would be a ratio of two
 * unrelated estimates. */
static void pack_with_numerators(struct packer *packer, size_t denominator)
{
    const struct event *event = event_at(packer, denominator);
    if (event->modifiers & (MODIFIER_PINNED | MODIFIER_EXCLUSIVE))
        return;

    struct members unit = {};
    for (const struct ratio *ratio = hwt_ratios; ratio < hwt_ratios + RATIO_COUNT; ratio++) {
        size_t numerator = 0;
        if (!hwt_encodes(event, ratio->denominator) ||
            !find_free(packer, ratio->numerator, event->modifiers, &numerator))
            continue;

        if (unit.count == 0)
            take(packer, &unit, denominator);
        take(packer, &unit, numerator);
    }

    if (unit.count)
        place_together_if_possible(packer, &unit);
}

int hwt_pack(struct plan *plan, const struct pmu *core, uint8_t core_type, const struct members *members)
{
    struct packer packer = {
        .plan = plan, .pool = &plan->events.pool, .core = core, .core_type = core_type, .all = members};
    packer.taken = POOL_ARRAY(packer.pool, bool, members->count);
    if (!packer.taken)
        return -ENOMEM;

    for (size_t i = 0; i < members->count && !packer.shortage; i++)
        if (members->items[i].needs_slots && !packer.taken[i])
            pack_topdown(&packer, i);

    for (size_t i = 0; i < members->count && !packer.shortage; i++) {
        if (packer.taken[i])
            continue;
        if (event_at(&packer, i)->group)
            pack_braces(&packer, i);
        else
            pack_with_numerators(&packer, i);
    }

    for (size_t i = 0; i < members->count && !packer.shortage; i++)
        if (!packer.taken[i])
            place_apart(&packer, &(struct members){&members->items[i], 1});
    return packer.shortage;
}
