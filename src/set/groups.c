/* Calling perf_event_open for a plan's groups, with the dummy leaders and other helpers that they need. */
#include "set/groups.h"

#include "plan/descriptors.h"
#include "read/one_shot.h"
#include "read/tripwire.h"
#include "set/tracepoint_hold.h"
#include "sys/process.h"
#include "sys/register.h"

static void take_descriptor(struct counter *counter, int descriptor)
{
    counter->descriptor = descriptor;
    counter->id = hwt_sys_has_host() ? hwt_sys_perf_id(descriptor) : 0;
}

static struct perf_event_attr attr_for(const struct plan *plan, const struct group *group,
                                       const struct counter *counter, bool is_leader)
{
    struct perf_event_attr attr = counter->member->attr;
    if (counter->armable)
        hwt_one_shot_prepare(&attr);

    attr.read_format = READ_TIMES;
    if (!group->is_inherited || (group->has_leader_for_group_read && is_leader))
        attr.read_format |= PERF_FORMAT_GROUP;
    if (group->kind == GROUP_CORE && plan->registers_readable)
        attr.config1 |= SYS_REGISTER_REQUEST;

    attr.inherit = group->is_inherited;
    attr.inherit_thread = group->is_inherited && !plan->target.follows_children;

    /* Members are opened enabled and only the leader is switched; otherwise they may miss the start. */
    attr.disabled |= is_leader;
    attr.enable_on_exec = is_leader && group->starts_at_exec;
    return attr;
}

/* Opens `counters[index]` as a member of `counters[0]`, or as the leader. */
static int open_counter(const struct plan *plan, const struct group *group, struct counter *counters,
                        size_t index)
{
    struct perf_event_attr attr = attr_for(plan, group, &counters[index], index == 0);
    int descriptor = hwt_sys_perf_open(&attr, group->place, index ? counters[0].descriptor : -1);
    if (descriptor < 0)
        return descriptor;

    take_descriptor(&counters[index], descriptor);
    if (attr.type == PERF_TYPE_TRACEPOINT && hwt_sys_has_host())
        hwt_hold_tracepoint(attr.config);
    return 0;
}

int hwt_group_open_again(const struct plan *plan, const struct group *group, struct counter *fresh)
{
    for (size_t i = 0; i < group->count; i++) {
        fresh[i] =
            (struct counter){.member = group->counters[i].member, .armable = group->counters[i].armable};
        int result = open_counter(plan, group, fresh, i);
        if (result == 0)
            continue;

        while (i-- > 0)
            hwt_sys_close(fresh[i].descriptor);
        return result;
    }
    return 0;
}

/* A refusal is the event's own, and is no failure, unless the place has gone or the process has run out of
 * something. */
static int handle_refusal(struct opening *opening, const struct group *group, const struct member *member,
                          int refusal)
{
    struct place place = group->place;
    if (hwt_is_shortage(refusal) || refusal == -ESRCH)
        return refusal;

    bool task_exited_after_leader = refusal == -ENODEV && place.pid > 0 && !place.cgroup && group->count > 0;
    if (task_exited_after_leader)
        return -ESRCH;

    /* Events are planned on the strength of a clock, and half of one would give the wrong time. */
    if (group->kind == GROUP_CORE_TYPE_CLOCK)
        return refusal;

    if (member->slot != NO_SLOT) {
        enum paranoid_level needed = place.cpu < 0 ? LEVEL_FOR_USER : LEVEL_FOR_CPUS;
        hwt_outcome_refuse(&opening->failures->outcomes[member->slot],
                           hwt_plan_diagnose(opening->plan, opening->pool, -refusal, needed));
    }
    return 0;
}

static int add_counter(struct opening *opening, struct group *group, const struct member *member,
                       bool for_tripwire)
{
    struct counter *counter = &group->counters[group->count];
    *counter = (struct counter){.slot = member->slot,
                                .member = member,
                                .armable = for_tripwire && hwt_tripwire_must_arm(group, member)};
    int result = open_counter(opening->plan, group, group->counters, group->count);

    /* An event that can be counted but not sampled is worth more than the tripwire. */
    if (result < 0 && counter->armable) {
        counter->armable = false;
        result = open_counter(opening->plan, group, group->counters, group->count);
        if (result == 0)
            opening->with_tripwire = false;
    }
    if (result < 0)
        return handle_refusal(opening, group, member, result);

    group->count++;
    return 0;
}

static bool wants_leader_for_group_read(const struct plan *plan, const struct planned_group *planned)
{
    return plan->target.follows_threads && planned->kind == GROUP_SOFTWARE && planned->members.count > 1;
}

static bool can_lead_tripwire(const struct planned_group *planned)
{
    return planned->members.count && hwt_page_shows_switches(&planned->members.items[0].attr);
}

static int add_dummy_leader(struct opening *opening, struct group *group)
{
    struct member *leader = POOL_ARRAY(opening->pool, struct member, 1);
    if (!leader)
        return -ENOMEM;

    *leader = (struct member){.slot = NO_SLOT, .attr = hwt_dummy_attr()};
    return add_counter(opening, group, leader, false);
}

/* The set's first group, if it is a software one, is the one that a tripwire and a switch log use. */
static int add_counters(struct opening *opening, struct group *group, const struct planned_group *planned,
                        bool is_first_software)
{
    group->counters = POOL_ARRAY(opening->pool, struct counter, planned->members.count + 1);
    if (!group->counters)
        return -ENOMEM;

    bool for_tripwire = is_first_software && opening->with_tripwire;
    bool for_switch_log = is_first_software && opening->has_switch_log;
    bool lacks_leader = (for_tripwire || for_switch_log) && !can_lead_tripwire(planned);

    int result = 0;
    if (lacks_leader || group->has_leader_for_group_read)
        result = add_dummy_leader(opening, group);
    if (group->count == 0)
        group->has_leader_for_group_read = false;

    for (size_t i = 0; i < planned->members.count && result == 0; i++) {
        const struct member *member = &planned->members.items[i];
        if (member->slot == NO_SLOT || hwt_is_available(&opening->failures->outcomes[member->slot]))
            result = add_counter(opening, group, member, for_tripwire);
    }
    return result;
}

static int add_group(struct opening *opening, const struct planned_group *planned, struct place place)
{
    const struct target *target = &opening->plan->target;
    struct open_groups *groups = opening->groups;
    bool is_first_software = groups->count == 0 && planned->kind == GROUP_SOFTWARE;

    struct group *group = POOL_APPEND(opening->pool, groups->items, groups->count);
    if (!group)
        return -ENOMEM;
    *group = (struct group){.kind = planned->kind,
                            .core_type = planned->core_type,
                            .place = place,
                            .is_inherited = target->follows_threads && place.cpu < 0,
                            .has_leader_for_group_read = wants_leader_for_group_read(opening->plan, planned),
                            .starts_at_exec = target->starts_at_exec && place.cpu < 0,
                            .failures = opening->failures};

    /* It may be another thread that opens the group again, so "the caller" will not do. */
    if (place.pid == 0 && !place.cgroup)
        group->place.pid = opening->opener_thread;

    int result = add_counters(opening, group, planned, is_first_software);
    if (group->count > 0)
        return result;

    /* Nothing opened, so the group is dropped. A tripwire can be done without, but a switch log cannot be
     * read without its group. */
    groups->count--;
    if (is_first_software)
        opening->with_tripwire = false;
    if (result == 0 && is_first_software && opening->has_switch_log)
        return -EIO;
    return result;
}

static size_t count_places(const struct planned_group *planned, const struct places *places)
{
    return planned->whole_machine ? planned->cpus.count : places->count;
}

/* Gives the number of places that were still there. */
static int add_everywhere(struct opening *opening, const struct planned_group *planned)
{
    int present = 0;
    for (size_t i = 0; i < count_places(planned, opening->places); i++) {
        struct place place;
        if (planned->whole_machine)
            place = (struct place){.pid = -1, .cpu = (int)planned->cpus.items[i]};
        else
            place = opening->places->items[i];

        bool lacks_pmu =
            place.cpu >= 0 && planned->cpus.count && !hwt_numbers_hold(&planned->cpus, (unsigned)place.cpu);
        int result = 0;
        if (!lacks_pmu)
            result = add_group(opening, planned, place);

        if (result == 0)
            present++;
        else if (result != -ESRCH)
            return result;
    }
    return present;
}

static struct perf_event_attr hardware_attr_of(const struct group *group)
{
    size_t position = group->kind == GROUP_CORE_TYPE_CLOCK ? group->count - 1 : 0;
    return group->counters[position].member->attr;
}

/* When a child's events are a complete copy of its parent's, the kernel may swap the two sets instead of
 * switching them. The child's exec would then use up the original's enable_on_exec, and no later child would
 * be counted. An anchor, an event that is not inherited, prevents that. Kernels before 6.2 need one for
 * hardware events and one for the rest. */
static int add_anchors(struct open_groups *groups, struct place place)
{
    for (size_t i = 0; i < groups->count; i++) {
        if (i != 0 && i != groups->first_core)
            continue;

        struct perf_event_attr attr = hwt_dummy_attr();
        if (i == groups->first_core)
            attr = hardware_attr_of(&groups->items[i]);
        attr.disabled = 1;

        int descriptor = hwt_sys_perf_open(&attr, place, -1);
        if (descriptor < 0)
            return descriptor;
        take_descriptor(&groups->anchors[groups->anchor_count++], descriptor);
    }
    return 0;
}

static const struct planned_group *first_software_group(const struct plan *plan)
{
    for (size_t i = 0; i < plan->group_count; i++)
        if (plan->groups[i].kind == GROUP_SOFTWARE)
            return &plan->groups[i];
    return nullptr;
}

int hwt_groups_open(struct opening *opening)
{
    const struct plan *plan = opening->plan;
    int present = 1;

    /* A switch log takes its enabled time from the first group, so it needs one even if that is empty. */
    if (!first_software_group(plan)) {
        if (opening->has_switch_log)
            present = add_everywhere(opening, &(struct planned_group){.kind = GROUP_SOFTWARE});
        else
            opening->with_tripwire = false;
    }

    for (enum group_kind kind = GROUP_SOFTWARE; kind <= GROUP_CORE; kind++) {
        if (kind == GROUP_CORE_TYPE_CLOCK)
            opening->groups->first_core = opening->groups->count;
        for (size_t i = 0; i < plan->group_count && present > 0; i++)
            if (plan->groups[i].kind == kind)
                present = add_everywhere(opening, &plan->groups[i]);
    }

    if (present > 0 && plan->target.kind == TARGET_LAUNCHED) {
        int result = add_anchors(opening->groups, opening->places->items[0]);
        if (result < 0)
            return result;
    }
    return present;
}

size_t hwt_descriptors_needed(const struct plan *plan, const struct places *places)
{
    size_t needed = 0;
    for (size_t i = 0; i < plan->group_count; i++) {
        const struct planned_group *group = &plan->groups[i];
        size_t leaders = wants_leader_for_group_read(plan, group) ? 1 : 0;
        needed += (group->members.count + leaders) * count_places(group, places);
    }

    const struct planned_group *software = first_software_group(plan);
    if (plan->from_switch_log.count)
        needed += 2; /* the log, and a dummy leader for its group */
    else if (plan->fast_reads && software && !can_lead_tripwire(software))
        needed++;

    if (plan->target.kind == TARGET_LAUNCHED && plan->group_count)
        needed += 2; /* the anchors */
    return needed;
}

void hwt_groups_close(const struct open_groups *groups)
{
    for (size_t i = 0; i < groups->anchor_count; i++)
        hwt_counter_close(&groups->anchors[i]);

    /* Members go before their leader. Otherwise each would become a group of its own, and start counting. */
    for (size_t i = 0; i < groups->count; i++)
        for (size_t member = groups->items[i].count; member-- > 0;)
            hwt_counter_close(&groups->items[i].counters[member]);
}
