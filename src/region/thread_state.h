/* A thread's own state for regions: its counters, its stack of open calls, and its index of entries. */
#ifndef HWT_REGION_THREAD_STATE_H
#define HWT_REGION_THREAD_STATE_H

#include "region/recording.h"
#include "region/tally.h"
#include "sys/executable.h"

/* An open call. */
struct frame {
    struct ledger_entry *entry;
    const char *fixed_name; /* see struct guess */
    uint64_t began_ns;
    uint32_t number; /* the entry's */
    bool has_amounts;
    struct amounts amounts; /* if it has any */

    /* A call has the rest only once it is counted, as opposed to quiet. */
    uint64_t own_work_ns;  /* the library's, which is not the call's time */
    unsigned mishaps;      /* a bit for each enum mishap */
    struct reading base[]; /* minus the readings at its begin */
};

/* A scope is the number by which a block or a C++ object knows its call. Real ones have SCOPE_MARK, and are
 * otherwise as good as random, so that no stale or unset variable is taken for an open call. */
constexpr uint32_t NO_SCOPE = 0;
constexpr uint32_t SCOPE_SKIPPED = 1;
constexpr uint32_t SCOPE_ENDED_ELSEWHERE = 2;
constexpr uint32_t SCOPE_MARK = 1 << 30;

/* Programs repeat themselves. So each entry remembers which call last came first inside it, and which came
 * next after it, and a begin that has the same pointer for its name needs no search. */
struct guess {
    const char *name; /* the caller's pointer, only ever compared; nullptr if there is no guess yet */
    struct ledger_entry *entry;
    uint32_t number; /* the entry's */
    bool is_fixed;   /* the text at that address can never change, so it need not be compared either */
};

enum { GUESS_INSIDE, GUESS_AFTER, GUESSES_FOR_AN_ENTRY };

struct index_slot {
    uint32_t hash;   /* of the name and the parent */
    uint32_t number; /* the entry's */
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

/* The index, guesses, frames and readings are in the set's pool. Like the set, they may be gone once the
 * state is not current. */
struct region_thread {
    /* Every marker uses these. */
    shared_u64 recording_number;
    hwtally_counters *set;
    bool busy;         /* in a marker, so one from a signal handler or an allocator must do nothing */
    bool begins_quiet; /* see call.h */
    uint32_t last_scope;
    size_t depth;         /* open calls */
    size_t counted_depth; /* those up to this one are counted, and the rest are quiet */
    struct frame *top;
    size_t frame_size;
    struct guess *guesses; /* by entry number, with the root's first */
    size_t next_guess;
    struct entry_writer tally;

    struct index_slot *index;
    size_t index_mask;
    struct address_range fixed_text;
    size_t skipped;         /* open calls beyond `depth`, which could not be recorded */
    uint64_t skipped_names; /* the hwt_name_bits of those */
    struct reading *call_readings;
    struct reading *own_work;
    size_t overhead_count;
    struct overhead overheads[MOST_OVERHEADS];

    struct recording *recording;
    bool is_ready;  /* it has been calibrated; until then no other thread may close it */
    bool is_closed; /* it is off the list of threads, and has given back its set and its recording */
    struct ledger_worker *worker;
    struct ledger_entry *last_entry;
    char *frames; /* the first is the root, whose entry has the number 0 */
    size_t frame_capacity;
    struct region_thread *next;
    struct region_thread **link; /* the pointer to it in the list of threads */

    /* By depth. They are not in the frames, which move, because another thread may end a scope. */
    uint32_t scopes[REGION_MAX_DEPTH + 1];
};

/* The calling thread's state, or nullptr. */
extern THREAD_LOCAL struct region_thread *hwt_region_thread;

/* True if the state was made for the recording that is going on now, and is not to be replaced. */
ALWAYS_INLINE bool hwt_thread_is_current(const struct region_thread *thread)
{
    return LOAD(thread->recording_number) == LOAD(hwt_recording_number);
}

ALWAYS_INLINE uint32_t hwt_thread_new_scope(struct region_thread *thread)
{
    constexpr uint32_t ODD_STRIDE = 0x1e3779b9;
    thread->last_scope += ODD_STRIDE;
    return thread->last_scope % SCOPE_MARK | SCOPE_MARK;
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
struct ledger_entry *hwt_thread_add_entry(struct region_thread *thread, const char *name);

#endif
