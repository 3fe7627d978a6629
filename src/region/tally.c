/* A call goes into the statistics first, and into the totals last. So a reader that has a call in the totals
 * also finds it in the statistics. */
#include "region/tally.h"

struct entry_writer hwt_entry_writer_for(struct ledger *ledger, const struct ledger_worker *worker,
                                         const hwtally_counters *set)
{
    size_t reading_count = hwt_set_span(set);
    return (struct entry_writer){.ledger = ledger,
                                 .reading_count = reading_count,
                                 .stage = hwt_ledger_at(ledger, worker->stage, hwt_stage_size(reading_count)),
                                 .keeps_statistics = hwt_worker_keeps_statistics(worker)};
}

/* ---- Statistics ---- */

/* The markers' own cost varies by about this much. */
constexpr uint64_t JITTER_NS = 64;

/* Makes the record if `*offset` has none yet. nullptr if there is no room. */
static void *find_or_add_record(const struct entry_writer *tally, ledger_offset *offset, size_t size)
{
    if (!*offset)
        STORE_RELEASE(*offset, hwt_ledger_reserve_for_statistics(tally->ledger, size));
    return hwt_ledger_at(tally->ledger, *offset, size);
}

/* nullptr if it has no record yet. */
static shared_u64 *find_bucket(const struct entry_writer *tally, const struct ledger_entry *entry,
                               uint64_t duration_ns)
{
    const struct ledger_statistics *statistics =
        hwt_ledger_at(tally->ledger, entry->statistics, sizeof *statistics);
    if (!statistics)
        return nullptr;

    unsigned bucket = hwt_bucket_of(duration_ns);
    struct ledger_octave *octave =
        hwt_ledger_at(tally->ledger, statistics->octaves[bucket / BUCKETS_IN_OCTAVE], sizeof *octave);
    return octave ? &octave->calls[bucket % BUCKETS_IN_OCTAVE] : nullptr;
}

/* Most calls take little more than the quickest. So the range begins just below that, in steps as wide as the
 * buckets there, and reaches two or three times as far. */
static void choose_usual_range(struct ledger_entry *entry)
{
    uint64_t margin_ns = entry->least_ns / 8 + JITTER_NS;
    uint64_t start_ns = entry->least_ns > margin_ns ? entry->least_ns - margin_ns : 0;
    unsigned shift = hwt_bucket_shift(start_ns);

    struct usual_range range = {(uint8_t)shift, (uint8_t)(start_ns >> shift)};
    __atomic_store(&entry->usual, &range, __ATOMIC_RELAXED);
}

bool hwt_count_in_bucket(const struct entry_writer *tally, struct ledger_entry *entry, uint64_t duration_ns)
{
    constexpr unsigned CALLS_TO_GO_BY = 8;
    if (entry->usual.shift == NO_USUAL_RANGE.shift && hwt_calls_ended(entry->state) >= CALLS_TO_GO_BY)
        choose_usual_range(entry);
    if (hwt_count_if_usual(entry, duration_ns))
        return true;

    shared_u64 *bucket = find_bucket(tally, entry, duration_ns);
    if (!bucket)
        return false;

    STORE(*bucket, *bucket + 1);
    return true;
}

/* Some of an entry's slow calls. */
struct slow_group {
    size_t count;
    size_t quickest; /* its index among them all */
    uint64_t quickest_ns;
    uint64_t slowest_ns;
};

struct slow_calls {
    struct slow_group seen;
    struct slow_group unseen;
};

static struct slow_calls survey_slow_calls(const struct entry_writer *tally, const struct ledger_entry *entry,
                                           const struct ledger_statistics *statistics)
{
    struct slow_calls calls = {};
    uint64_t seen_calls = LOAD(entry->seen_calls);

    for (size_t i = 0; i < MOST_SLOW_CALLS; i++) {
        const struct ledger_slow_call *call =
            hwt_ledger_at(tally->ledger, statistics->slow_calls[i], sizeof *call);
        if (!call)
            break;

        struct slow_group *group = call->number <= seen_calls ? &calls.seen : &calls.unseen;
        if (group->count == 0 || call->duration_ns < group->quickest_ns) {
            group->quickest = i;
            group->quickest_ns = call->duration_ns;
        }
        if (call->duration_ns > group->slowest_ns)
            group->slowest_ns = call->duration_ns;
        group->count++;
    }
    return calls;
}

/* The index that a new slow call takes. What it replaces is neither among the slowest of all, nor among the
 * slowest that no reader has seen. */
static size_t place_for_slow_call(struct slow_calls calls)
{
    if (calls.unseen.count >= SLOWEST_KEPT)
        return calls.unseen.quickest;
    if (calls.seen.count > SLOWEST_KEPT)
        return calls.seen.quickest;
    return calls.seen.count + calls.unseen.count;
}

/* A reader sets `seen_calls` and then clears `slow_ns`. Here the order is the opposite, so if both happen at
 * once, one of the two clears it. */
static void set_slow_threshold(const struct entry_writer *tally, struct ledger_entry *entry,
                               const struct ledger_statistics *statistics)
{
    uint64_t seen_calls = LOAD(entry->seen_calls);
    struct slow_group unseen = survey_slow_calls(tally, entry, statistics).unseen;
    if (unseen.count < SLOWEST_KEPT)
        return;

    /* Keeping a call takes a while, and is not worth it for a difference that jitter can make.
     * The very slowest is always kept. */
    uint64_t slow_ns = unseen.quickest_ns + JITTER_NS;
    if (slow_ns > unseen.slowest_ns)
        slow_ns = unseen.slowest_ns;

    __atomic_store_n(&entry->slow_ns, slow_ns, __ATOMIC_SEQ_CST);
    if (__atomic_load_n(&entry->seen_calls, __ATOMIC_SEQ_CST) != seen_calls)
        STORE(entry->slow_ns, 0);
}

static bool is_slow(const struct ledger_entry *entry, uint64_t duration_ns)
{
    return duration_ns > LOAD(entry->slow_ns);
}

/* False if there is no room. */
static bool keep_slow_call(const struct entry_writer *tally, struct ledger_entry *entry,
                           struct ledger_statistics *statistics, const struct ended_call *call,
                           uint64_t number)
{
    struct slow_calls calls = survey_slow_calls(tally, entry, statistics);
    if (calls.unseen.count < SLOWEST_KEPT || call->duration_ns > calls.unseen.quickest_ns) {
        struct ledger_slow_call *record =
            find_or_add_record(tally, &statistics->slow_calls[place_for_slow_call(calls)],
                               hwt_slow_call_size(tally->reading_count));
        if (!record)
            return false;

        STORE(record->number, 0);
        __atomic_thread_fence(__ATOMIC_RELEASE);
        STORE(record->began_ns, call->began_ns);
        STORE(record->duration_ns, call->duration_ns);
        hwt_copy_shared(record->readings, call->readings, tally->reading_count * sizeof *call->readings);
        STORE_RELEASE(record->number, number);
    }

    set_slow_threshold(tally, entry, statistics);
    return true;
}

/* False if there is no room. */
static bool add_to_statistics(const struct entry_writer *tally, struct ledger_entry *entry,
                              const struct ended_call *call, uint64_t number)
{
    bool is_counted = hwt_count_in_bucket(tally, entry, call->duration_ns);
    if (is_counted && !is_slow(entry, call->duration_ns))
        return true;

    struct ledger_statistics *statistics = find_or_add_record(tally, &entry->statistics, sizeof *statistics);
    if (!statistics)
        return false;
    if (!is_counted) {
        ledger_offset *octave = &statistics->octaves[hwt_bucket_of(call->duration_ns) / BUCKETS_IN_OCTAVE];
        if (!find_or_add_record(tally, octave, sizeof(struct ledger_octave)))
            return false;
        hwt_count_in_bucket(tally, entry, call->duration_ns);
    }

    return !is_slow(entry, call->duration_ns) || keep_slow_call(tally, entry, statistics, call, number);
}

static uint64_t calls_timed(const struct ledger_entry *entry)
{
    return hwt_calls_ended(entry->state) - hwt_calls_untimed(&entry->totals);
}

/* The first call needs no statistics, since the totals say all about it. */
static bool needs_statistics(const struct entry_writer *tally, const struct ledger_entry *entry)
{
    return tally->keeps_statistics && !entry->has_lost_statistics && calls_timed(entry) > 0;
}

bool hwt_tally_may_be_slow(const struct entry_writer *tally, struct ledger_entry *entry, uint64_t duration_ns)
{
    if (!needs_statistics(tally, entry))
        return false;
    if (is_slow(entry, duration_ns))
        return true;
    return !hwt_usual_counter(entry, duration_ns) && !find_bucket(tally, entry, duration_ns);
}

static void update_statistics(const struct entry_writer *tally, struct ledger_entry *entry,
                              const struct ended_call *call)
{
    bool has_room = true;
    if (calls_timed(entry) == 1) {
        struct ended_call first = {.began_ns = entry->totals.first_began_ns,
                                   .duration_ns = entry->totals.least_ns,
                                   .readings = entry->readings};
        has_room = add_to_statistics(tally, entry, &first, entry->totals.first_number);
    }
    if (has_room && add_to_statistics(tally, entry, call, hwt_calls_ended(entry->state) + 1))
        return;

    STORE(entry->has_lost_statistics, true);
}

/* ---- Totals ---- */

static void note_extremes(struct entry_totals *totals, const struct ledger_entry *entry,
                          const struct ended_call *call)
{
    if (calls_timed(entry) == 0) {
        totals->least_ns = call->duration_ns;
        totals->first_began_ns = call->began_ns;
        totals->first_number = hwt_calls_ended(entry->state) + 1;
    }

    if (call->duration_ns < totals->least_ns)
        totals->least_ns = call->duration_ns;
    if (call->duration_ns > totals->most_ns)
        totals->most_ns = call->duration_ns;
}

static void stage_totals(const struct entry_writer *tally, const struct ledger_entry *entry,
                         const struct ended_call *call)
{
    struct entry_totals totals = entry->totals;
    totals.wall_ns += call->duration_ns;
    for (enum mishap mishap = 0; call->mishaps >> mishap; mishap++)
        totals.mishaps[mishap] += call->mishaps >> mishap & 1;
    if (call->readings && tally->keeps_statistics)
        note_extremes(&totals, entry, call);
    hwt_copy_shared(&tally->stage->totals, &totals, sizeof totals);

    for (size_t slot = 0; slot < tally->reading_count; slot++) {
        struct reading added = call->readings ? call->readings[slot] : (struct reading){};
        hwt_store_reading(&tally->stage->readings[slot],
                          hwt_reading_plus(entry->readings[slot], EDGE_CLOSING, added));
    }
}

void hwt_tally_call(const struct entry_writer *tally, struct ledger_entry *entry,
                    const struct ended_call *call)
{
    if (call->readings && needs_statistics(tally, entry))
        update_statistics(tally, entry, call);

    uint64_t state = hwt_prepare_amounts(entry, hwt_prepare_next_state(entry, 0), call->amounts);
    stage_totals(tally, entry, call);
    STORE_RELEASE(entry->state, state | ENTRY_IS_STAGED);

    __atomic_thread_fence(__ATOMIC_RELEASE);
    hwt_copy_shared(&entry->totals, tally->stage, hwt_stage_size(tally->reading_count));
    STORE_RELEASE(entry->state, state);
    entry->least_ns = entry->totals.least_ns;
}
