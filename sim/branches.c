/* Works through the queue of branches. */
#include "branches.h"

enum { KIND_BITS = 2, INDEX_BITS = BRANCH_TARGET_SHIFT - KIND_BITS, HISTORY_BITS = 7 };
enum { COUNTERS = 1 << INDEX_BITS, TARGETS = 512 };

UWord sim_branches[MOST_BRANCHES];
UWord *sim_next_branch = sim_branches;

static struct {
    UChar counters[COUNTERS]; /* 0 and 1 predict not taken, and 2 and 3 taken */
    UWord targets[TARGETS];
    UWord history;
} predictor;

UWord sim_branch_details(enum branch_kind kind, Addr address)
{
    return address / VG_MIN_INSTR_SZB % COUNTERS << KIND_BITS | kind;
}

void sim_branches_drain(void)
{
    static const UChar next_counter[4][2] = {{0, 1}, {0, 2}, {1, 3}, {2, 3}};
    const UWord *end = sim_next_branch;
    UWord history = predictor.history;
    UWord misses = 0;

    for (const UWord *branch = sim_branches; branch < end; branch++) {
        UWord index = *branch >> KIND_BITS;
        if (UNLIKELY(*branch & BRANCH_INDIRECT)) {
            UWord target = *branch >> BRANCH_TARGET_SHIFT;
            misses += predictor.targets[index % TARGETS] != target;
            predictor.targets[index % TARGETS] = target;
            continue;
        }

        UWord taken = *branch & BRANCH_TAKEN;
        UChar *counter = &predictor.counters[(index ^ history << (INDEX_BITS - HISTORY_BITS)) % COUNTERS];
        misses += *counter / 2U ^ taken;
        *counter = next_counter[*counter][taken];
        history = history * 2 + taken;
    }

    predictor.history = history;
    sim_recent.costs[COST_BRANCHES] += (ULong)(end - sim_branches);
    sim_recent.costs[COST_BRANCH_MISSES] += misses;
    sim_next_branch = sim_branches;
}

void sim_branches_forget(void)
{
    VG_(memset)(&predictor, 0, sizeof predictor);
}
