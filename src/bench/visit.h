/* One call of a benchmark's function: its set-up, a warm-up, some measured batches, and its clean-up. The
 * function's loop calls back here between batches. */
#ifndef HWT_BENCH_VISIT_H
#define HWT_BENCH_VISIT_H

#include "bench/instrument.h"
#include "bench/registry.h"

enum { FEWEST_BATCHES = 5 };

/* What the harness itself adds to each figure. */
struct own_cost {
    struct result per_iteration; /* of an empty loop */
    struct result per_interval;  /* of one resume and pause */
    bool known;
};

/* Set the first group of fields, and zero the rest. */
struct hwtally_bench_run_ {
    const struct benchmark *benchmark;
    struct instrument *instrument;
    const struct own_cost *cost; /* NULL for the batches' totals as they are, not for each iteration */
    uint64_t iterations;         /* in a batch; 0 to find how many take `batch_ns` */
    uint64_t batch_ns;
    uint64_t warm_up_ns;   /* there is always one batch of warm-up */
    uint64_t measuring_ns; /* and always one that is measured */
    uint64_t fewest_batches;
    uint64_t
        visits_it_may_replace; /* if getting as far as measuring is slow, it measures for this many visits */
    bool watches_for_threads;  /* its system calls disturb the batch that follows */
    struct pool *pool;
    struct result *total; /* each measured batch becomes one of its samples */

    enum { VISIT_SETTING_UP, VISIT_WARMING_UP, VISIT_MEASURING, VISIT_OVER } stage;
    bool replaced_visits;
    bool sizing; /* `iterations` is still being found */
    uint64_t stage_began_ns;
    uint64_t batch_began_ns;
    uint64_t batches;
    double quickest_ns;     /* for an iteration, paused time included */
    uint64_t unmeasured_ns; /* in the set-up and the clean-up */
    bool missed_threads;    /* the figures lack other threads' work, and the visit was cut short */
    double items;
    double bytes;
    char failure[256];
};

typedef hwtally_bench_run_ visit;

int hwt_visit(visit *run, hwtally_error *error);

#endif
