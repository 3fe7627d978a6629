/* The rule for when a comparison in turns has enough samples. */
#ifndef HWT_RUN_STOPPING_H
#define HWT_RUN_STOPPING_H

#include "result/comparison.h"

/* The budget for commands, and the patience for anything, unless --time gives both. */
constexpr uint64_t USUAL_PATIENCE_NS = 2'600'000'000;
/* The budget for two benchmarks of one program. */
constexpr uint64_t ONE_PROCESS_BUDGET_NS = 42'000'000;

/* Times are for each contest. */
struct limits {
    const struct rules *rules;
    uint64_t budget_ns;   /* after which a verdict is due */
    uint64_t patience_ns; /* after which it does without the samples that a tail needs */
    size_t pairs;         /* exactly this many; 0 to stop as soon as the verdict is clear */
    bool is_simulated;    /* so the counts may repeat, and numbers of pairs take the place of the budget */
    bool samples_are_batches; /* so each is one chance to see a tail, however many iterations it has */
};

/* One old thing against one new thing. */
struct contest {
    struct result totals[SIDES];
    const char *failure; /* why it could not be measured, or nullptr */
    bool is_over;
    uint64_t spent_ns;
    uint64_t deadline_ns; /* of the next verdict, in time spent; 0 before the first */
};

static inline size_t hwt_pairs_of(const struct contest *contest)
{
    return contest->totals[SIDE_OLD].parts;
}

static inline bool hwt_is_skipped(const struct contest *contest)
{
    return contest->totals[SIDE_OLD].skipped || contest->totals[SIDE_NEW].skipped;
}

/* To be asked after each pair. It moves the deadline. */
bool hwt_has_enough(const struct limits *limits, struct contest *contest);
/* A guess from 0 to 1, for a progress bar. */
double hwt_share_done(const struct limits *limits, const struct contest *contest);

/* How many calls it takes to see RAREST_TAIL. */
size_t hwt_calls_for_a_tail(void);

#endif
