#include "count/group.h"

#include "count/set.h"

static void lose(const struct group *group)
{
    STORE(group->set->has_failed, true);
    for (size_t i = 0; i < group->count; i++) {
        uint32_t slot = group->counters[i].member->slot;
        if (slot != NO_SLOT)
            __atomic_fetch_or(&group->set->outcomes[slot].scaling.flags, SCALING_LOST, __ATOMIC_RELAXED);
    }
}

/* A pinned group that has lost its place reads as 0 bytes. */
static bool read_words(const struct group *group, size_t index, void *words, size_t count)
{
    if (hwt_sys_perf_read(group->counters[index].descriptor, words, count) ==
        (long)(count * sizeof(uint64_t)))
        return true;
    lose(group);
    return false;
}

bool hwt_group_read(const struct group *group, struct group_counts *counts)
{
    return read_words(group, 0, counts, 3 + group->count);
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
        for (size_t i = 0; i < group->count && read_words(group, i, &reading, 3); i++)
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
        lose(group);
}
