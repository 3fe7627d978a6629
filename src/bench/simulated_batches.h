/* How many iterations a benchmark runs on the simulated PMU, and what they cost. */
#ifndef HWT_BENCH_SIMULATED_BATCHES_H
#define HWT_BENCH_SIMULATED_BATCHES_H

#include "base/compiler.h"
#include "base/sim_protocol.h"

/* What has been measured up to the end of some batch. */
struct measured {
    uint64_t iterations;
    uint64_t batches;
    uint64_t intervals; /* one for each batch, and one more for each of the body's own pauses */
    struct tally tally;
};

/* Set the first field, and zero the rest. */
struct simulated_batches {
    uint64_t wanted_iterations; /* 0 to run as many as are enough */

    struct measured all;
    struct measured before_last; /* the first half of the iterations, unless their number was given */
    uint64_t next_iterations;

    /* When the measuring began. */
    struct tally unpaused_at_start;
    struct tally run_at_start;
    uint64_t waited_at_start_ns;
};

/* Both are called while the run is paused, and give the size of the next batch, or 0 after the last.
 * `intervals` counts from the first batch. */
uint64_t hwt_first_simulated_batch(struct simulated_batches *batches);
uint64_t hwt_next_simulated_batch(struct simulated_batches *batches, uint64_t intervals);

#endif
