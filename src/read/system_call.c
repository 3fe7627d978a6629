/* One read() for the whole group where the kernel allows that, and otherwise one for each counter. */
#include "read/system_call.h"

struct system_call {
    struct reader reader;
    struct group *group;
};

ALWAYS_INLINE void pass_on(reading_callback *take, void *context, const struct counter *counter,
                           struct reading reading)
{
    if (counter->slot != NO_SLOT)
        take(context, counter->member, reading);
}

/* False if there is no reading at all, fresh or old. */
static bool read_alone(struct group *group, struct counter *counter, struct reading *reading)
{
    if (!LOAD(group->closed) && hwt_counter_read(counter, reading, sizeof *reading)) {
        hwt_store_reading(&counter->last, *reading);
        return true;
    }

    *reading = hwt_load_reading(&counter->last);
    return hwt_group_report_failed_read(group);
}

static void read_one_by_one(struct group *group, reading_callback *take, void *context)
{
    size_t first = group->has_leader_for_group_read ? 1 : 0;
    for (size_t i = first; i < group->count; i++) {
        struct counter *counter = &group->counters[i];
        struct reading reading;
        if (!read_alone(group, counter, &reading))
            return;
        pass_on(take, context, counter, reading);
    }
}

/* Inline, because each frame between a system call and its caller costs a mispredicted return. */
ALWAYS_INLINE uint64_t read_group(struct group *group, reading_callback *take, void *context)
{
    struct group_counts counts;
    if (!group->is_inherited) {
        if (!hwt_group_read(group, &counts))
            return 0;
    } else if (!group->has_leader_for_group_read || !hwt_group_try_read(group, &counts)) {
        read_one_by_one(group, take, context);
        return 0;
    }

    for (size_t i = 0; i < group->count; i++)
        pass_on(take, context, &group->counters[i],
                (struct reading){counts.raw[i], counts.enabled, counts.running});
    return counts.enabled;
}

void hwt_system_call_read(struct group *group, reading_callback *take, void *context)
{
    read_group(group, take, context);
}

bool hwt_system_call_times(struct group *group, struct reading *times)
{
    if (group->is_inherited)
        return read_alone(group, group->counters, times);

    struct group_counts counts;
    if (!hwt_group_read(group, &counts))
        return false;
    *times = (struct reading){0, counts.enabled, counts.running};
    return true;
}

static inline void add_to_destination(void *destination, const struct member *member, struct reading reading)
{
    hwt_add_reading(*(const struct destination *)destination, member->slot, reading);
}

uint64_t hwt_system_call_add(struct group *group, struct destination to)
{
    return read_group(group, add_to_destination, &to);
}

static void add(struct reader *reader, struct destination to, [[maybe_unused]] uint64_t now)
{
    read_group(((struct system_call *)reader)->group, add_to_destination, &to);
}

struct reader *hwt_system_call_open(struct pool *pool, struct group *group)
{
    static const struct way_of_reading way = {.name = SYSTEM_CALL_NAME, .add = add};

    struct system_call *call = POOL_ARRAY(pool, struct system_call, 1);
    if (!call)
        return nullptr;
    *call = (struct system_call){.reader.way = &way, .group = group};
    return &call->reader;
}
