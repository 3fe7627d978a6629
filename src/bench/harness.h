/* Measuring benchmarks, as a suite or two in turns. The harness's own overhead is found first. */
#ifndef HWT_BENCH_HARNESS_H
#define HWT_BENCH_HARNESS_H

#include "bench/bench_call.h"
#include "result/comparison.h"

/* Set the first four fields, open the instrument, and zero the rest. */
struct harness {
    struct benchmark empty_loop;
    struct benchmark pausing_loop;
    uint64_t time_ns;    /* for each benchmark or comparison */
    uint64_t iterations; /* in a batch; 0 to choose */
    struct instrument instrument;
    struct overhead thread_overhead;  /* while the instrument counts only this thread */
    struct overhead process_overhead; /* while it counts the whole process */
    struct pool pool;
};

/* One benchmark of a suite, and what is kept of it from round to round. Set the benchmark and a result with
 * its name, and zero the rest. */
struct suite_member {
    const struct benchmark *benchmark;
    struct result result;
    hwtally_error error; /* its code is 0 unless the benchmark failed */
    uint64_t iterations; /* in a batch */
    bool whole_process;  /* it has been seen to use other threads or children */
    bool finished;       /* it needs no more rounds */
};

/* Both build their results in the pool. hwt_measure_suite returns the document's `reference_ns`. */
double hwt_measure_suite(struct harness *harness, struct suite_member *members, size_t count,
                         struct pool *pool);
int hwt_measure_pair(struct harness *harness, const struct benchmark *const benchmarks[2],
                     const struct rules *rules, struct pool *pool, struct result results[2],
                     hwtally_error *error);

#endif
