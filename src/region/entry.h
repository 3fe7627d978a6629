/* An entry is one worker's totals for one path of regions, in the ledger. Only that worker writes them,
 * through tally.h. Any process may read them at any time, through entry_state.h.
 *
 * A reader gets whole calls and never has to wait, even if the writer was stopped or killed halfway:
 *
 * - A quiet call is one in which nothing but time passed. It adds only to `quiet_ns`, which exists twice. The
 *   writer fills in the spare one, and then makes it current by counting the call in `state`.
 * - For any other call, the new totals first go to the worker's stage. Then `state` counts the call and says
 *   that the totals are there, for as long as it takes to copy them into the entry.
 * - Items and bytes exist twice too, and a bit of `state` says which are current.
 *
 * A reader starts again if a call ended while it was reading. */
#ifndef HWT_REGION_ENTRY_H
#define HWT_REGION_ENTRY_H

#include "read/reading.h"
#include "result/call_times.h"

typedef uint32_t ledger_offset; /* 0 for none */

/* What can go wrong with a call. */
enum mishap {
    /* Nobody knows what these two kinds of call took, so they add nothing to the totals. */
    MISHAP_LEFT_OPEN,       /* a call around it ended first */
    MISHAP_ENDED_ELSEWHERE, /* on another thread */

    MISHAP_ENDED_FIRST,   /* before a call inside it */
    MISHAP_ENDED_BY_EXIT, /* of its thread, its process or the session */
    MISHAP_INTERRUPTED,   /* the host closed the counters */
    MISHAPS
};

/* What a program says that a call has dealt with. */
struct amounts {
    alignas(8) double items;
    double bytes;
};

/* Wherever these stand, a reading for each event follows them. */
struct entry_totals {
    shared_u64 least_ns;
    shared_u64 most_ns;
    shared_u64 wall_ns;
    shared_u64 mishaps[MISHAPS]; /* how many calls have had each */

    /* While only one call has been timed, the totals are its own, and these are all that it needs besides. */
    shared_u64 first_began_ns;
    shared_u64 first_number;
};

/* The low bits of an entry's `state`. The rest counts the calls that have ended. */
constexpr uint64_t ENTRY_IS_OPEN = 1;
constexpr uint64_t ENTRY_IS_STAGED = 2;
constexpr uint64_t ENTRY_SECOND_AMOUNTS = 4;
constexpr uint64_t ENTRY_ONE_CALL = 8;

/* For `reported`, and never a valid offset: all of the entry has been reported, and no more will be. */
constexpr uint32_t WHOLLY_REPORTED = UINT32_MAX;

enum { ENTRY_NUMBER_BITS = 20, ENTRY_NAME_LENGTH_BITS = 12 };

/* An entry has a row of counters of its own, for the durations that its calls usually have. They are evenly
 * spaced, and each lies within one bucket. They spare a marker the logarithm, and the way through the
 * statistics, which with many regions is two cache misses. A counter that is full leaves further calls to the
 * statistics. */
enum { USUAL_COUNTERS = 40 };

/* Counter i has the calls for which `duration_ns >> shift` is `first + i`. */
struct usual_range {
    alignas(2) uint8_t shift;
    uint8_t first;
};

/* Until the range has been chosen. No call lasts long enough to be in it. */
constexpr struct usual_range NO_USUAL_RANGE = {63, 1};

/* Its name follows its readings. */
struct ledger_entry {
    ledger_offset next;                  /* in order of creation, which is also the order of their offsets */
    ledger_offset reported;              /* its state as it was last reported; only reports set it */
    uint32_t number : ENTRY_NUMBER_BITS; /* from 1, in order of creation */
    uint32_t name_length : ENTRY_NAME_LENGTH_BITS;
    uint32_t parent;              /* its number, or 0 */
    ledger_offset statistics;     /* made for its second timed call */
    uint16_t has_lost_statistics; /* the ledger had no room for some of them */
    struct usual_range usual;

    shared_u64 state;
    shared_u64 quiet_ns[2]; /* the count of calls says which is current */
    shared_u64 slow_ns;     /* a call that takes longer is among the slowest */
    shared_u64 least_ns;    /* as in the totals, which a quiet call need not touch */
    uint32_t usual_calls[USUAL_COUNTERS];

    shared_u64 seen_calls; /* how many a reader has had; the slowest of the rest are kept too */
    struct amounts amounts[2];
    struct entry_totals totals; /* without the quiet calls */
    struct reading readings[];
};

/* Where a worker puts an entry's new totals first. */
struct ledger_stage {
    struct entry_totals totals;
    struct reading readings[];
};

/* The slowest of the calls that a reader has seen, and as many of those since. */
enum { MOST_SLOW_CALLS = 2 * SLOWEST_KEPT };

/* Each octave and each slow call is a record of its own, made when a call first needs it. */
struct ledger_statistics {
    ledger_offset octaves[OCTAVES];
    ledger_offset slow_calls[MOST_SLOW_CALLS]; /* those in use come first */
};

struct ledger_octave {
    shared_u64 calls[BUCKETS_IN_OCTAVE];
};

struct ledger_slow_call {
    shared_u64 number; /* among the entry's calls, from 1; 0 while the record is being written */
    shared_u64 began_ns;
    shared_u64 duration_ns;
    struct reading readings[];
};

/* Without its name. That is aligned, so that comparing a short one reads only one cache line. */
static inline size_t hwt_entry_size(size_t reading_count)
{
    constexpr size_t NAME_ALIGNMENT = 32;
    size_t size = sizeof(struct ledger_entry) + reading_count * sizeof(struct reading);
    return (size + NAME_ALIGNMENT - 1) / NAME_ALIGNMENT * NAME_ALIGNMENT;
}

static inline size_t hwt_stage_size(size_t reading_count)
{
    return sizeof(struct ledger_stage) + reading_count * sizeof(struct reading);
}

static inline size_t hwt_slow_call_size(size_t reading_count)
{
    return sizeof(struct ledger_slow_call) + reading_count * sizeof(struct reading);
}

static inline const char *hwt_entry_name(const struct ledger_entry *entry, size_t reading_count)
{
    return (const char *)entry + hwt_entry_size(reading_count);
}

/* `last` is nullptr for a worker that has no entries yet. */
static inline uint32_t hwt_entry_number_after(const struct ledger_entry *last)
{
    return last ? last->number + 1U : 1U;
}

ALWAYS_INLINE uint64_t hwt_calls_ended(uint64_t state)
{
    return state / ENTRY_ONE_CALL;
}

ALWAYS_INLINE size_t hwt_current_amounts(uint64_t state)
{
    return state & ENTRY_SECOND_AMOUNTS ? 1 : 0;
}

static inline uint64_t hwt_calls_untimed(const struct entry_totals *totals)
{
    return totals->mishaps[MISHAP_LEFT_OPEN] + totals->mishaps[MISHAP_ENDED_ELSEWHERE];
}

/* A memcpy of whole words, to or from memory that another thread or process is using. */
ALWAYS_INLINE void hwt_copy_shared(void *to, const void *from, size_t size)
{
    typedef shared_u64 word __attribute__((may_alias));
#pragma GCC unroll 12
    for (size_t i = 0; i < size / sizeof(word); i++)
        STORE(((word *)to)[i], LOAD(((const word *)from)[i]));
}

#endif
