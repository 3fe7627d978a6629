/* Switching a group, and what happens when it cannot be read. */
#include "read/group.h"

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
        STORE(group->failures->was_closed, true);
        STORE(group->failures->has_failed, true);
    }
    return LOAD(group->closed);
}

static void flag_slots(const struct group *group, enum scaling_flag flag)
{
    for (size_t i = 0; i < group->count; i++)
        if (group->counters[i].slot != NO_SLOT)
            hwt_report_failed_slot(group->failures, group->counters[i].slot, flag);
}

bool hwt_group_report_failed_read(struct group *group)
{
    if (!hwt_group_was_closed(group)) {
        flag_slots(group, SCALING_LOST);
        return false;
    }

    flag_slots(group, SCALING_INTERRUPTED);
    STORE(group->failures->has_lost_counts, true);
    return true;
}

bool hwt_group_use_last_counts(struct group *group, struct group_counts *counts)
{
    if (!hwt_group_report_failed_read(group))
        return false;

    struct reading leaders = hwt_load_reading(&group->counters[0].last);
    counts->enabled = leaders.enabled;
    counts->running = leaders.running;
    for (size_t i = 0; i < group->count; i++)
        counts->raw[i] = LOAD(group->counters[i].last.raw);
    return true;
}

void hwt_group_switch(struct group *group, bool on)
{
    const struct counter *leader = group->counters;
    if (!hwt_counter_is_open(leader)) {
        hwt_group_was_closed(group);
        return;
    }

    int result = hwt_sys_perf_switch(leader->descriptor, on);
    if (result < 0 && on)
        flag_slots(group, SCALING_LOST);
}
