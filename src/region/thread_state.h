/* A thread's own state for regions: its counters, its stack of open calls, and its index of entries. */
#ifndef HWT_REGION_THREAD_STATE_H
#define HWT_REGION_THREAD_STATE_H

#include "region/recording.h"

/* An open call. `wall_ns` and `base` are the entry's totals less the clock and the counters at the begin, so
 * adding the readings at the end gives the new totals. */
struct frame {
    struct ledger_entry *entry;
    const char
        *name; /* the caller's pointer: only compared, never read. nullptr before the frame's first use */
    uint64_t wall_ns;
    struct reading base[];
};

struct index_slot {
    uint64_t hash; /* of the name and the parent */
    struct ledger_entry *entry;
};

/* The markers' own instructions on one instruction counter, which are subtracted from every region. The parts
 * of a marker whose length can vary are measured each time they run. The fixed remainder is measured once, by
 * the calibration. */
struct overhead {
    uint32_t slot;
    uint64_t total;      /* of all the thread's markers so far */
    uint64_t started_at; /* the counter at the start of the part that is being measured */
    uint64_t inside;     /* fixed: what an empty region counts */
    uint64_t outside;    /* fixed: what it adds to its parent besides */
};

enum { MOST_OVERHEADS = 4 };

/* No recording has this number. Giving it to a state makes the thread's next begin replace that state. A flag
 * would cost every marker a second test. */
constexpr uint64_t NO_RECORDING = UINT64_MAX;

/* The index, frames and scratch are in the set's pool. Like the set, they may be gone once the state is not
 * current. */
struct region_thread {
    /* Every marker uses these. */
    shared_u64 recording_number;
    hwtally_counters *set;
    bool busy;      /* in a marker, so one from a signal handler or an allocator must do nothing */
    size_t depth;   /* open calls */
    size_t skipped; /* open calls beyond those, which could not be recorded */
    struct frame *top;
    size_t frame_size;
    struct index_slot *index;
    size_t index_mask;
    struct reading *scratch;
    size_t overhead_count;
    struct overhead overheads[MOST_OVERHEADS];

    struct recording *recording;
    bool is_ready;  /* it has been calibrated; until then no other thread may close it */
    bool is_closed; /* it is off the list of threads, and has given back its set and its recording */
    struct ledger_worker *worker;
    struct ledger *ledger;
    struct ledger_entry *last_entry;
    char *frames; /* the first is the root, whose entry has the number 0 */
    size_t frame_capacity;
    struct region_thread *next;
    struct region_thread **link; /* the pointer to it in the list of threads */
};

/* The calling thread's state, or nullptr. */
extern THREAD_LOCAL struct region_thread *hwt_region_thread;

/* True if the state was made for the recording that is going on now, and is not to be replaced. */
ALWAYS_INLINE bool hwt_thread_is_current(const struct region_thread *thread)
{
    return LOAD(thread->recording_number) == LOAD(hwt_recording_number);
}

static inline void hwt_thread_invalidate(struct region_thread *thread)
{
    STORE(thread->recording_number, NO_RECORDING);
}

/* True if a signal handler has interrupted a marker of the calling thread, or a function that a marker calls
 * has markers of its own. */
static inline bool hwt_is_in_a_marker(void)
{
    return hwt_region_thread && LOAD(hwt_region_thread->busy);
}

/* Makes the thread write to a worker's record, which may have entries already. False without memory. */
bool hwt_thread_use_worker(struct region_thread *thread, struct ledger *ledger, struct ledger_worker *worker);
/* Adds an entry under the innermost open call, and makes room for a frame for it. nullptr past a limit, or if
 * there is no memory. */
struct ledger_entry *hwt_thread_add_entry(struct region_thread *thread, const char *name, uint64_t hash);

#endif
