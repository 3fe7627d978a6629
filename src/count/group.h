/* An open kernel group, and the way of reading that always works: read(). */
#ifndef HWT_COUNT_GROUP_H
#define HWT_COUNT_GROUP_H

#include "count/plan.h"
#include "count/sink.h"
#include "sys/read.h"

#define READ_TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

struct counter {
    int descriptor;
    uint32_t slot; /* the member's, kept at hand */
    const struct member *member;
};

struct group {
    struct counter *counters; /* the leader first */
    size_t count;
    enum group_kind kind;
    bool one_by_one;     /* a group read fails with ECHILD while inheriting threads come and go */
    bool has_reader;     /* even so it is tried first, through a dummy leader that alone is read as a group */
    bool starts_at_exec; /* the kernel switches it on */
    hwtally_counters *set; /* to be marked if a read fails */
};

/* As a group read lays it out. */
struct group_counts {
    uint64_t count;
    uint64_t enabled;
    uint64_t running;
    uint64_t raw[GROUP_LIMIT];
};

/* These are safe in a signal handler. A failure marks the group's slots as lost. */
void hwt_group_lose(const struct group *group);
/* Gives the enabled time of a group that is not inherited. */
uint64_t hwt_group_add(const struct group *group, struct sink sink);
void hwt_group_switch(const struct group *group, bool on);

ALWAYS_INLINE size_t hwt_group_size(const struct group *group)
{
    return offsetof(struct group_counts, raw) + group->count * sizeof(uint64_t);
}

/* A pinned group that has lost its place reads as 0 bytes. */
ALWAYS_INLINE bool hwt_group_try_read(const struct group *group, size_t index, void *buffer, size_t size)
{
    return hwt_sys_perf_read(group->counters[index].descriptor, buffer, size) == (long)size;
}

ALWAYS_INLINE bool hwt_group_read_bytes(const struct group *group, size_t index, void *buffer, size_t size)
{
    if (LIKELY(hwt_group_try_read(group, index, buffer, size)))
        return true;
    hwt_group_lose(group);
    return false;
}

ALWAYS_INLINE bool hwt_group_read(const struct group *group, struct group_counts *counts)
{
    return hwt_group_read_bytes(group, 0, counts, hwt_group_size(group));
}

#endif
