/* Estimates from samples. */
#ifndef HWT_RESULT_STATISTICS_H
#define HWT_RESULT_STATISTICS_H

#include "result/document.h"

struct estimate {
    double middle;
    double low;
    double high;
    /* False if there were too few samples for the confidence asked. The bounds are then their range. */
    bool confident;
};

/* Appends to samples that were built only this way. The pool records a failure. */
/* A sorted copy. It is empty if the pool fails. */
struct samples hwt_sorted(struct pool *pool, struct samples samples);

/* The median of sorted samples and its sign-test interval, which assumes nothing about their distribution and
 * misses the true median with a chance of at most `risk`. */
struct estimate hwt_median(struct samples sorted, double risk);
/* Only the median, of samples in any order. It sorts a copy in the pool. */
double hwt_plain_median(struct pool *pool, struct samples samples);
double hwt_mean(struct samples samples, double *standard_error);

/* Sets a figure's value and 95% interval from its samples: the median for times, and for counts the mean, so
 * that rare events do not vanish. */
void hwt_summarise(struct pool *pool, struct figure *figure);

/* A seeded coin for choosing the order of runs. The state must not be 0. */
bool hwt_toss(uint64_t *state);

#endif
