/* The inside of a set, which only this folder and the markers' hot path may see. */
#ifndef HWT_SET_INSIDE_H
#define HWT_SET_INSIDE_H

#include "read/value.h"
#include "set/readers.h"

/* While the set runs, these hold the totals less the counters' readings at the start, so adding the present
 * readings gives the totals. totals.h says why there are two copies. */
struct totals {
    struct reading *readings;
    shared_u64 wall_ns;
};

/* Some tracepoints, such as raw_syscalls:sys_enter, count the system calls that read them. Simulated
 * instructions and branches include the library's. */
struct own_cost {
    bool is_taken_off;
    uint64_t *per_reading; /* what each slot counts of one reading of the set */
    shared_u64 readings;   /* how many the counted threads have made */
};

struct opener {
    const shared_u64 *process_mark; /* holds `mark` in the process that opened the set, and in no other */
    uint64_t mark;
    uint64_t token;
    int process;
    int thread;
};

struct hwtally_counters {
    struct opener opener;
    shared_u64 state; /* see totals.h */
    size_t size;
    size_t span; /* the slots up to the last that is available; the rest need no reading */
    struct totals totals[2];
    struct failures failures;
    bool switched_on; /* the kernel's counters are enabled, which a pause does not change */
    bool has_been_on;
    bool cannot_reopen;
    struct readers readers;

    struct reading *zeros; /* one for each slot */
    struct own_cost own_cost;
    struct open_groups groups;
    size_t reserved_descriptors;
    const struct plan *plan;
    struct plan *owned_plan; /* the same, if it is to be freed with the set */
    struct pool pool;
};

/* True in a forked child. */
ALWAYS_INLINE bool hwt_set_is_stale(const hwtally_counters *set)
{
    return UNLIKELY(LOAD(*set->opener.process_mark) != set->opener.mark);
}

/* hwt_set_check, inline. */
ALWAYS_INLINE int hwt_check_handle(const hwtally_counters *set)
{
    if (UNLIKELY(!set))
        return -EINVAL;
    return hwt_set_is_stale(set) ? -ESTALE : 0;
}

ALWAYS_INLINE const struct scaling *hwt_scaling_of(const hwtally_counters *set, size_t slot)
{
    return &set->failures.outcomes[slot].scaling;
}

/* Takes scaling flags off every slot. True if any had one of them. */
bool hwt_set_clear_flags(hwtally_counters *set, uint32_t flags);

/* Replaces the counters of a set whose descriptors the host has closed. The new ones start from zero, so no
 * interval may span this. False if it could not be done; the set then goes on with its last readings. */
bool hwt_set_reopen(hwtally_counters *set);

#endif
