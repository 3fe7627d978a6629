/* A benchmark program's work under the simulated PMU. With --sim the program starts a copy of itself there
 * for each benchmark, so that none leaves anything behind for another. This is that copy's side. */
#ifndef HWT_BENCH_SIMULATED_JOB_H
#define HWT_BENCH_SIMULATED_JOB_H

#include "base/sim_protocol.h"
#include "bench/harness.h"

/* The message that goes to the copy with its first two fields set, and comes back with the rest. */
struct simulated_job {
    size_t benchmark;    /* its index among the program's */
    uint64_t iterations; /* 0 for as many as are enough; on the way back, how many were measured */

    double costs[COSTS];      /* of one iteration, without the harness's own */
    double first_half[COSTS]; /* the same, from the first half of the iterations */
    bool has_first_half;
    struct remarks remarks;
    hwtally_error error; /* its code is 0 unless the benchmark failed */
};

/* If this process is such a copy, runs its benchmark, answers, and gives true. The harness needs only its two
 * loops. */
bool hwt_do_simulated_job(const struct harness *harness);

#endif
