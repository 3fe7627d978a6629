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

static void add_one_by_one(const struct group *group, struct sink sink)
{
    struct reading reading;
    for (size_t i = group->has_reader;
         i < group->count && hwt_group_read_bytes(group, i, &reading, sizeof reading); i++)
        add_member(sink, group->counters[i].member, reading);
}

uint64_t hwt_group_add(const struct group *group, struct sink sink)
{
    struct group_counts counts;
    if (group->one_by_one &&
        !(group->has_reader && hwt_group_try_read(group, 0, &counts, hwt_group_size(group)))) {
        add_one_by_one(group, sink);
        return 0;
    }
    if (!group->one_by_one && !hwt_group_read(group, &counts))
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
