/* Opening a plan's groups in the kernel. */
#include "plan/descriptors.h"
#include "set/inside.h"
#include "set/tracepoint_hold.h"
#include "sys/process.h"

struct attachment {
    hwtally_counters *set;
    const struct target *target;
    bool with_tripwire; /* cleared if the kernel refuses something that the tripwire needs */
};

static bool is_available(const hwtally_counters *set, const struct member *member)
{
    return member->slot == NO_SLOT || !(set->outcomes[member->slot].scaling.flags & SCALING_UNAVAILABLE);
}

static void take_descriptor(struct counter *counter, int descriptor)
{
    counter->descriptor = descriptor;
    counter->id = hwt_sys_has_host() ? hwt_sys_perf_id(descriptor) : 0;
}

/* Opens `counters[index]` as a member of `counters[0]`, or as the leader. */
static int open_counter(const struct group *group, struct counter *counters, size_t index)
{
    const struct plan *plan = group->set->plan;
    struct perf_event_attr attr = counters[index].member->attr;
    if (counters[index].armable)
        hwt_tripwire_prepare(&attr);
    bool read_as_group = !group->one_by_one || (group->has_reader && index == 0);
    attr.read_format = READ_TIMES | (read_as_group ? PERF_FORMAT_GROUP : 0);
    attr.inherit = plan->target.follows_threads && group->place.cpu < 0;
    attr.inherit_thread = attr.inherit && !plan->target.follows_children;
    /* Members are opened enabled and only the leader is switched; otherwise they may miss the start. */
    attr.disabled = index == 0;
    attr.enable_on_exec = attr.disabled && group->starts_at_exec;
    if (group->kind == GROUP_CORE && plan->registers_readable)
        attr.config1 |= SYS_REGISTER_REQUEST;

    int descriptor = hwt_sys_perf_open(&attr, group->place, index ? counters[0].descriptor : -1);
    if (descriptor < 0)
        return descriptor;
    take_descriptor(&counters[index], descriptor);
    if (attr.type == PERF_TYPE_TRACEPOINT && hwt_sys_has_host())
        hwt_hold_tracepoint(attr.config);
    return 0;
}

int hwt_group_open_again(const struct group *group, struct counter *fresh)
{
    for (size_t i = 0; i < group->count; i++) {
        fresh[i] =
            (struct counter){.member = group->counters[i].member, .armable = group->counters[i].armable};
        int result = open_counter(group, fresh, i);
        if (result == 0)
            continue;
        while (i-- > 0)
            hwt_sys_close(fresh[i].descriptor);
        return result;
    }
    return 0;
}

/* Fails if the place has gone or the process has run out of something; any other refusal is the event's own.
 */
static int add_counter(struct attachment *attachment, struct group *group, const struct member *member,
                       bool wired)
{
    hwtally_counters *set = attachment->set;
    struct counter *counter = &group->counters[group->count];
    *counter = (struct counter){
        .slot = member->slot, .member = member, .armable = wired && hwt_tripwire_must_arm(group, member)};
    int result = open_counter(group, group->counters, group->count);
    if (result < 0 && counter->armable) {
        counter->armable = false;
        result = open_counter(group, group->counters, group->count);
        attachment->with_tripwire &= result < 0;
    }
    if (result == 0) {
        group->count++;
        return 0;
    }

    struct place place = group->place;
    if (hwt_is_shortage(result) || result == -ESRCH)
        return result;
    if (result == -ENODEV && place.pid > 0 && !place.cgroup && group->count > 0)
        return -ESRCH;
    if (member->slot != NO_SLOT)
        hwt_outcome_refuse(&set->outcomes[member->slot],
                           hwt_plan_diagnose(set->plan, &set->pool, -result,
                                             place.cpu < 0 ? LEVEL_FOR_USER : LEVEL_FOR_CPUS));
    return 0;
}

static bool wants_reader(const struct plan *plan, const struct planned_group *planned)
{
    return plan->target.follows_threads && planned->kind == GROUP_SOFTWARE && planned->members.count > 1;
}

static bool has_own_leader(const struct planned_group *planned)
{
    return planned->members.count && hwt_page_shows_switches(&planned->members.items[0].attr);
}

static int add_dummy_leader(struct attachment *attachment, struct group *group)
{
    struct member *leader = POOL_ARRAY(&attachment->set->pool, struct member, 1);
    if (!leader)
        return -ENOMEM;
    *leader = (struct member){.slot = NO_SLOT, .attr = hwt_dummy_attr()};
    return add_counter(attachment, group, leader, false);
}

static int add_group(struct attachment *attachment, const struct planned_group *planned, struct place place)
{
    hwtally_counters *set = attachment->set;
    bool first_software = set->group_count == 0 && planned->kind == GROUP_SOFTWARE;
    struct group *group = POOL_APPEND(&set->pool, set->groups, set->group_count);
    if (!group)
        return -ENOMEM;
    *group = (struct group){.counters = POOL_ARRAY(&set->pool, struct counter, planned->members.count + 1),
                            .kind = planned->kind,
                            .place = place,
                            .one_by_one = attachment->target->follows_threads && place.cpu < 0,
                            .has_reader = wants_reader(set->plan, planned),
                            .starts_at_exec = attachment->target->starts_at_exec && place.cpu < 0,
                            .set = set};
    /* It may be another thread that opens the group again. */
    if (place.pid == 0 && !place.cgroup)
        group->place.pid = set->opener_thread;

    int result = group->counters ? 0 : -ENOMEM;
    bool wired = first_software && attachment->with_tripwire;
    bool needs_page = first_software && (wired || set->log.page) && !has_own_leader(planned);
    if (result == 0 && (needs_page || group->has_reader))
        result = add_dummy_leader(attachment, group);
    group->has_reader &= group->count > 0;
    for (size_t i = 0; i < planned->members.count && result == 0; i++)
        if (is_available(set, &planned->members.items[i]))
            result = add_counter(attachment, group, &planned->members.items[i], wired);
    if (group->count > 0)
        return result;
    set->group_count--;
    attachment->with_tripwire &= !first_software;
    return result == 0 && first_software && set->log.page ? -EIO : result;
}

/* Gives the number of places that were still there. */
static int add_everywhere(struct attachment *attachment, const struct planned_group *planned,
                          const struct places *places)
{
    int present = 0;
    for (size_t i = 0; i < (planned->whole_machine ? planned->cpus.count : places->count); i++) {
        struct place place = planned->whole_machine
                                 ? (struct place){.pid = -1, .cpu = (int)planned->cpus.items[i]}
                                 : places->items[i];
        bool elsewhere =
            place.cpu >= 0 && planned->cpus.count && !hwt_numbers_hold(&planned->cpus, (unsigned)place.cpu);
        int result = elsewhere ? 0 : add_group(attachment, planned, place);
        if (result < 0 && result != -ESRCH)
            return result;
        present += result == 0;
    }
    return present;
}

/* When a child's events are a complete copy of its parent's, the kernel may swap the two sets instead of
 * switching them. The child's exec would then use up the original's enable_on_exec, and no later child would
 * be counted. One event that is not inherited prevents that; kernels before 6.2 need one for hardware and one
 * for the rest. */
static int add_anchors(hwtally_counters *set)
{
    for (size_t i = 0; i < set->group_count; i++) {
        bool hardware = set->groups[i].kind == GROUP_CORE;
        if (i > 0 && !(hardware && set->groups[i - 1].kind != GROUP_CORE))
            continue;
        struct perf_event_attr attr = hardware ? set->groups[i].counters[0].member->attr : hwt_dummy_attr();
        attr.disabled = 1;
        int descriptor = hwt_sys_perf_open(&attr, CALLING_THREAD, -1);
        if (descriptor < 0)
            return descriptor;
        take_descriptor(&set->anchors[set->anchor_count++], descriptor);
    }
    return 0;
}

static const struct planned_group *first_software_group(const struct plan *plan)
{
    for (size_t i = 0; i < plan->group_count; i++)
        if (plan->groups[i].kind == GROUP_SOFTWARE)
            return &plan->groups[i];
    return NULL;
}

int hwt_set_attach(hwtally_counters *set, const struct places *places, bool *with_tripwire)
{
    const struct plan *plan = set->plan;
    bool has_software = first_software_group(plan) != NULL;
    struct attachment attachment = {set, &plan->target, *with_tripwire && (has_software || set->log.page)};
    int present = 1;
    /* The switch log borrows its enabled time from the first group. */
    if (set->log.page && !has_software)
        present = add_everywhere(&attachment, &(struct planned_group){.kind = GROUP_SOFTWARE}, places);
    for (enum group_kind kind = GROUP_SOFTWARE; kind <= GROUP_CORE; kind++) {
        set->first_core_group = set->group_count;
        for (size_t i = 0; i < plan->group_count && present > 0; i++)
            if (plan->groups[i].kind == kind)
                present = add_everywhere(&attachment, &plan->groups[i], places);
    }
    *with_tripwire = attachment.with_tripwire;
    int result = present > 0 && plan->target.kind == TARGET_LAUNCHED ? add_anchors(set) : 0;
    return result < 0 ? result : present;
}

size_t hwt_descriptors_needed(const struct plan *plan, const struct places *places)
{
    size_t needed = plan->from_switch_log.count > 0;
    if (plan->target.kind == TARGET_LAUNCHED && plan->group_count)
        needed += 2;
    const struct planned_group *software = first_software_group(plan);
    if (plan->from_switch_log.count || (plan->fast_reads && software && !has_own_leader(software)))
        needed++;
    for (const struct planned_group *group = plan->groups; group != END_OF(plan->groups, plan->group_count);
         group++)
        needed += (group->members.count + wants_reader(plan, group)) *
                  (group->whole_machine ? group->cpus.count : places->count);
    return needed;
}
