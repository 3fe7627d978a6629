/* Follows the counted thread from one core type to another, and keeps each event's enabled time continuous.
 */
#include "read/core_types.h"

#include "read/system_call.h"
#include "sys/process.h"

/* For a target that does not include the caller, and until the first reading. */
enum { NO_CORE_TYPE = CORE_TYPE_LIMIT };

struct core_types {
    struct reader reader;
    const struct plan *plan;
    struct group *groups;
    size_t group_count;

    uint64_t followed_thread; /* its token, or 0 if the caller is not counted */
    unsigned present;         /* the core type that it was on at its last reading */
    bool is_moving;           /* a reading is changing `present`, and a signal handler must not */

    /* One for each slot. The groups were enabled at different moments, so a change from one's enabled time to
     * another's has to be made up for. */
    uint64_t *offsets;
    uint64_t *changes; /* to the offsets, gathered during one reading */
};

/* One reading of all the groups. */
struct pass {
    struct core_types *types;
    struct destination to;
    unsigned core_type; /* of the group that is being read */
    unsigned before;    /* where the thread was at the last reading */
    unsigned now;
};

/* What one core type's part of an event adds to the event's enabled time, with the thread on type `present`.
 */
static uint64_t enabled_time_from(const struct member *member, unsigned core_type, unsigned present,
                                  struct reading reading)
{
    unsigned source = present;
    if (!(member->core_types >> present & 1))
        source = (unsigned)__builtin_ctz(member->core_types);
    return core_type == source ? reading.enabled : 0;
}

static void add_part(void *context, const struct member *member, struct reading reading)
{
    const struct pass *pass = context;
    uint64_t enabled = enabled_time_from(member, pass->core_type, pass->before, reading);
    if (pass->now != pass->before)
        pass->types->changes[member->slot] +=
            enabled - enabled_time_from(member, pass->core_type, pass->now, reading);

    hwt_add_reading(pass->to, member->slot, (struct reading){reading.raw, enabled, reading.running});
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
        hwt_system_call_visit(group, add_part, pass);
    }
}

static unsigned core_type_of_caller(const struct core_types *types)
{
    int cpu = hwt_sys_cpu();
    for (size_t i = 0; i < types->group_count && cpu >= 0; i++) {
        unsigned core_type = types->groups[i].core_type;
        if (hwt_numbers_hold(&types->plan->core_type_cpus[core_type], (unsigned)cpu))
            return core_type;
    }
    return NO_CORE_TYPE;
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
 * when the thread has moved. So whatever runs between two reads can add to running time alone, and never
 * looks like multiplexing. */
static void add(struct reader *reader, struct destination to, uint64_t now)
{
    (void)now;
    struct core_types *types = (struct core_types *)reader;
    bool may_move = types->followed_thread && types->followed_thread == hwt_thread_token && !types->is_moving;
    if (may_move) {
        types->is_moving = true;
        COMPILER_BARRIER();
    }

    struct pass pass = {.types = types, .to = to, .before = LOAD(types->present)};
    pass.now = may_move ? core_type_of_caller(types) : pass.before;
    add_offsets(types, to);

    bool present_first = to.edge == EDGE_CLOSING || pass.now != pass.before;
    read_groups(&pass, present_first, present_first);
    read_groups(&pass, !present_first, present_first);

    if (pass.now != pass.before)
        finish_move(types, pass.now);
    if (may_move) {
        COMPILER_BARRIER();
        types->is_moving = false;
    }
}

struct reader *hwt_core_types_open(struct pool *pool, const struct plan *plan, struct group *groups,
                                   size_t count)
{
    static const struct way_of_reading way = {.name = SYSTEM_CALL_NAME, .add = add};

    struct core_types *types = POOL_ARRAY(pool, struct core_types, 1);
    uint64_t *offsets = POOL_ARRAY(pool, uint64_t, 2 * plan->events.count);
    if (!types || !offsets)
        return NULL;

    *types = (struct core_types){.reader.way = &way,
                                 .plan = plan,
                                 .groups = groups,
                                 .group_count = count,
                                 .present = NO_CORE_TYPE,
                                 .offsets = offsets,
                                 .changes = offsets + plan->events.count};
    if (hwt_target_includes_caller(&plan->target))
        types->followed_thread = hwt_thread_token;
    return &types->reader;
}
