/* The sampler of `compare --bench`: one turn is one process of one side's program. */
#ifndef HWT_CLI_BENCH_SAMPLER_H
#define HWT_CLI_BENCH_SAMPLER_H

#include "bench_program.h"

struct bench_sampler {
    struct bench_program programs[SIDES];
    int home_cpu;          /* from which every process is started, or -1 */
    struct pool *failures; /* where the contests' messages are kept */
    uint64_t iterations;   /* with --sim, once the pairing has chosen them; otherwise 0 */

    /* About the last process. */
    uint64_t elapsed_ns;
    bool had_nothing_to_run;
};

/* For a pairing, whose context is the sampler. */
int bench_sample(void *context, const struct turn *turn, hwtally_error *error);

#endif
