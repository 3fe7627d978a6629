/* Calling benchmarks, with the harness's own overhead taken off. */
#ifndef HWT_BENCH_HARNESS_H
#define HWT_BENCH_HARNESS_H

#include "bench/bench_call.h"
#include "format/progress.h"

/* Set the first group of fields, open the instrument, and zero the rest. */
struct harness {
    struct benchmark empty_loop;
    struct benchmark pausing_loop;
    uint64_t time_ns; /* for each benchmark or comparison */
    bool time_was_given;
    uint64_t iterations; /* in a batch; 0 to choose */
    struct progress *progress;

    struct instrument instrument;
    /* By whether the instrument counts the whole process, and whether the benchmark has its own loops. */
    struct harness_overhead overheads[2][2];
    struct pool pool;
};

enum { SHORTEST_BATCH_NS = 100'000 };
enum { WARM_UP_DIVISOR = 12 }; /* a benchmark's time over this goes to warming up */

/* A return value besides 0 and a negative errno. Other threads turned up, so the measurement must be made
 * anew with the whole process counted. */
enum { RETRY_WITH_WHOLE_PROCESS = 1 };

/* Counts only this thread, which is many times cheaper, unless the caller asks for the whole process or there
 * are other threads already. */
int hwt_harness_prepare(struct harness *harness, const struct benchmark *benchmark, bool whole_process,
                        hwtally_error *error);
/* The caller sets the call's benchmark, sizes and times, and this sets the rest. */
int hwt_harness_call(struct harness *harness, bench_call *call, struct pool *pool, struct result *total,
                     hwtally_error *error);

#define FEWEST_INSTRUCTIONS_OF_A_BODY 0.5
#define OPTIMISED_AWAY_WARNING                                                                               \
    "no slower than an empty loop, so the body may have been optimised away; pass its result to "            \
    "HWTALLY_KEEP"

/* Gives a finished result a warning if its figures may mislead. */
void hwt_harness_add_warning(struct harness *harness, const struct benchmark *benchmark,
                             struct result *result);

#endif
