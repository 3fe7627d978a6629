/* A report claims an entry with one compare-and-swap of its `reported`. If the entry can still change, that
 * points at a copy of it in the ledger, which the next report subtracts. */
#include "region/claim.h"

struct claim {
    struct ledger *ledger;
    struct pool *pool;
    size_t event_count;
    enum claim_mode mode;
    bool is_final;
};

/* Reads the entry as under a seqlock. The fence pairs with the one in hwt_call_end: if the totals change
 * meanwhile, `begins_and_ends` is odd or changes too. */
static void copy_entry(struct ledger_entry *copy, const struct ledger_entry *entry, size_t event_count)
{
    enum { MOST_TRIES = 100 };

    for (int tries = 0; tries < MOST_TRIES; tries++) {
        copy->begins_and_ends = LOAD_ACQUIRE(entry->begins_and_ends);
        copy->wall_ns = LOAD(entry->wall_ns);
        copy->was_interrupted = LOAD(entry->was_interrupted);
        for (size_t slot = 0; slot < event_count; slot++)
            copy->totals[slot] = hwt_load_reading(&entry->totals[slot]);

        __atomic_thread_fence(__ATOMIC_ACQUIRE);
        if (LOAD(entry->begins_and_ends) == copy->begins_and_ends)
            return;
    }

    /* The worker never paused for long enough, so report the entry as if a call were still open. */
    copy->begins_and_ends |= 1;
}

/* An open call has added nothing to its entry yet, but it has counted at least as much as the calls inside
 * it. */
static void raise_to_nested(struct ledger_entry *copy, const struct share *share, size_t event_count)
{
    uint64_t nested_ns = 0;
    for (const struct share *child = share->first_child; child; child = child->next_sibling)
        nested_ns += child->now->wall_ns;
    if (nested_ns <= copy->wall_ns)
        return;

    copy->wall_ns = nested_ns;
    memset(copy->totals, 0, event_count * sizeof *copy->totals);
    for (const struct share *child = share->first_child; child; child = child->next_sibling)
        for (size_t slot = 0; slot < event_count; slot++)
            copy->totals[slot] = hwt_reading_plus(copy->totals[slot], EDGE_CLOSING, child->now->totals[slot]);
}

/* Sets the share's `now`. Gives the value for the entry's `reported`, or 0 if there is no memory. */
static ledger_offset take_state(const struct claim *claim, struct share *share)
{
    const struct ledger_entry *entry = share->entry;
    size_t size = hwt_entry_size(claim->event_count);
    share->now = entry;
    if (claim->is_final && !hwt_entry_is_open(entry))
        return WHOLLY_REPORTED;

    /* An entry that can still change needs its copy in the ledger, for the next report to subtract. */
    ledger_offset offset = 0;
    if (claim->mode == CLAIM_NEW && !claim->is_final)
        offset = hwt_ledger_reserve(claim->ledger, size);
    struct ledger_entry *copy = hwt_ledger_at(claim->ledger, offset, size);
    if (!copy) {
        offset = WHOLLY_REPORTED;
        copy = hwt_pool_array(claim->pool, 1, size);
    }
    if (!copy)
        return 0;

    copy_entry(copy, entry, claim->event_count);
    if (hwt_entry_is_open(copy))
        raise_to_nested(copy, share, claim->event_count);
    share->now = copy;
    return offset;
}

/* Most entries of a worker that is reported again have not changed, and need no new copy. */
static bool is_unchanged(const struct ledger_entry *entry, const struct ledger_entry *before)
{
    return before && !hwt_entry_is_open(before) && LOAD(entry->begins_and_ends) == before->begins_and_ends;
}

static void claim_entry(const struct claim *claim, struct share *share)
{
    struct ledger_entry *entry = share->entry;
    ledger_offset reported = 0;
    if (claim->mode != PEEK_AT_ALL)
        reported = LOAD_ACQUIRE(entry->reported);

    /* If another report claims the entry meanwhile, start again from the state that it has left. */
    for (;;) {
        if (reported == WHOLLY_REPORTED) {
            share->before = entry;
            share->now = entry;
            return;
        }

        share->before = hwt_ledger_at(claim->ledger, reported, hwt_entry_size(claim->event_count));
        if (is_unchanged(entry, share->before)) {
            share->now = share->before;
            return;
        }

        ledger_offset reported_now = take_state(claim, share);
        if (claim->mode != CLAIM_NEW || !reported_now)
            return;
        if (COMPARE_EXCHANGE(entry->reported, reported, reported_now)) {
            share->reported_before = reported;
            share->reported_now = reported_now;
            return;
        }
    }
}

static struct ledger_entry *entry_after(struct ledger *ledger, const struct claimed_worker *claimed,
                                        const struct ledger_entry *entry)
{
    return hwt_ledger_next_entry(ledger, claimed->record, claimed->event_count, entry);
}

static size_t count_entries(struct ledger *ledger, const struct claimed_worker *claimed)
{
    size_t count = 0;
    const struct ledger_entry *entry = entry_after(ledger, claimed, nullptr);
    while (entry) {
        count++;
        entry = entry_after(ledger, claimed, entry);
    }
    return count;
}

/* Makes a share for each entry, and links them into a tree. Entries that the worker adds meanwhile are left
 * to a later report. */
static void list_entries(struct ledger *ledger, struct pool *pool, struct claimed_worker *claimed)
{
    size_t count = count_entries(ledger, claimed);
    claimed->shares = POOL_ARRAY(pool, struct share, count);
    if (!claimed->shares)
        return;

    struct ledger_entry *entry = nullptr;
    while (claimed->share_count < count) {
        entry = entry_after(ledger, claimed, entry);
        if (!entry)
            return;

        /* A parent comes before its children, unless the ledger is damaged. */
        size_t parent = entry->parent;
        if (parent > claimed->share_count)
            return;

        struct share *share = &claimed->shares[claimed->share_count++];
        *share =
            (struct share){.now = entry, .entry = entry, .name = hwt_entry_name(entry, claimed->event_count)};
        if (parent) {
            share->parent = &claimed->shares[parent - 1];
            share->next_sibling = share->parent->first_child;
            share->parent->first_child = share;
        }
    }
}

static uint64_t claim_lost_calls(struct ledger_worker *worker, enum claim_mode mode)
{
    uint64_t lost = LOAD(worker->lost_calls);
    uint64_t reported = 0;
    if (mode == CLAIM_NEW)
        reported = __atomic_exchange_n(&worker->reported_lost_calls, lost, __ATOMIC_RELAXED);
    else if (mode == PEEK_AT_NEW)
        reported = LOAD(worker->reported_lost_calls);

    return lost > reported ? lost - reported : 0;
}

void hwt_claim_worker(struct ledger *ledger, struct pool *pool, struct claimed_worker *claimed,
                      enum claim_mode mode, bool is_final)
{
    list_entries(ledger, pool, claimed);

    /* Backwards, so that an entry's children have their `now` before raise_to_nested needs it. */
    const struct claim claim = {ledger, pool, claimed->event_count, mode, is_final};
    for (size_t i = claimed->share_count; i-- > 0;)
        claim_entry(&claim, &claimed->shares[i]);

    claimed->lost_calls = claim_lost_calls(claimed->record, mode);
}

void hwt_unclaim_worker(const struct claimed_worker *claimed)
{
    for (size_t i = 0; i < claimed->share_count; i++) {
        const struct share *share = &claimed->shares[i];
        ledger_offset expected = share->reported_now;
        COMPARE_EXCHANGE(share->entry->reported, expected, share->reported_before);
    }

    FETCH_ADD(claimed->record->reported_lost_calls, -claimed->lost_calls);
}

bool hwt_share_is_empty(const struct share *share)
{
    if (!share->before)
        return share->now->begins_and_ends == 0;
    return share->now->begins_and_ends == share->before->begins_and_ends &&
           share->now->wall_ns == share->before->wall_ns;
}

static uint64_t calls_begun(const struct ledger_entry *entry)
{
    return entry ? (entry->begins_and_ends + 1) / 2 : 0;
}

uint64_t hwt_share_calls(const struct share *share)
{
    return calls_begun(share->now) - calls_begun(share->before);
}

uint64_t hwt_share_wall_ns(const struct share *share)
{
    uint64_t before = share->before ? share->before->wall_ns : 0;
    return share->now->wall_ns > before ? share->now->wall_ns - before : 0;
}

struct reading hwt_share_reading(const struct share *share, size_t slot)
{
    struct reading now = share->now->totals[slot];
    if (!share->before)
        return now;
    return hwt_reading_plus(now, EDGE_OPENING, share->before->totals[slot]);
}
