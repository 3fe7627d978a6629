/* Measuring two benchmarks of this program in turns, for a verdict. */
#ifndef HWT_RUN_BENCH_PAIR_H
#define HWT_RUN_BENCH_PAIR_H

#include "bench/harness.h"
#include "result/verdict.h"

/* Builds the results in the pool. */
int hwt_measure_pair(struct harness *harness, const struct benchmark *const benchmarks[2],
                     const struct rules *rules, struct pool *pool, struct result results[2],
                     hwtally_error *error);

#endif
