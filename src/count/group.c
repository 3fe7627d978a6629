#include "count/group.h"

#include "count/set.h"

void hwt_group_lose(const struct group *group)
{
    for (size_t i = 0; i < group->count; i++)
        if (group->counters[i].slot != NO_SLOT)
            hwt_set_lose(group->set, group->counters[i].slot);
}

static void add_member(struct sink sink, const struct member *member, struct reading reading)
{
    if (member->shares_time)
        reading.enabled = 0;
    if (member->slot != NO_SLOT)
        hwt_sink_add(sink, member->slot, reading);
}

uint64_t hwt_group_add(const struct group *group, struct sink sink)
{
    if (group->one_by_one) {
        struct reading reading = {0};
        for (size_t i = 0; i < group->count && hwt_group_read_bytes(group, i, &reading, sizeof reading); i++)
            add_member(sink, group->counters[i].member, reading);
        return reading.enabled;
    }
    struct group_counts counts;
    if (!hwt_group_read(group, &counts))
        return 0;
    for (size_t i = 0; i < group->count; i++)
        add_member(sink, group->counters[i].member,
                   (struct reading){counts.raw[i], counts.enabled, counts.running});
    return counts.enabled;
}

void hwt_group_switch(const struct group *group, bool on)
{
    if (hwt_sys_perf_switch(group->counters[0].descriptor, on) < 0 && on)
        hwt_group_lose(group);
}
