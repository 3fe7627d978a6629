/* Measuring benchmarks: warm-up, the size of a batch, and taking off the harness's own cost. */
#ifndef HWT_BENCH_HARNESS_H
#define HWT_BENCH_HARNESS_H

#include "bench/run.h"
#include "result/comparison.h"

/* What the harness itself adds to each figure. */
struct own_cost {
    struct result per_iteration; /* of an empty loop */
    struct result per_interval;  /* of one resume and pause */
    bool known;
};

/* Set the first four fields, open the instrument, and zero the rest. */
struct harness {
    struct benchmark empty_loop;
    struct benchmark pausing_loop;
    uint64_t time_ns;    /* for each benchmark or comparison */
    uint64_t iterations; /* in a batch; 0 to choose */
    struct instrument instrument;
    struct own_cost costs[2]; /* counting this thread, and the whole process */
    struct pool pool;
};

/* The results are built in the pool. */
int hwt_measure_benchmark(struct harness *harness, const struct benchmark *benchmark, struct pool *pool,
                          struct result *result, hwtally_error *error);
int hwt_measure_pair(struct harness *harness, const struct benchmark *const benchmarks[2],
                     const struct rules *rules, struct pool *pool, struct result results[2],
                     hwtally_error *error);

#endif
