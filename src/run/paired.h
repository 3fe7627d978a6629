/* Measuring two things in turns, so that whatever the machine does to one it does to the other. */
#ifndef HWT_RUN_PAIRED_H
#define HWT_RUN_PAIRED_H

#include "result/comparison.h"

struct pairing {
    /* Measures side 0 (old) or 1 (new) once. What it puts in the pool is freed afterwards. */
    int (*sample)(void *context, int side, struct pool *pool, struct result *result, hwtally_error *error);
    void *context;
    void (*progress)(void *context, double share_done); /* may be nullptr */
    void *progress_context;
    const struct rules *rules;
    uint64_t budget_ns;   /* an inconclusive comparison goes on for twice and then four times as long */
    bool is_simulated;    /* so the counts may repeat, and numbers of pairs take the place of the budget */
    uint64_t *iterations; /* for a simulated benchmark: what its samples are to run. If 0, this sets it. */
    size_t pairs;         /* exactly this many; 0 to stop as soon as the verdict is clear */
};

/* The caller gives the two totals their kinds and paths, and this adds their figures, in the pool. If a
 * sample returns anything but 0, the run ends and returns that value. */
int hwt_run_paired(const struct pairing *pairing, struct pool *pool, struct result totals[2],
                   hwtally_error *error);

#endif
