/* Adding a call to an entry, as its one writer. entry.h says how readers still see only whole calls. */
#ifndef HWT_REGION_TALLY_H
#define HWT_REGION_TALLY_H

#include "region/ledger.h"

/* What a worker needs to write its entries. It is private memory, unlike the worker's record. */
struct entry_writer {
    struct ledger *ledger;
    size_t reading_count;
    struct ledger_stage *stage;
    bool keeps_statistics;
};

struct ended_call {
    uint64_t began_ns;
    uint64_t duration_ns; /* at most LONGEST_CALL_NS */
    struct amounts amounts;
    unsigned mishaps;               /* a bit for each enum mishap */
    const struct reading *readings; /* nullptr for a call that could not be timed */
};

#pragma GCC visibility push(hidden)

/* For a record that this process has added, for a set with the same events. */
struct entry_writer hwt_entry_writer_for(struct ledger *ledger, const struct ledger_worker *worker,
                                         const hwtally_counters *set);

/* False if the call's bucket has no record yet. It also chooses the entry's usual range, when it is time. */
bool hwt_count_in_bucket(const struct entry_writer *tally, struct ledger_entry *entry, uint64_t duration_ns);

/* True if hwt_tally_call may need new memory for such a call, and so take a page fault. */
bool hwt_tally_may_be_slow(const struct entry_writer *tally, struct ledger_entry *entry,
                           uint64_t duration_ns);
void hwt_tally_call(const struct entry_writer *tally, struct ledger_entry *entry,
                    const struct ended_call *call);

#pragma GCC visibility pop

ALWAYS_INLINE void hwt_tally_open(struct ledger_entry *entry)
{
    STORE(entry->state, entry->state | ENTRY_IS_OPEN);
}

/* The entry's own counter for such a call. nullptr if it has none, or that is full. */
ALWAYS_INLINE uint32_t *hwt_usual_counter(struct ledger_entry *entry, uint64_t duration_ns)
{
    uint64_t index = (duration_ns >> entry->usual.shift % 64) - entry->usual.first;
    if (UNLIKELY(index >= USUAL_COUNTERS || entry->usual_calls[index] == UINT32_MAX))
        return nullptr;
    return &entry->usual_calls[index];
}

ALWAYS_INLINE bool hwt_count_if_usual(struct ledger_entry *entry, uint64_t duration_ns)
{
    uint32_t *calls = hwt_usual_counter(entry, duration_ns);
    if (UNLIKELY(!calls))
        return false;

    STORE(*calls, *calls + 1);
    return true;
}

/* Fills in the spare `quiet_ns`, and gives the state that makes it current. The fence keeps this and later
 * writes behind the last change of state, and pairs with the one in entry_state.c. */
ALWAYS_INLINE uint64_t hwt_prepare_next_state(struct ledger_entry *entry, uint64_t more_quiet_ns)
{
    uint64_t state = entry->state;
    uint64_t current = hwt_calls_ended(state) % 2;
    __atomic_thread_fence(__ATOMIC_RELEASE);
    STORE(entry->quiet_ns[1 - current], entry->quiet_ns[current] + more_quiet_ns);
    return (state & ~ENTRY_IS_OPEN) + ENTRY_ONE_CALL;
}

/* After that, the same for the spare amounts. */
ALWAYS_INLINE uint64_t hwt_prepare_amounts(struct ledger_entry *entry, uint64_t next_state,
                                           struct amounts more)
{
    size_t current = hwt_current_amounts(next_state);
    struct amounts sum = {entry->amounts[current].items + more.items,
                          entry->amounts[current].bytes + more.bytes};
    hwt_copy_shared(&entry->amounts[1 - current], &sum, sizeof sum);
    return next_state ^ ENTRY_SECOND_AMOUNTS;
}

/* False for the quickest call so far, and for one among the slowest. */
ALWAYS_INLINE bool hwt_is_ordinary_call(const struct ledger_entry *entry, uint64_t duration_ns)
{
    return LIKELY(duration_ns >= entry->least_ns) && LIKELY(duration_ns <= LOAD(entry->slow_ns));
}

/* Adds an ordinary call in which nothing but time has passed, once it is in its bucket. `amounts` may be
 * nullptr. */
ALWAYS_INLINE void hwt_tally_quiet_call(struct ledger_entry *entry, uint64_t duration_ns,
                                        const struct amounts *amounts)
{
    uint64_t state = hwt_prepare_next_state(entry, duration_ns);
    if (amounts)
        state = hwt_prepare_amounts(entry, state, *amounts);
    STORE_RELEASE(entry->state, state);
}

#endif
