/* Measuring two benchmarks of this program in turns, for a verdict. */
#ifndef HWT_RUN_BENCH_PAIR_H
#define HWT_RUN_BENCH_PAIR_H

#include "bench/harness.h"
#include "run/paired.h"

/* Builds the contest's totals in the comparison's pool. The comparison's design changes if the benchmarks
 * have to be run in processes of their own. */
int hwt_measure_pair(struct harness *harness, const struct benchmark *const benchmarks[SIDES],
                     struct comparison *comparison, struct contest *contest, hwtally_error *error);

#endif
