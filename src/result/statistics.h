/* Estimates from samples. */
#ifndef HWT_RESULT_STATISTICS_H
#define HWT_RESULT_STATISTICS_H

#include "result/document.h"

/* The median is what a typical run costs. The mean is what users pay, rare costs included. */
enum centre { CENTRE_MEDIAN, CENTRE_MEAN, CENTRES };

/* The chance that an interval which is shown misses the truth. */
#define USUAL_RISK 0.05

struct estimate {
    double middle;
    double low;
    double high;
    bool is_interval; /* false if there were too few samples for one; the bounds are then their range */
};

/* A sorted copy. It is empty if the pool fails. */
struct samples hwt_sorted(struct pool *pool, struct samples samples);

/* The centre of sorted samples, and an interval that misses the true one with a chance of about `risk`. */
struct estimate hwt_interval(struct samples sorted, enum centre centre, double risk);
/* With fewer samples than this there is no such interval. */
size_t hwt_fewest_samples(double risk);

/* Both take samples in any order. The median sorts a copy in the pool. */
double hwt_median(struct pool *pool, struct samples samples);
double hwt_mean(struct samples samples);
/* The root of the mean squared distance from the mean. */
double hwt_deviation(struct samples samples);

/* Sets a figure's value, and its 95% interval if it has enough samples. */
void hwt_summarise(struct pool *pool, struct figure *figure, enum centre centre);

/* A seeded coin for choosing the order of runs. The state must not be 0. */
bool hwt_toss(uint64_t *state);

#endif
