/* A benchmark program with --sim: the side that starts the copies. bench/simulated_job.h is the other. */
#ifndef HWT_RUN_BENCH_SIMULATION_H
#define HWT_RUN_BENCH_SIMULATION_H

#include "bench/suite.h"
#include "run/paired.h"
#include "run/simulation.h"

/* Zero it, open it, and free its simulation. */
struct bench_simulation {
    struct simulation simulation;
    struct command copy;
    uint64_t iterations; /* 0 to let each benchmark find its own */
    struct progress *progress;
};

int hwt_bench_simulation_open(struct bench_simulation *bench, struct options *options,
                              const struct harness *harness);

/* These stand for hwt_measure_suite and hwt_measure_pair. */
void hwt_simulate_suite(const struct bench_simulation *bench, struct suite_member *members, size_t count,
                        struct pool *pool);
int hwt_simulate_pair(const struct bench_simulation *bench, const struct benchmark *const benchmarks[SIDES],
                      struct comparison *comparison, struct contest *contest, hwtally_error *error);

#endif
