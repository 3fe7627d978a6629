/* Measuring benchmarks: alone or two in turns, with the harness's own cost found first. */
#ifndef HWT_BENCH_HARNESS_H
#define HWT_BENCH_HARNESS_H

#include "bench/visit.h"
#include "result/comparison.h"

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

/* Set the benchmark and a result with its name, and zero the rest. */
struct subject {
    const struct benchmark *benchmark;
    struct result result;
    hwtally_error error; /* its code is 0 unless the benchmark failed */
    uint64_t iterations;
    bool whole_process;
    bool finished;
};

/* The results are built in the pool. The first gives the document's `reference_ns`. */
double hwt_measure_suite(struct harness *harness, struct subject *subjects, size_t count, struct pool *pool);
int hwt_measure_pair(struct harness *harness, const struct benchmark *const benchmarks[2],
                     const struct rules *rules, struct pool *pool, struct result results[2],
                     hwtally_error *error);

#endif
