/* The tables of the predictor. */
#include "branches.h"

enum { KIND_BITS = 2, INDEX_BITS = BRANCH_TARGET_SHIFT - KIND_BITS, HISTORY_BITS = 8 };
enum { COUNTERS = 1 << INDEX_BITS, TARGETS = 512 };

static struct {
    UChar counters[COUNTERS]; /* 0 and 2 predict not taken, and 4 and 6 taken */
    UWord targets[TARGETS];
    UWord history;
} predictor;

UWord sim_branch_details(enum branch_kind kind, Addr address)
{
    return address / VG_MIN_INSTR_SZB % COUNTERS << KIND_BITS | kind;
}

void sim_simulate_branches(const UWord *latest, const UWord *end)
{
    /* Both are indexed by a counter plus the outcome. */
    static const UChar next_counter[] = {0, 2, 0, 4, 2, 6, 4, 6};
    static const UWord is_miss[] = {0, 1, 0, 1, 1, 0, 1, 0};
    UWord history = predictor.history;
    UWord misses = 0;

#pragma GCC unroll 4
    for (const UWord *branch = end; branch > latest;) {
        UWord record = *--branch;
        UWord index = record >> KIND_BITS;
        if (UNLIKELY(record & BRANCH_INDIRECT)) {
            UWord target = record >> BRANCH_TARGET_SHIFT;
            misses += predictor.targets[index % TARGETS] != target;
            predictor.targets[index % TARGETS] = target;
            continue;
        }

        UWord taken = record & BRANCH_TAKEN;
        UWord recent = history % (1U << HISTORY_BITS);
        UChar *counter = &predictor.counters[index ^ recent << (INDEX_BITS - HISTORY_BITS)];
        UWord state = *counter + taken;
        misses += is_miss[state];
        *counter = next_counter[state];
        history = history * 2 + taken;
    }

    predictor.history = history;
    sim_recent.costs[COST_BRANCHES] += (ULong)(end - latest);
    sim_recent.costs[COST_BRANCH_MISSES] += misses;
}

void sim_branches_forget(void)
{
    VG_(memset)(&predictor, 0, sizeof predictor);
}
