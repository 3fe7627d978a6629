/* One side of `compare --bench`: a program with hwtally's harness or with Google Benchmark's. */
#ifndef HWT_CLI_BENCH_PROGRAM_H
#define HWT_CLI_BENCH_PROGRAM_H

#include "compare_request.h"

#define NOT_A_BENCHMARK_PROGRAM                                                                              \
    "%.300s wrote no results; is it a program with HWTALLY_BENCH_MAIN, or with Google Benchmark?"

/* Set the first three fields, zero the rest, and free the listing's pool. */
struct bench_program {
    const struct compare_request *request;
    const struct contender *contender;
    const char *file; /* where each run leaves its results */

    bool is_google;
    struct document listing; /* its benchmarks that pass the filters, with no figures */
    uint64_t start_up_ns;    /* what a run takes that measures nothing */
};

/* One run of the program. */
struct bench_job {
    struct texts names;
    uint64_t length_ns;  /* for each benchmark; 0 for as briefly as is sound */
    uint64_t iterations; /* with --sim; 0 for as many as are enough */
};

int bench_program_list(struct bench_program *program);

/* The caller frees the document's pool, also on failure. Gives -ECHILD if the program failed. */
int bench_program_run(const struct bench_program *program, const struct bench_job *job,
                      struct document *document, uint64_t *elapsed_ns);

/* What that runs. Failures are recorded in the pool. */
struct command bench_program_command(const struct bench_program *program, const struct bench_job *job,
                                     struct pool *pool);

#endif
