/* A group of counters that is open in the kernel. The system call, the tripwire and the registers are all
 * ways of reading such groups, and the last two fall back on the read() that is here. */
#ifndef HWT_READ_GROUP_H
#define HWT_READ_GROUP_H

#include "plan/contents.h"
#include "read/failures.h"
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
    uint8_t core_type;
    struct place place;

    /* Reading an inherited group as a whole fails with ECHILD while threads come and go, so its counters are
     * opened to be read one by one. A dummy leader that alone has PERF_FORMAT_GROUP lets the whole be tried
     * first. */
    bool is_inherited;
    bool has_leader_for_group_read;

    bool starts_at_exec; /* the kernel switches it on */
    bool closed;         /* the host has closed one of its descriptors */
    struct failures *failures;
};

/* As a read() with PERF_FORMAT_GROUP lays it out. */
struct group_counts {
    uint64_t count;
    uint64_t enabled;
    uint64_t running;
    uint64_t raw[GROUP_LIMIT];
};

/* For how long the times of a read() may be carried forward by our own clock. The kernel's clock and ours
 * drift apart, if only by parts in a million. */
enum { READING_KEPT_FOR_NS = 100'000'000 };

/* Closes the descriptor if it is still ours. */
void hwt_counter_close(const struct counter *counter);

/* All that follows is safe in a signal handler. */

void hwt_group_switch(struct group *group, bool on);
/* Looks at every descriptor, and reports it if the host has closed one. */
bool hwt_group_was_closed(struct group *group);
/* Marks the group's slots after a read that failed. True if the host has closed a descriptor, in which case
 * the counters' last readings are to stand in. */
bool hwt_group_report_failed_read(struct group *group);
/* The same, and if it gives true it also puts those last readings in `counts`. */
bool hwt_group_use_last_counts(struct group *group, struct group_counts *counts);

/* The host may close any descriptor and use its number again, so this comes before every use of one. */
ALWAYS_INLINE bool hwt_counter_is_open(const struct counter *counter)
{
    uint64_t id = LOAD(counter->id);
    return !id || hwt_sys_perf_id(LOAD(counter->descriptor)) == id;
}

/* A pinned group that has lost its place reads as 0 bytes, and one that has lost a member as too few. */
ALWAYS_INLINE bool hwt_counter_read(const struct counter *counter, void *buffer, size_t size)
{
    if (!hwt_counter_is_open(counter))
        return false;
    return hwt_sys_perf_read(LOAD(counter->descriptor), buffer, size) == (long)size;
}

/* Reads the whole group at once, and reports no failure. */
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

/* False if there are no counts at all, fresh or old. */
ALWAYS_INLINE bool hwt_group_read(struct group *group, struct group_counts *counts)
{
    if (LIKELY(hwt_group_try_read(group, counts)))
        return true;
    return hwt_group_use_last_counts(group, counts);
}

#endif
