/* The totals are read as under a seqlock. The buckets only ever rise, so they are read after the totals with
 * no such care, and each slow call has a small seqlock of its own. */
#include "region/entry_state.h"

#include <stdlib.h>

/* A worker has to end a call within every one of so many tries, each of a few nanoseconds, to defeat them. */
enum { MOST_TRIES = 100'000 };
/* Reading the buckets takes longer, so after these tries it makes do with take_off_later_calls. */
enum { MOST_TRIES_WITH_BUCKETS = 3 };

static void add_quiet_calls(const struct worker_source *source, struct entry_state *state, uint64_t quiet_ns)
{
    state->totals.wall_ns += quiet_ns;
    for (size_t slot = 0; slot < source->reading_count; slot++) {
        struct reading quiet = {source->record->events[slot].is_clock ? quiet_ns : 0, quiet_ns, quiet_ns};
        state->readings[slot] = hwt_reading_plus(state->readings[slot], EDGE_CLOSING, quiet);
    }
}

/* False if a call ended meanwhile. The fence pairs with those in tally.h and tally.c. */
static bool try_to_read_totals(const struct worker_source *source, const struct ledger_entry *entry,
                               struct entry_state *state)
{
    size_t size = hwt_stage_size(source->reading_count);
    uint64_t word = LOAD_ACQUIRE(entry->state);
    const void *stage = nullptr;
    if (word & ENTRY_IS_STAGED)
        stage = hwt_ledger_at(source->ledger, source->record->stage, size);

    uint64_t quiet_ns = LOAD(entry->quiet_ns[hwt_calls_ended(word) % 2]);
    hwt_copy_shared(&state->amounts, &entry->amounts[hwt_current_amounts(word)], sizeof state->amounts);
    hwt_copy_shared(&state->totals, stage ? stage : &entry->totals, size);
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    bool is_whole = (LOAD(entry->state) | ENTRY_IS_OPEN) == (word | ENTRY_IS_OPEN);

    state->calls_ended = hwt_calls_ended(word);
    state->is_open = (word & ENTRY_IS_OPEN) != 0;
    add_quiet_calls(source, state, quiet_ns);
    return is_whole;
}

static const struct ledger_statistics *statistics_of(const struct worker_source *source,
                                                     const struct ledger_entry *entry)
{
    return hwt_ledger_at(source->ledger, LOAD_ACQUIRE(entry->statistics), sizeof(struct ledger_statistics));
}

/* Walks an entry's own counters, from the quickest. */
struct usual_walk {
    struct usual_range range;
    size_t next;
};

/* The bucket of the next counter, or BUCKET_COUNT after the last. */
static unsigned next_usual_bucket(const struct usual_walk *walk)
{
    if (walk->next == USUAL_COUNTERS || walk->range.shift > hwt_bucket_shift(LONGEST_CALL_NS))
        return BUCKET_COUNT;

    uint64_t duration_ns = (uint64_t)(walk->range.first + walk->next) << walk->range.shift;
    return duration_ns <= LONGEST_CALL_NS ? hwt_bucket_of(duration_ns) : BUCKET_COUNT;
}

static uint32_t read_buckets(struct ledger *ledger, const struct ledger_entry *entry,
                             const struct ledger_statistics *statistics, struct bucket *buckets)
{
    struct usual_walk usual = {};
    __atomic_load(&entry->usual, &usual.range, __ATOMIC_RELAXED);
    uint32_t count = 0;

    for (unsigned number = 0; number < OCTAVES; number++) {
        ledger_offset offset = LOAD_ACQUIRE(statistics->octaves[number]);
        const struct ledger_octave *octave = offset ? hwt_ledger_at(ledger, offset, sizeof *octave) : nullptr;
        if (!octave && next_usual_bucket(&usual) / BUCKETS_IN_OCTAVE != number)
            continue;

        for (unsigned i = 0; i < BUCKETS_IN_OCTAVE; i++) {
            struct bucket bucket = {number * BUCKETS_IN_OCTAVE + i, octave ? LOAD(octave->calls[i]) : 0};
            for (; next_usual_bucket(&usual) == bucket.index; usual.next++)
                bucket.calls += LOAD(entry->usual_calls[usual.next]);
            if (bucket.calls)
                buckets[count++] = bucket;
        }
    }
    return count;
}

static struct bucket *buckets_of(struct entry_state *state, size_t reading_count)
{
    return (struct bucket *)(void *)(state->readings + reading_count);
}

/* False if the buckets have more calls than the totals. */
static bool read_statistics(const struct worker_source *source, const struct ledger_entry *entry,
                            struct entry_state *state)
{
    struct bucket *buckets = buckets_of(state, source->reading_count);
    uint64_t calls = hwt_calls_timed(state);
    state->bucket_count = 0;
    state->has_statistics =
        hwt_worker_keeps_statistics(source->record) && state->totals.most_ns <= LONGEST_CALL_NS;
    if (!state->has_statistics || calls == 0)
        return true;

    if (calls == 1) {
        buckets[state->bucket_count++] = (struct bucket){hwt_bucket_of(state->totals.most_ns), 1};
        return true;
    }

    const struct ledger_statistics *statistics = statistics_of(source, entry);
    state->has_statistics = statistics && !LOAD(entry->has_lost_statistics);
    if (!state->has_statistics)
        return true;

    state->bucket_count = read_buckets(source->ledger, entry, statistics, buckets);
    return hwt_calls_in_buckets(buckets, state->bucket_count) == calls;
}

static int by_index(const void *one, const void *other)
{
    uint64_t first = ((const struct bucket *)one)->index;
    uint64_t second = ((const struct bucket *)other)->index;
    return (first > second) - (first < second);
}

uint64_t hwt_calls_since(const struct entry_state *earlier, size_t reading_count, struct bucket bucket)
{
    if (!earlier)
        return bucket.calls;

    const struct bucket *found = bsearch(&bucket, hwt_state_buckets(earlier, reading_count),
                                         earlier->bucket_count, sizeof bucket, by_index);
    uint64_t earlier_calls = found ? found->calls : 0;
    return bucket.calls > earlier_calls ? bucket.calls - earlier_calls : 0;
}

/* The buckets have some calls that ended after the totals were read. There is no telling which, so they come
 * off those that have grown the most, where they matter least. The next state has them again. */
static void take_off_later_calls(struct entry_state *state, const struct entry_state *earlier,
                                 size_t reading_count)
{
    struct bucket *buckets = buckets_of(state, reading_count);
    uint64_t calls = hwt_calls_in_buckets(buckets, state->bucket_count);

    while (calls > hwt_calls_timed(state)) {
        struct bucket *fullest = nullptr;
        uint64_t growth = 0;
        for (struct bucket *bucket = buckets; bucket < buckets + state->bucket_count; bucket++) {
            if (hwt_calls_since(earlier, reading_count, *bucket) > growth) {
                growth = hwt_calls_since(earlier, reading_count, *bucket);
                fullest = bucket;
            }
        }
        if (!fullest)
            return;

        uint64_t surplus = calls - hwt_calls_timed(state);
        uint64_t taken = surplus < growth ? surplus : growth;
        fullest->calls -= taken;
        calls -= taken;
    }
}

void hwt_read_entry(const struct worker_source *source, const struct ledger_entry *entry,
                    const struct entry_state *earlier, struct entry_state *state)
{
    *state = (struct entry_state){};
    int whole_tries = 0;
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        if (!try_to_read_totals(source, entry, state))
            continue;
        if (read_statistics(source, entry, state))
            return;

        whole_tries++;
        if (whole_tries == MOST_TRIES_WITH_BUCKETS) {
            take_off_later_calls(state, earlier, source->reading_count);
            return;
        }
    }

    /* What it has may be torn, so it must not pass for counted. */
    state->totals.mishaps[MISHAP_LEFT_OPEN]++;
    state->has_statistics = false;
    state->bucket_count = 0;
}

/* False if the worker is writing the record. */
static bool read_slow_call(const struct ledger_slow_call *shared, size_t reading_count,
                           struct slow_record *call, struct reading *readings)
{
    *call = (struct slow_record){.number = LOAD_ACQUIRE(shared->number), .readings = readings};
    call->began_ns = LOAD(shared->began_ns);
    call->duration_ns = LOAD(shared->duration_ns);
    hwt_copy_shared(readings, shared->readings, reading_count * sizeof *readings);

    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    return call->number && LOAD(shared->number) == call->number && call->duration_ns <= LONGEST_CALL_NS;
}

static void insert_by_duration(struct pool *pool, struct slow_records *calls, struct slow_record call)
{
    if (!POOL_APPEND(pool, calls->items, calls->count))
        return;

    size_t at = calls->count - 1;
    for (; at > 0 && calls->items[at - 1].duration_ns < call.duration_ns; at--)
        calls->items[at] = calls->items[at - 1];
    calls->items[at] = call;
}

static struct slow_records only_call(struct pool *pool, const struct entry_state *state, uint64_t after)
{
    const struct entry_totals *totals = &state->totals;
    struct slow_record *call =
        totals->first_number > after ? POOL_ARRAY(pool, struct slow_record, 1) : nullptr;
    if (!call)
        return (struct slow_records){};

    *call =
        (struct slow_record){totals->first_number, totals->first_began_ns, totals->most_ns, state->readings};
    return (struct slow_records){call, 1};
}

struct slow_records hwt_read_slow_calls(struct pool *pool, const struct worker_source *source,
                                        const struct ledger_entry *entry, const struct entry_state *state,
                                        uint64_t after)
{
    struct slow_records calls = {};
    if (!state->has_statistics || state->calls_ended <= after)
        return calls;
    if (hwt_calls_timed(state) == 1)
        return only_call(pool, state, after);
    const struct ledger_statistics *statistics = statistics_of(source, entry);
    if (!statistics)
        return calls;

    struct reading *readings = nullptr;
    for (size_t i = 0; i < MOST_SLOW_CALLS; i++) {
        const struct ledger_slow_call *shared =
            hwt_ledger_at(source->ledger, LOAD_ACQUIRE(statistics->slow_calls[i]),
                          hwt_slow_call_size(source->reading_count));
        if (shared && !readings)
            readings = POOL_ARRAY(pool, struct reading, source->reading_count);
        if (!shared || !readings)
            break;

        struct slow_record call;
        if (read_slow_call(shared, source->reading_count, &call, readings) && call.number > after &&
            call.number <= state->calls_ended) {
            insert_by_duration(pool, &calls, call);
            readings = nullptr;
        }
    }
    return calls;
}

void hwt_mark_as_seen(struct ledger_entry *entry, const struct entry_state *state)
{
    /* The order pairs with set_slow_threshold in tally.c. */
    if (LOAD(entry->seen_calls) >= state->calls_ended)
        return;

    __atomic_store_n(&entry->seen_calls, state->calls_ended, __ATOMIC_SEQ_CST);
    __atomic_store_n(&entry->slow_ns, 0, __ATOMIC_SEQ_CST);
}
