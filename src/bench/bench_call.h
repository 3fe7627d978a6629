/* One call of a benchmark's function: its set-up, a warm-up, some measured batches, and its clean-up. A batch
 * is a run of iterations that is measured as a whole, and the function's loop calls back here after each. */
#ifndef HWT_BENCH_BENCH_CALL_H
#define HWT_BENCH_BENCH_CALL_H

#include "bench/instrument.h"
#include "bench/registry.h"
#include "bench/remarks.h"
#include "bench/simulated_batches.h"

enum { FEWEST_BATCHES = 5 };

/* What the harness itself adds to each figure. */
struct harness_overhead {
    struct result per_iteration; /* of an empty loop */
    struct result per_batch;     /* of its own start and end */
    struct result per_pause;     /* of a pause and resume in the body */
    bool known;
};

struct spent {
    double iterations;
    double wall_ns;
};

enum call_stage { CALL_SETTING_UP, CALL_WARMING_UP, CALL_MEASURING, CALL_OVER };

/* The public header knows it, as an opaque type, by this name. Set the first group of fields and zero the
 * rest. */
struct hwtally_bench_run_ {
    const struct benchmark *benchmark;
    struct instrument *instrument;
    struct simulated_batches *simulated;     /* for --sim, in place of the rest of this group */
    const struct harness_overhead *overhead; /* nullptr to keep each batch's totals as they are */
    uint64_t iterations;                     /* in a batch; 0 to find how many take `batch_ns` */
    uint64_t batch_ns;
    uint64_t warm_up_ns;   /* there is always one batch of warm-up */
    uint64_t measuring_ns; /* and always one that is measured */
    uint64_t fewest_batches;
    uint64_t all_rounds_ns;   /* to measure for in this one call if set-up and warm-up prove slow; or 0 */
    bool watches_for_threads; /* after each stage; its system calls disturb the batch that follows */
    bool (*wants_another_sample)(hwtally_bench_run_ *call); /* after the measuring; may be nullptr */
    struct pool *pool;
    struct result *total; /* each measured batch becomes one of its samples */

    enum call_stage stage;
    bool did_all_rounds;
    bool sizing; /* `iterations` is still being found */
    uint64_t stage_began_ns;
    uint64_t batch_began_ns;
    uint64_t batches;       /* in this stage */
    double quickest_ns;     /* for an iteration, paused time included */
    uint64_t unmeasured_ns; /* in the set-up and the clean-up */
    bool missed_threads;    /* the figures lack other threads' work, and the call was cut short */
    struct spent warm_up;   /* without its first batch, which pays for a cold start */
    uint32_t samples;       /* how many it has given the total */
    struct remarks remarks;
};

typedef hwtally_bench_run_ bench_call;

/* Gives -EINTR after Ctrl-C, with the samples so far in the total. */
int hwt_call_benchmark(bench_call *call, hwtally_error *error);

#endif
