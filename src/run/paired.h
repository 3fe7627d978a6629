/* Measuring two things in turns, so that whatever the machine does to one it does to the other. */
#ifndef HWT_RUN_PAIRED_H
#define HWT_RUN_PAIRED_H

#include "format/progress.h"
#include "run/stopping.h"

/* What a sampler is asked for: one side of every contest that is not over, measured once. */
struct turn {
    enum side side;
    struct contest *contests;
    size_t count;
    uint64_t length_ns; /* how long to measure each benchmark; 0 for as briefly as is sound */

    struct pool *pool;      /* it is freed after each pair */
    struct result *samples; /* one for each contest */
};

struct pairing {
    /* Anything but 0 ends the whole run. To end one contest, it sets that one's `failure`. */
    int (*sample)(void *context, const struct turn *turn, hwtally_error *error);
    void *context;
    struct progress *progress; /* may be nullptr */
    struct limits limits;

    /* For timed benchmarks, how long a sample must be to hold their amortised costs; otherwise 0. */
    uint64_t long_sample_ns;
    uint64_t *iterations; /* for one simulated benchmark: what its samples are to run. If 0, this sets it. */
};

/* The usual length of a long sample, or more if --time gave more patience than is usual. */
static inline uint64_t hwt_long_sample_ns(uint64_t usual_ns, uint64_t patience_ns)
{
    return patience_ns > USUAL_PATIENCE_NS ? usual_ns * (patience_ns / USUAL_PATIENCE_NS) : usual_ns;
}

/* A contest with totals of this kind and these names, and no samples yet. */
struct contest hwt_new_contest(struct pool *pool, enum result_kind kind, const char *old_name,
                               const char *new_name);

/* Gives the contests' totals their figures, in the pool. If a sample ends the run, this returns its value,
 * and the totals have the pairs that were whole by then. */
int hwt_run_paired(const struct pairing *pairing, struct pool *pool, struct contest *contests, size_t count,
                   hwtally_error *error);

/* Adds the contest's row. `cause` says why it was cut short, or is nullptr. The contest must outlive the row.
 */
void hwt_compare_contest(struct comparison *comparison, const struct contest *contest, const char *cause);

#endif
