/* An open kernel group, and the way of reading that always works: read(). */
#ifndef HWT_READ_GROUP_H
#define HWT_READ_GROUP_H

#include "plan/plan.h"
#include "read/reading.h"
#include "sys/read.h"

struct counter {
    int descriptor;
    uint32_t slot; /* the member's, kept at hand */
    uint64_t id;   /* the kernel's, which shows that the descriptor is still ours; 0 if there is no host */
    const struct member *member;
    bool armable;        /* it was opened so that the tripwire can arm it */
    struct reading last; /* stands in for every read once the host has closed the descriptor */
};

struct group {
    struct counter *counters; /* the leader first */
    size_t count;
    enum group_kind kind;
    struct place place;
    bool one_by_one;     /* a group read fails with ECHILD while inheriting threads come and go */
    bool has_reader;     /* even so it is tried first, through a dummy leader that alone is read as a group */
    bool starts_at_exec; /* the kernel switches it on */
    bool closed;         /* the host has closed one of its descriptors */
    hwtally_counters *set; /* to be marked if a read fails */
};

/* As a group read lays it out. */
struct group_counts {
    uint64_t count;
    uint64_t enabled;
    uint64_t running;
    uint64_t raw[GROUP_LIMIT];
};

/* The host may close any descriptor and use its number again, so this comes before every use of one. */
ALWAYS_INLINE bool hwt_counter_is_open(const struct counter *counter)
{
    uint64_t id = LOAD(counter->id);
    return !id || hwt_sys_perf_id(LOAD(counter->descriptor)) == id;
}

/* Closes the descriptor if it is still ours. */
void hwt_counter_close(const struct counter *counter);

/* These are safe in a signal handler. A failure marks the group's slots as lost or as interrupted. */
/* Gives the enabled time of a group that is not inherited. */
uint64_t hwt_group_add(struct group *group, struct destination to);
void hwt_group_switch(struct group *group, bool on);
/* Looks at every descriptor, and tells the set if the host has closed one. */
bool hwt_group_was_closed(struct group *group);
/* For a read that failed. True if the host is the cause, in which case `counts` are the last that were read.
 */
bool hwt_group_read_failed(struct group *group, struct group_counts *counts);

/* A pinned group that has lost its place reads as 0 bytes, and one that has lost a member as too few. */
ALWAYS_INLINE bool hwt_counter_read(const struct counter *counter, void *buffer, size_t size)
{
    return hwt_counter_is_open(counter) &&
           hwt_sys_perf_read(LOAD(counter->descriptor), buffer, size) == (long)size;
}

ALWAYS_INLINE bool hwt_group_try_read(struct group *group, struct group_counts *counts)
{
    size_t size = offsetof(struct group_counts, raw) + group->count * sizeof *counts->raw;
    if (UNLIKELY(LOAD(group->closed) || !hwt_counter_read(group->counters, counts, size)))
        return false;
    for (size_t i = 0; i < group->count; i++)
        hwt_store_reading(&group->counters[i].last,
                          (struct reading){counts->raw[i], counts->enabled, counts->running});
    return true;
}

ALWAYS_INLINE bool hwt_group_read(struct group *group, struct group_counts *counts)
{
    return LIKELY(hwt_group_try_read(group, counts)) || hwt_group_read_failed(group, counts);
}

#endif
