/* A benchmark in progress. It runs on a stack of its own, and hands control back between batches, so that two
 * can take turns while each keeps what it set up. */
#ifndef HWT_BENCH_RUN_H
#define HWT_BENCH_RUN_H

#include "bench/instrument.h"
#include "bench/registry.h"
#include "sys/memory.h"

#include <ucontext.h>

struct hwtally_bench_run_ {
    const struct benchmark *benchmark;
    struct instrument *instrument;
    uint64_t ordered; /* the iterations of the next batch; 0 to leave the loop */
    bool returned;
    double items;
    double bytes;
    char failure[256];
    struct mapping stack;
    ucontext_t own;
    ucontext_t harness;
};

typedef hwtally_bench_run_ bench_run;

/* Runs the set-up, as far as the loop. The caller ends the run, also on failure. */
int hwt_run_begin(bench_run *run, const struct benchmark *benchmark, struct instrument *instrument,
                  hwtally_error *error);
/* Runs one batch, and gives its totals. */
int hwt_run_batch(bench_run *run, uint64_t iterations, struct pool *pool, struct result *totals,
                  hwtally_error *error);
/* Lets the benchmark leave its loop and clean up. Fails if it reports a failure then. */
int hwt_run_end(bench_run *run, hwtally_error *error);

#endif
