#include "read/group.h"

#include "set/inside.h"

void hwt_counter_close(const struct counter *counter)
{
    if (hwt_counter_is_open(counter))
        hwt_sys_close(counter->descriptor);
}

bool hwt_group_was_closed(struct group *group)
{
    for (size_t i = 0; i < group->count && !LOAD(group->closed); i++) {
        if (hwt_counter_is_open(&group->counters[i]))
            continue;
        STORE(group->closed, true);
        STORE(group->set->was_closed, true);
        STORE(group->set->has_failed, true);
    }
    return LOAD(group->closed);
}

static void flag_slots(const struct group *group, enum scaling_flag flag)
{
    for (size_t i = 0; i < group->count; i++)
        if (group->counters[i].slot != NO_SLOT)
            hwt_set_flag(group->set, group->counters[i].slot, flag);
}

/* True if the last readings are to stand in. */
static bool note_failed_read(struct group *group)
{
    bool closed = hwt_group_was_closed(group);
    flag_slots(group, closed ? SCALING_INTERRUPTED : SCALING_LOST);
    if (closed && (LOAD(group->set->state) & STATE_RUNNING))
        STORE(group->set->totals_were_interrupted, true);
    return closed;
}

bool hwt_group_read_failed(struct group *group, struct group_counts *counts)
{
    if (!note_failed_read(group))
        return false;
    struct reading leaders = hwt_load_reading(&group->counters[0].last);
    counts->enabled = leaders.enabled;
    counts->running = leaders.running;
    for (size_t i = 0; i < group->count; i++)
        counts->raw[i] = LOAD(group->counters[i].last.raw);
    return true;
}

static void add_member(struct destination to, const struct member *member, struct reading reading)
{
    if (member->shares_time)
        reading.enabled = 0;
    if (member->slot != NO_SLOT)
        hwt_add_reading(to, member->slot, reading);
}

static void add_one_by_one(struct group *group, struct destination to)
{
    for (size_t i = group->has_reader; i < group->count; i++) {
        struct counter *counter = &group->counters[i];
        struct reading reading;
        if (!LOAD(group->closed) && hwt_counter_read(counter, &reading, sizeof reading))
            hwt_store_reading(&counter->last, reading);
        else if (note_failed_read(group))
            reading = hwt_load_reading(&counter->last);
        else
            return;
        add_member(to, counter->member, reading);
    }
}

uint64_t hwt_group_add(struct group *group, struct destination to)
{
    struct group_counts counts;
    if (!group->one_by_one) {
        if (!hwt_group_read(group, &counts))
            return 0;
    } else if (!group->has_reader || !hwt_group_try_read(group, &counts)) {
        add_one_by_one(group, to);
        return 0;
    }

    for (size_t i = 0; i < group->count; i++)
        add_member(to, group->counters[i].member,
                   (struct reading){counts.raw[i], counts.enabled, counts.running});
    return counts.enabled;
}

void hwt_group_switch(struct group *group, bool on)
{
    const struct counter *leader = group->counters;
    if (!hwt_counter_is_open(leader))
        hwt_group_was_closed(group);
    else if (hwt_sys_perf_switch(leader->descriptor, on) < 0 && on)
        flag_slots(group, SCALING_LOST);
}
