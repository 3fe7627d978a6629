/* Measuring benchmarks, with the harness's own overhead taken off. */
#ifndef HWT_BENCH_HARNESS_H
#define HWT_BENCH_HARNESS_H

#include "bench/bench_call.h"

/* Set the first four fields, open the instrument, and zero the rest. */
struct harness {
    struct benchmark empty_loop;
    struct benchmark pausing_loop;
    uint64_t time_ns;    /* for each benchmark or comparison */
    uint64_t iterations; /* in a batch; 0 to choose */
    struct instrument instrument;
    struct harness_overhead thread_overhead;  /* while the instrument counts only this thread */
    struct harness_overhead process_overhead; /* while it counts the whole process */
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

/* Builds the results in the pool, and returns the document's `reference_ns`. */
double hwt_measure_suite(struct harness *harness, struct suite_member *members, size_t count,
                         struct pool *pool);

/* The rest are the steps of measuring, for a caller that makes the calls in an order of its own. */

enum { WARM_UP_DIVISOR = 12 }; /* a benchmark's time over this goes to warming up */

/* A return value besides 0 and a negative errno. Other threads turned up, so the measurement must be made
 * anew with the whole process counted. */
enum { RETRY_WITH_WHOLE_PROCESS = 1 };

/* Counts only this thread, which is many times cheaper, unless the caller asks for the whole process or there
 * are other threads already. */
int hwt_harness_prepare(struct harness *harness, bool whole_process, hwtally_error *error);
/* The caller sets the call's benchmark, sizes and times, and this sets the rest. */
int hwt_harness_call(struct harness *harness, bench_call *call, struct pool *pool, struct result *total,
                     hwtally_error *error);

#define FEWEST_INSTRUCTIONS_OF_A_BODY 0.5
#define OPTIMISED_AWAY_WARNING                                                                               \
    "no slower than an empty loop, so the body may have been optimised away; pass its result to "            \
    "HWTALLY_KEEP"

/* Gives a finished result a warning if its figures may mislead. */
void hwt_harness_add_warning(struct harness *harness, struct result *result);

#endif
