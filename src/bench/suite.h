/* Measuring a program's benchmarks, each for its own sake. */
#ifndef HWT_BENCH_SUITE_H
#define HWT_BENCH_SUITE_H

#include "bench/harness.h"

/* One benchmark of a suite, and what is kept of it from round to round. Set the benchmark and a result with
 * its name, and zero the rest. */
struct suite_member {
    const struct benchmark *benchmark;
    struct result result; /* it has no calls if Ctrl-C came before its first */
    hwtally_error error;  /* its code is 0 unless the benchmark failed or was interrupted */
    uint64_t iterations;  /* in a batch */
    struct spent warm_ups;
    bool whole_process; /* it has been seen to use other threads or children */
    bool finished;      /* it needs no more rounds */
};

/* Builds the results in the pool, and returns the document's `reference_ns`. */
double hwt_measure_suite(struct harness *harness, struct suite_member *members, size_t count,
                         struct pool *pool);

#endif
