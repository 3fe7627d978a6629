/* Reading an entry of the ledger, whose worker may be running, stopped or dead. A reader never holds the
 * worker up. entry.h says how. */
#ifndef HWT_REGION_ENTRY_STATE_H
#define HWT_REGION_ENTRY_STATE_H

#include "region/ledger.h"

/* An entry at one moment, with the quiet calls added in. Its buckets follow its readings. It has no pointers,
 * since a report leaves it in the ledger for the next one to subtract. */
struct entry_state {
    shared_u64 calls_ended;
    uint32_t bucket_count;
    uint8_t is_open;
    uint8_t has_statistics;
    uint8_t self_is_unknown; /* the entries nested in it have part of a call that it has not */
    uint8_t padding;
    struct amounts amounts;
    struct entry_totals totals;
    struct reading readings[];
};

/* One of the slowest calls. */
struct slow_record {
    uint64_t number;
    uint64_t began_ns;
    uint64_t duration_ns;
    const struct reading *readings;
};

struct slow_records {
    struct slow_record *items; /* the slowest first */
    size_t count;
};

/* One worker's record, with its counts as they were checked. */
struct worker_source {
    struct ledger *ledger;
    struct ledger_worker *record;
    size_t event_count;
    size_t reading_count;
};

static inline size_t hwt_state_size(size_t reading_count, size_t bucket_count)
{
    return sizeof(struct entry_state) + reading_count * sizeof(struct reading) +
           bucket_count * sizeof(struct bucket);
}

static inline const struct bucket *hwt_state_buckets(const struct entry_state *state, size_t reading_count)
{
    return (const struct bucket *)(const void *)(state->readings + reading_count);
}

static inline uint64_t hwt_calls_timed(const struct entry_state *state)
{
    return state->calls_ended - hwt_calls_untimed(&state->totals);
}

/* `state` needs room for every bucket. `earlier` is the state that will be subtracted from it, or nullptr.
 * The buckets have as many calls as the totals. If the worker is very busy, a few of the commonest may have
 * changed places with calls that ended just after. */
void hwt_read_entry(const struct worker_source *source, const struct ledger_entry *entry,
                    const struct entry_state *earlier, struct entry_state *state);

/* How many more calls the bucket has than it had in a state, which may be nullptr. */
uint64_t hwt_calls_since(const struct entry_state *earlier, size_t reading_count, struct bucket bucket);

/* The slowest of a state's calls whose numbers are above `after`. They may point into the state. */
struct slow_records hwt_read_slow_calls(struct pool *pool, const struct worker_source *source,
                                        const struct ledger_entry *entry, const struct entry_state *state,
                                        uint64_t after);

/* Has the worker keep the slowest of the calls after that state, even if earlier ones were slower. */
void hwt_mark_as_seen(struct ledger_entry *entry, const struct entry_state *state);

#endif
