/* A way of reading a thread's own hardware counters from user space: rdpmc on x86-64, mrs on arm64.
 *
 * The counts come from the registers, inline. The reader's `add` gives only the times. Those come from the
 * last read() and the clock, for as long as the groups' pages show that none has been scheduled or
 * rotated; the page's own clock is missing in most VMs.
 *
 * Only the counted thread may read its registers. */
#ifndef HWT_READ_REGISTERS_H
#define HWT_READ_REGISTERS_H

#include "read/group.h"
#include "read/reader.h"
#include "sys/register.h"

struct mapped_counter {
    perf_page *page;
    uint32_t slot;
    uint32_t position; /* in its group */
    struct mapped_group *owner;
};

struct registers {
    struct reader reader;
    bool is_open;
    struct mapped_counter *counters; /* instructions come last, to be nearest to the measured code */
    struct mapped_counter *last;
    size_t count;
    struct mapped_group *groups;
    size_t group_count;

    struct reader_list system_calls; /* they read the same groups */
    size_t slot_count;
    size_t first_slot; /* the counters' slots all lie from this one up to `end_slot` */
    size_t end_slot;
    struct reading *kept; /* one for each slot: what the system calls last gave */
    struct reading *pace; /* one for each slot: 1 for each of its two times that is advancing */
    uint64_t moment;      /* when `kept` was read */
    bool times_are_kept;  /* `kept` and the clock give the present times, unless a page has moved */
};

/* Maps every counter of the groups, or none. */
int hwt_registers_open(struct registers *registers, struct pool *pool, struct group *groups, size_t count,
                       struct reader_list system_calls, size_t slot_count);
/* The present raw count of one slot, over all core types. */
uint64_t hwt_registers_count_of(const struct registers *registers, uint32_t slot);

/* The out-of-line half of hwt_register_count. */
uint64_t hwt_count_without_register(const struct mapped_counter *counter);

/* The kernel's counter is `width` bits wide and may start negative. */
ALWAYS_INLINE uint64_t hwt_sign_extended(uint64_t bits, unsigned width)
{
    unsigned spare = (64 - width) & 63;
    return (uint64_t)((int64_t)(bits << spare) >> spare);
}

/* False if the counter has no register now. The two loads of the lock pair with the two increments in the
 * kernel's perf_event_update_userpage, which runs on this CPU. */
ALWAYS_INLINE bool hwt_try_register(const struct mapped_counter *counter, uint64_t *count)
{
    perf_page *page = counter->page;
    for (;;) {
        uint32_t lock = page->lock;
        uint32_t index = page->index;
        uint64_t bits = 0;
        if (UNLIKELY(!index || !page->cap_user_rdpmc || !hwt_sys_read_register(index, &bits)))
            return false;

        *count = (uint64_t)page->offset + hwt_sign_extended(bits, page->pmc_width);
        if (LIKELY(page->lock == lock))
            return true;
    }
}

ALWAYS_INLINE uint64_t hwt_register_count(const struct mapped_counter *counter)
{
    uint64_t count = 0;
    if (LIKELY(hwt_try_register(counter, &count)))
        return count;
    return hwt_count_without_register(counter);
}

ALWAYS_INLINE void hwt_add_register_count(const struct mapped_counter *counter, struct destination to)
{
    shared_u64 *raw = hwt_destination_slot(to, counter->slot);
    uint64_t before = LOAD(*raw);
    STORE(*raw, before + (uint64_t)to.edge * hwt_register_count(counter));
}

/* Whether a reading takes in the last counter, or leaves it to a caller that reads it nearer to the measured
 * code. */
enum innermost { WITHOUT_INNERMOST, WITH_INNERMOST };

/* A closing goes through the counters backwards, so that their intervals nest. */
ALWAYS_INLINE void hwt_registers_add_counts(const struct registers *registers, struct destination to,
                                            enum innermost innermost)
{
    const struct mapped_counter *first = registers->counters;
    const struct mapped_counter *end = innermost == WITH_INNERMOST ? registers->last + 1 : registers->last;

    if (to.edge == EDGE_OPENING) {
        for (const struct mapped_counter *counter = first; counter < end; counter++)
            hwt_add_register_count(counter, to);
    } else {
        while (end > first)
            hwt_add_register_count(--end, to);
    }
}

#endif
