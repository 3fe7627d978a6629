/* A report claims an entry with one compare-and-swap of its `reported`. If the entry can still change, that
 * points at a copy of its state in the ledger, which the next report subtracts. A stream of intervals keeps
 * such copies in its own memory, and claims nothing until its last. */
#include "region/claim.h"

struct claim {
    struct pool *pool;
    struct claimed_worker *worker;
    struct claim_rules rules;
    struct entry_state *scratch; /* with room for every bucket */
};

/* ---- States ---- */

/* nullptr if the pool fails. */
static struct entry_state *copy_state(const struct claim *claim, const struct entry_state *state,
                                      uint32_t bucket_count)
{
    size_t size = hwt_state_size(claim->worker->source.reading_count, bucket_count);
    struct entry_state *copy = hwt_pool_array(claim->pool, 1, size);
    if (!copy)
        return nullptr;

    memcpy(copy, state, size);
    copy->bucket_count = bucket_count;
    return copy;
}

/* A call that is open or was dropped has added nothing to its entry, but it has counted at least as much as
 * the calls inside it. nullptr if the pool fails. */
static const struct entry_state *raised_to_nested(const struct claim *claim, const struct share *share,
                                                  const struct entry_state *state)
{
    uint64_t nested_ns = 0;
    for (const struct share *child = share->first_child; child; child = child->next_sibling)
        nested_ns += child->now->totals.wall_ns;
    if (nested_ns <= state->totals.wall_ns)
        return state;
    struct entry_state *raised = copy_state(claim, state, state->bucket_count);
    if (!raised)
        return nullptr;

    size_t reading_count = claim->worker->source.reading_count;
    raised->totals.wall_ns = nested_ns;
    memset(raised->readings, 0, reading_count * sizeof *raised->readings);
    for (const struct share *child = share->first_child; child; child = child->next_sibling)
        for (size_t slot = 0; slot < reading_count; slot++)
            raised->readings[slot] =
                hwt_reading_plus(raised->readings[slot], EDGE_CLOSING, child->now->readings[slot]);
    return raised;
}

/* Sets the share's `slowest`, and its `now`, which is nullptr if the pool fails. It must have its `before`,
 * and those nested in it their `now`. */
static void read_present(const struct claim *claim, struct share *share)
{
    const struct worker_source *source = &claim->worker->source;
    hwt_read_entry(source, share->entry, share->before, claim->scratch);
    struct entry_state *state = copy_state(claim, claim->scratch, claim->scratch->bucket_count);
    share->now = state;
    if (!state)
        return;

    if (claim->rules.leaves_open_calls) {
        bool was_still = !state->is_open && share->ended_when_listed == state->calls_ended;
        state->self_is_unknown = share->first_child && !was_still;
        state->is_open = false;
    }

    uint64_t earlier_calls = share->before ? share->before->calls_ended : 0;
    share->slowest = hwt_read_slow_calls(claim->pool, source, share->entry, state, earlier_calls);
    if (state->is_open || hwt_calls_untimed(&state->totals))
        share->now = raised_to_nested(claim, share, state);
}

/* A state that an earlier report left in the ledger, or nullptr. */
static const struct entry_state *reported_state(const struct claim *claim, ledger_offset offset)
{
    const struct worker_source *source = &claim->worker->source;
    const struct entry_state *state = hwt_ledger_at(source->ledger, offset, sizeof *state);
    if (!state)
        return nullptr;

    uint32_t bucket_count = state->bucket_count;
    if (bucket_count > BUCKET_COUNT ||
        !hwt_ledger_at(source->ledger, offset, hwt_state_size(source->reading_count, bucket_count)))
        return nullptr;
    return copy_state(claim, state, bucket_count);
}

/* Gives the value for the entry's `reported`. If there is no room for the buckets, the next report has no
 * percentiles. */
static ledger_offset leave_in_ledger(const struct claim *claim, const struct entry_state *state)
{
    if (claim->worker->is_final)
        return WHOLLY_REPORTED;

    const struct worker_source *source = &claim->worker->source;
    size_t size = hwt_state_size(source->reading_count, state->bucket_count);
    ledger_offset offset = hwt_ledger_reserve_for_statistics(source->ledger, size);
    bool has_buckets = offset != 0;
    if (!has_buckets) {
        size = hwt_state_size(source->reading_count, 0);
        offset = hwt_ledger_reserve(source->ledger, size);
    }

    struct entry_state *copy = hwt_ledger_at(source->ledger, offset, size);
    if (!copy) {
        claim->worker->is_cut_off = true;
        return WHOLLY_REPORTED;
    }

    memcpy(copy, state, size);
    if (!has_buckets) {
        copy->bucket_count = 0;
        copy->has_statistics = false;
    }
    return offset;
}

/* ---- Claiming ---- */

/* `earlier` is the entry's state at the last interval, or nullptr. */
static void claim_entry(const struct claim *claim, struct share *share, const struct entry_state *earlier)
{
    struct ledger_entry *entry = share->entry;
    ledger_offset reported = 0;
    if (claim->rules.mode != PEEK_AT_ALL)
        reported = LOAD_ACQUIRE(entry->reported);

    /* If another report claims the entry meanwhile, start again from the state that it has left. */
    for (;;) {
        share->before = reported == WHOLLY_REPORTED ? nullptr : reported_state(claim, reported);
        if (earlier && (!share->before || earlier->calls_ended > share->before->calls_ended))
            share->before = earlier;

        read_present(claim, share);
        if (reported == WHOLLY_REPORTED) {
            share->before = share->now;
            share->slowest = (struct slow_records){};
        }

        /* Most entries of a worker that is reported again have not changed, and need no new copy. */
        if (!share->now || claim->rules.mode != CLAIM_NEW || hwt_share_is_empty(share))
            return;

        ledger_offset reported_now = leave_in_ledger(claim, share->now);
        if (COMPARE_EXCHANGE(entry->reported, reported, reported_now)) {
            share->reported_before = reported;
            share->reported_now = reported_now;
            return;
        }
    }
}

static void claim_share(const struct claim *claim, struct share *share, const struct entry_state *earlier)
{
    claim_entry(claim, share, earlier);
    if (!share->now)
        return;

    if (!claim->worker->is_final && (claim->rules.is_interval || claim->rules.mode == CLAIM_NEW))
        hwt_mark_as_seen(share->entry, share->now);

    share->is_listed |= !hwt_share_is_empty(share);
    if (share->is_listed && share->parent)
        share->parent->is_listed = true;
}

static struct ledger_entry *entry_after(const struct worker_source *source, const struct ledger_entry *entry)
{
    return hwt_ledger_next_entry(source->ledger, source->record, source->reading_count, entry);
}

static size_t count_entries(const struct worker_source *source)
{
    size_t count = 0;
    for (const struct ledger_entry *entry = entry_after(source, nullptr); entry;
         entry = entry_after(source, entry))
        count++;
    return count;
}

/* Makes a share for each entry, and links them into a tree. Entries that the worker adds meanwhile are left
 * to a later report. */
static void list_entries(struct pool *pool, struct claimed_worker *claimed)
{
    const struct worker_source *source = &claimed->source;
    size_t count = count_entries(source);
    claimed->shares = POOL_ARRAY(pool, struct share, count);
    if (!claimed->shares)
        return;

    struct ledger_entry *entry = nullptr;
    while (claimed->share_count < count) {
        entry = entry_after(source, entry);
        if (!entry)
            return;

        /* A parent comes before its children, unless the ledger is damaged. */
        size_t parent = entry->parent;
        if (parent > claimed->share_count)
            return;

        struct share *share = &claimed->shares[claimed->share_count++];
        *share = (struct share){.entry = entry,
                                .ended_when_listed = hwt_calls_ended(LOAD_ACQUIRE(entry->state)),
                                .name = hwt_entry_name(entry, source->reading_count)};
        if (parent) {
            share->parent = &claimed->shares[parent - 1];
            share->next_sibling = share->parent->first_child;
            share->parent->first_child = share;
        }
    }
}

static void claim_lost_calls(struct claimed_worker *claimed, const struct claimed_worker *previous,
                             enum claim_mode mode)
{
    struct ledger_worker *worker = claimed->source.record;
    uint64_t lost = LOAD(worker->lost_calls);
    uint64_t reported = 0;
    if (mode == CLAIM_NEW)
        reported = __atomic_exchange_n(&worker->reported_lost_calls, lost, __ATOMIC_RELAXED);
    else if (mode == PEEK_AT_NEW)
        reported = LOAD(worker->reported_lost_calls);
    if (previous && previous->lost_calls_so_far > reported)
        reported = previous->lost_calls_so_far;

    claimed->lost_calls_so_far = lost;
    claimed->lost_calls = lost > reported ? lost - reported : 0;
}

void hwt_claim_worker(struct pool *pool, struct claimed_worker *claimed,
                      const struct claimed_worker *previous, struct claim_rules rules)
{
    list_entries(pool, claimed);
    struct pool scratch = {};
    struct entry_state *state =
        hwt_pool_array(&scratch, 1, hwt_state_size(claimed->source.reading_count, BUCKET_COUNT));
    pool->failed |= scratch.failed;

    /* Backwards, so that an entry's children are read before it. */
    const struct claim claim = {pool, claimed, rules, state};
    for (size_t i = claimed->share_count; i-- > 0 && !pool->failed;) {
        bool is_known = previous && i < previous->share_count;
        claim_share(&claim, &claimed->shares[i], is_known ? previous->shares[i].now : nullptr);
    }

    hwt_pool_free(&scratch);
    claim_lost_calls(claimed, previous, rules.mode);
}

void hwt_unclaim_worker(const struct claimed_worker *claimed)
{
    for (size_t i = 0; i < claimed->share_count; i++) {
        const struct share *share = &claimed->shares[i];
        ledger_offset expected = share->reported_now;
        COMPARE_EXCHANGE(share->entry->reported, expected, share->reported_before);
    }

    FETCH_ADD(claimed->source.record->reported_lost_calls, -claimed->lost_calls);
}

/* ---- Differences ---- */

static uint64_t calls_begun(const struct entry_state *state)
{
    return state ? state->calls_ended + (state->is_open ? 1 : 0) : 0;
}

bool hwt_share_is_empty(const struct share *share)
{
    uint64_t ended_before = share->before ? share->before->calls_ended : 0;
    return share->now->calls_ended == ended_before && hwt_share_calls(share) == 0 &&
           hwt_share_wall_ns(share) == 0;
}

uint64_t hwt_share_calls(const struct share *share)
{
    return calls_begun(share->now) - calls_begun(share->before);
}

uint64_t hwt_share_wall_ns(const struct share *share)
{
    uint64_t before = share->before ? share->before->totals.wall_ns : 0;
    return share->now->totals.wall_ns > before ? share->now->totals.wall_ns - before : 0;
}

uint64_t hwt_share_mishaps(const struct share *share, enum mishap mishap)
{
    return share->now->totals.mishaps[mishap] - (share->before ? share->before->totals.mishaps[mishap] : 0);
}

struct reading hwt_share_reading(const struct share *share, size_t slot, size_t reading_count)
{
    if (slot >= reading_count)
        return (struct reading){};

    struct reading now = share->now->readings[slot];
    if (!share->before)
        return now;
    return hwt_reading_plus(now, EDGE_OPENING, share->before->readings[slot]);
}
