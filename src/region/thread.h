/* A thread's own state for regions: its counters, its stack of open calls, and its index of entries. */
#ifndef HWT_REGION_THREAD_H
#define HWT_REGION_THREAD_H

#include "region/recording.h"

/* An open call. `base` is the entry's totals less the counters at the begin. */
struct frame {
    struct ledger_entry *entry;
    const char *name; /* where the caller had it; never followed, and NULL before the frame's first call */
    uint64_t wall_ns;
    struct reading base[];
};

struct index_slot {
    uint64_t hash; /* of the name and the parent */
    struct ledger_entry *entry;
};

/* Keeps the markers' own instructions out of every region. They are measured as they run, wherever their
 * number can vary; the fixed remainder is measured once, when the thread begins. */
struct exclusion {
    uint32_t slot;
    uint64_t excluded; /* all so far */
    uint64_t mark;     /* the counter where the part that is being measured began */
    uint64_t inside;   /* what an empty region counts */
    uint64_t outside;  /* what it adds to its parent besides */
};

enum { MOST_EXCLUSIONS = 4 };

/* In place of a recording's number, and never one. */
#define RETIRED UINT64_MAX

/* All that it points to is in the set's pool, and is gone once the state is not the present recording's. */
struct region_thread {
    uint64_t recording_number;
    hwtally_counters *set;
    bool busy;      /* in a marker, so one from a signal handler or an allocator must do nothing */
    size_t depth;   /* open calls */
    size_t skipped; /* open calls beyond those, which could not be recorded */
    struct frame *top;
    size_t frame_size;
    struct index_slot *index;
    size_t index_mask;
    struct reading *scratch;
    size_t exclusion_count;
    struct exclusion exclusions[MOST_EXCLUSIONS];

    struct recording *recording;
    bool is_ready; /* for markers; until then no other thread may retire it */
    struct ledger_worker *worker;
    struct ledger *ledger;
    struct ledger_entry *last_entry;
    char *frames; /* the first is the root, whose entry has the number 0 */
    size_t frame_capacity;
    struct region_thread *next;
    struct region_thread **link; /* NULL once it is retired */
};

extern THREAD_LOCAL struct region_thread *hwt_region_thread;

/* Makes the calling thread's state for the present recording. Gives what hwt_regions_status gives. */
int hwt_region_thread_begin(void);
void hwt_region_end_open_calls(void);

/* These three need the recording lock. The first is called once, before any marker is admitted. */
void hwt_region_threads_prepare(void);
/* In a forked child: lets go of what every thread of the parent had. */
void hwt_region_threads_after_fork(void);
/* Once the recording has ended: waits for markers that are under way, and lets go of what their threads have.
 */
void hwt_region_threads_stop(void);
/* No thread's exit runs the library's code after this. */
void hwt_region_threads_unload(void);

/* The markers under names that no other copy of the library in the process can take over. */
int hwt_region_begin(const char *name);
int hwt_region_end(const char *name);

/* Adds an entry under the innermost open call, and makes room for a frame for it. NULL if that cannot be
 * done. */
struct ledger_entry *hwt_region_add_entry(struct region_thread *thread, const char *name, uint64_t hash);
/* Points the thread at a worker, which may have entries already. False if there is no memory. */
bool hwt_region_use_worker(struct region_thread *thread, struct ledger *ledger, struct ledger_worker *worker);
/* Gives the nanoseconds that a begin and end take, or a negative errno. */
int64_t hwt_region_calibrate(struct region_thread *thread);

#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

ALWAYS_INLINE uint64_t hwt_mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * GOLDEN_RATIO;
    return hash ^ hash >> 32;
}

ALWAYS_INLINE uint64_t hwt_region_hash(const char *name, size_t length, uint32_t parent)
{
    uint64_t hash = hwt_mix(length, (uint64_t)parent << 16);
    uint64_t word = 0;
    for (size_t at = 0; at + sizeof word < length; at += sizeof word) {
        memcpy(&word, name + at, sizeof word);
        hash = hwt_mix(hash, word);
    }
    if (length >= sizeof word)
        memcpy(&word, name + length - sizeof word, sizeof word);
    else
        for (size_t at = 0; at < length; at++)
            word = word << 8 | (unsigned char)name[at];
    /* Only a product's high bits depend on all of the word, and an index takes the low ones. */
    return __builtin_bswap64((hash ^ word) * GOLDEN_RATIO);
}

#endif
