/* Follows the counted thread across core types, and keeps each event's enabled time continuous. */
#include "read/core_types.h"

#include "read/system_call.h"
#include "sys/process.h"

/* In place of a time that has not been read since the counters were switched. */
constexpr uint64_t UNKNOWN_TIME = UINT64_MAX;

struct core_types {
    struct reader reader;
    const struct plan *plan;
    struct group *clocks;
    size_t clock_count;
    shared_u64 *time_elsewhere; /* as each clock last gave it */
    struct group *groups;
    size_t group_count;

    uint64_t followed_thread; /* its token, or 0 if the caller is not counted */
    unsigned present;         /* the core type that it was on at its last reading, or NO_CORE_TYPE */
    bool is_moving;           /* a reading is changing `present`, and a signal handler must not */

    /* One for each slot. The groups were enabled at different moments, so a change from one's enabled time to
     * another's has to be made up for. */
    shared_u64 *offsets;
    uint64_t *changes; /* to the offsets, gathered during one reading */
};

/* One reading of all the groups. */
struct pass {
    struct core_types *types;
    struct destination to;
    unsigned core_type; /* of the group that is being read */
    unsigned before;    /* where the thread was at the last reading */
    unsigned now;

    struct reading clocks[CORE_TYPE_LIMIT]; /* added up over the target's threads */
    unsigned left;   /* a bit for each core type that the task has been away from since the last reading */
    unsigned unread; /* a bit for each core type whose clock could not be read */
};

/* Adds to an event's enabled time an amount that depends on where the thread is. */
static void add_enabled_time(const struct pass *pass, uint32_t slot, uint64_t as_before, uint64_t as_now)
{
    hwt_add_reading(pass->to, slot, (struct reading){.enabled = as_before});
    if (pass->now != pass->before)
        pass->types->changes[slot] += as_before - as_now;
}

/* True if the part's group gives its event's enabled time while the thread is on type `present`. */
static bool gives_enabled_time(const struct member *member, unsigned core_type, unsigned present)
{
    if (member->on_core_types_time || (member->core_types >> present & 1))
        return core_type == present;
    return core_type == (unsigned)__builtin_ctz(member->core_types);
}

static void add_part(void *context, const struct member *member, struct reading reading)
{
    const struct pass *pass = context;
    uint64_t as_before = gives_enabled_time(member, pass->core_type, pass->before) ? reading.enabled : 0;
    uint64_t as_now = gives_enabled_time(member, pass->core_type, pass->now) ? reading.enabled : 0;

    hwt_add_reading(pass->to, member->slot, (struct reading){reading.raw, 0, reading.running});
    add_enabled_time(pass, member->slot, as_before, as_now);
}

static void read_clocks(struct pass *pass)
{
    const struct core_types *types = pass->types;
    for (size_t i = 0; i < types->clock_count; i++) {
        struct group *clock = &types->clocks[i];
        struct reading times;
        if (!hwt_system_call_times(clock, &times)) {
            pass->unread |= 1U << clock->core_type;
            continue;
        }
        pass->clocks[clock->core_type] =
            hwt_reading_plus(pass->clocks[clock->core_type], EDGE_CLOSING, times);

        uint64_t elsewhere = times.enabled - times.running;
        uint64_t last = LOAD(types->time_elsewhere[i]);
        STORE(types->time_elsewhere[i], elsewhere);
        if (last != UNKNOWN_TIME && last != elsewhere)
            pass->left |= 1U << clock->core_type;
    }
}

/* While the thread is on a core type, the time there is the group's enabled time less the time elsewhere.
 * While it is not, it is the clock's running time. Each way uses the number of the clock's that is standing
 * still. */
static uint64_t share_of_clock(const struct pass *pass, unsigned core_type, unsigned present)
{
    const struct reading *clock = &pass->clocks[core_type];
    return core_type == present ? clock->running - clock->enabled : clock->running;
}

static void apply_clocks(const struct pass *pass)
{
    const struct plan *plan = pass->types->plan;
    struct failures *failures = pass->types->clocks[0].failures;

    for (const struct planned_group *group = plan->groups; group < plan->groups + plan->group_count;
         group++) {
        for (size_t i = 0; i < group->members.count; i++) {
            const struct member *member = &group->members.items[i];
            if (member->slot == NO_SLOT)
                continue;

            if (member->on_core_types_time)
                add_enabled_time(pass, member->slot, share_of_clock(pass, group->core_type, pass->before),
                                 share_of_clock(pass, group->core_type, pass->now));
            if (member->on_core_types_time && (member->core_types & pass->unread))
                hwt_report_failed_slot(failures, member->slot, SCALING_LOST);
            if (member->misses_other_types && !(member->core_types & ~(pass->left | pass->unread)))
                hwt_report_slot_once(failures, member->slot, SCALING_RAN_ELSEWHERE);
        }
    }
}

/* Reads either the groups of the core type that the thread was on, or all the others. */
static void read_groups(struct pass *pass, bool of_present_type, bool forwards)
{
    const struct core_types *types = pass->types;
    for (size_t i = 0; i < types->group_count; i++) {
        struct group *group = &types->groups[forwards ? i : types->group_count - 1 - i];
        if ((group->core_type == pass->before) != of_present_type)
            continue;

        pass->core_type = group->core_type;
        hwt_system_call_read(group, add_part, pass);
    }
}

static void finish_move(struct core_types *types, unsigned core_type)
{
    for (size_t slot = 0; slot < types->plan->events.count; slot++) {
        STORE(types->offsets[slot], types->offsets[slot] + types->changes[slot]);
        types->changes[slot] = 0;
    }
    STORE(types->present, core_type);
}

static void add_offsets(const struct core_types *types, struct destination to)
{
    for (size_t slot = 0; slot < types->plan->events.count; slot++)
        if (LOAD(types->offsets[slot]))
            hwt_add_reading(to, slot, (struct reading){.enabled = LOAD(types->offsets[slot])});
}

/* The group that gives the enabled time is read last at an opening and first at a closing, and also first
 * when the thread has moved. The clocks lie between it and the other types' groups. So whatever runs between
 * two reads can add to running time alone, and never looks like multiplexing. */
static void add(struct reader *reader, struct destination to, [[maybe_unused]] uint64_t now)
{
    struct core_types *types = (struct core_types *)reader;
    bool may_move = types->followed_thread && types->followed_thread == hwt_thread_token && !types->is_moving;
    if (may_move) {
        types->is_moving = true;
        COMPILER_BARRIER();
    }

    struct pass pass = {.types = types, .to = to, .before = LOAD(types->present)};
    pass.now = may_move ? hwt_core_type_of(types->plan, hwt_sys_cpu()) : pass.before;
    if (pass.now != NO_CORE_TYPE)
        pass.left = ~(1U << pass.now);
    add_offsets(types, to);

    bool present_first = to.edge == EDGE_CLOSING || pass.now != pass.before;
    read_groups(&pass, present_first, present_first);
    read_clocks(&pass);
    read_groups(&pass, !present_first, present_first);
    if (types->clock_count)
        apply_clocks(&pass);

    if (pass.now != pass.before)
        finish_move(types, pass.now);
    if (may_move) {
        COMPILER_BARRIER();
        types->is_moving = false;
    }
}

static void forget_time_elsewhere(struct reader *reader)
{
    struct core_types *types = (struct core_types *)reader;
    for (size_t i = 0; i < types->clock_count; i++)
        STORE(types->time_elsewhere[i], UNKNOWN_TIME);
}

struct reader *hwt_core_types_open(struct pool *pool, const struct plan *plan, struct group *groups,
                                   size_t count)
{
    static const struct way_of_reading way = {
        .name = SYSTEM_CALL_NAME, .add = add, .switched = forget_time_elsewhere};

    size_t clock_count = 0;
    while (clock_count < count && groups[clock_count].kind == GROUP_CORE_TYPE_CLOCK)
        clock_count++;

    struct core_types *types = POOL_ARRAY(pool, struct core_types, 1);
    shared_u64 *offsets = POOL_ARRAY(pool, shared_u64, 2 * plan->events.count);
    shared_u64 *time_elsewhere = POOL_ARRAY(pool, shared_u64, clock_count);
    if (!types || !offsets || !time_elsewhere)
        return nullptr;

    *types = (struct core_types){.reader.way = &way,
                                 .plan = plan,
                                 .clocks = groups,
                                 .clock_count = clock_count,
                                 .time_elsewhere = time_elsewhere,
                                 .groups = groups + clock_count,
                                 .group_count = count - clock_count,
                                 .present = NO_CORE_TYPE,
                                 .offsets = offsets,
                                 .changes = offsets + plan->events.count};
    if (hwt_target_includes_caller(&plan->target))
        types->followed_thread = hwt_thread_token;
    return &types->reader;
}
