/* An open set of counters, as the rest of the library sees it. */
#ifndef HWT_SET_INSIDE_H
#define HWT_SET_INSIDE_H

#include "read/registers.h"
#include "read/rusage.h"
#include "read/tripwire.h"
#include "set/set.h"

/* A number for the calling thread that, unlike its pthread_t, no later thread will have. 0 until it opens a
 * set. */
extern THREAD_LOCAL uint64_t hwt_thread_token;

/* The totals exist twice. A start or pause writes the spare copy and then switches over, so that a reader,
 * even a signal handler that interrupted it, always has a whole copy. While the set runs, a copy holds the
 * totals less the counters' readings at the start; adding their present readings gives the totals. */
struct totals {
    struct reading *readings;
    uint64_t wall_ns;
};

typedef uint64_t word_pair __attribute__((vector_size(16)));
typedef double real_pair __attribute__((vector_size(16)));

/* A value as it was last read, and masks of all ones for the parts of it that advance with time. */
struct recent {
    hwtally_value value;
    word_pair clock_mask;
    word_pair time_mask;
};

enum { STATE_COPY = 1, STATE_RUNNING = 2, STATE_STEP = 4 };

struct hwtally_counters {
    const uint64_t *process_mark; /* holds `mark` in the process that opened the set, and in no other */
    uint64_t mark;
    uint64_t
        fast_token; /* the thread that may read without a system call; one that no thread has if none may */
    uint64_t state;
    size_t size;
    size_t span;     /* the slots up to the last that is available; the rest need no reading */
    bool busy;       /* that thread is in the middle of a read, so a signal handler must take the plain way */
    bool has_extras; /* there is more to read than the tripwire */
    bool has_hardware; /* some of that is on the CPU's own PMU */
    bool switched_on;
    bool has_been_on;
    bool has_failed; /* a read has, since a marker last saw to that; the outcomes say which */
    bool was_closed; /* the host has closed descriptors of the set, and they have not been replaced */
    struct outcome *outcomes;
    struct totals totals[2];
    struct recent *recent;
    struct tripwire tripwire;
    struct registers registers;
    struct reading *hardware; /* holds the hardware counts while the rest is read; otherwise zero */
    struct reading *zeros;

    struct group *groups; /* software, other, core; the tripwire's is the first */
    size_t group_count;
    size_t first_core_group;
    struct switch_log log;
    struct accounts accounts;
    uint64_t opener_token;
    uint64_t *own_share; /* what each slot counts of one reading of the set; NULL if that is nothing */
    uint64_t own_readings;
    int fast_read_refusal; /* the negative errno that ruled out a fast way of reading */

    bool totals_were_interrupted; /* since the last reset, a read found them closed while the set ran */
    bool cannot_reopen;
    int opener_process;
    int opener_thread;

    struct counter anchors[2];
    size_t anchor_count;
    size_t descriptors;
    const struct plan *plan;
    struct plan *owned_plan;
    struct pool pool;
};

ALWAYS_INLINE bool hwt_set_is_stale(const hwtally_counters *set)
{
    return UNLIKELY(LOAD(*set->process_mark) != set->mark);
}

/* 0, or why the handle cannot be used. */
ALWAYS_INLINE int hwt_check_handle(const hwtally_counters *set)
{
    if (UNLIKELY(!set))
        return -EINVAL;
    return hwt_set_is_stale(set) ? -ESTALE : 0;
}

/* Notes a failed read of the slot, until the next reset. */
static inline void hwt_set_flag(hwtally_counters *set, uint32_t slot, enum scaling_flag flag)
{
    STORE(set->has_failed, true);
    __atomic_fetch_or(&set->outcomes[slot].scaling.flags, flag, __ATOMIC_RELAXED);
}

/* Takes a flag off every slot. True if any had it. */
bool hwt_set_clear_flag(hwtally_counters *set, enum scaling_flag flag);

/* Opens the plan's groups at each place. Gives the number of places that still existed, or a negative errno.
 * `*with_tripwire` asks for the first group to be fit for one, and is cleared if it is not. */
int hwt_set_attach(hwtally_counters *set, const struct places *places, bool *with_tripwire);
size_t hwt_descriptors_needed(const struct plan *plan, const struct places *places);

/* Those that are still ours. */
void hwt_set_close_descriptors(hwtally_counters *set);

/* Opens a copy of a group's counters into `fresh`: all of them, or none. */
int hwt_group_open_again(const struct group *group, struct counter *fresh);
/* Replaces the counters of a set whose descriptors the host has closed. The new ones start from zero, so no
 * interval may span this. False if it could not be done; the set then goes on with its last readings. */
bool hwt_set_reopen(hwtally_counters *set);

#endif
