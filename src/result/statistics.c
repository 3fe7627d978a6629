/* Intervals for a median and a mean, and a seeded coin. Both intervals ask the same question: if each sample
 * were as likely to lie on the other side of the centre, how often would chance give so lopsided a result?
 * That needs no bell curve, so a few huge samples widen an interval and cannot make it wrong. */
#include "result/statistics.h"

#include <math.h>
#include <stdlib.h>

static int ascending(const void *one, const void *other)
{
    double first = *(const double *)one;
    double second = *(const double *)other;

    if (first < second)
        return -1;
    return first > second ? 1 : 0;
}

struct samples hwt_sorted(struct pool *pool, struct samples samples)
{
    double *copy = POOL_ARRAY(pool, double, samples.count);
    if (!copy || !samples.count)
        return (struct samples){};

    memcpy(copy, samples.items, samples.count * sizeof *copy);
    qsort(copy, samples.count, sizeof *copy, ascending);
    return (struct samples){copy, samples.count};
}

double hwt_mean(struct samples samples)
{
    long double sum = 0;
    for (size_t i = 0; i < samples.count; i++)
        sum += samples.items[i];
    return (double)(sum / (long double)samples.count);
}

double hwt_deviation(struct samples samples)
{
    double mean = hwt_mean(samples);
    double squares = 0;
    for (size_t i = 0; i < samples.count; i++)
        squares += (samples.items[i] - mean) * (samples.items[i] - mean);
    return sqrt(squares / (double)samples.count);
}

/* By chance, n samples all lie on one side 2 times in 2^n. */
size_t hwt_fewest_samples(double risk)
{
    return (size_t)ceil(log2(2 / risk));
}

/* The sign test: the most samples that may lie beyond each end of the median's interval. It is the largest k
 * such that at most k of n fair tosses come up heads with a chance of at most half the risk. */
static size_t samples_outside(size_t n, double risk)
{
    double log_chance = -(double)n * M_LN2; /* of exactly k heads */
    double total = exp(log_chance);
    size_t k = 0;

    for (; k + 1 < n / 2; k++) {
        log_chance += log((double)(n - k) / (double)(k + 1));
        total += exp(log_chance);
        if (total > risk / 2)
            break;
    }
    return k;
}

/* The z that a standard normal variable exceeds, in either direction, with this chance. Newton's method. */
static double normal_quantile(double risk)
{
    double z = sqrt(-2 * log(risk));
    for (int step = 0; step < 4; step++) {
        double chance = erfc(z / M_SQRT2);
        double density = sqrt(2 / M_PI) * exp(-z * z / 2);
        z += log(chance / risk) * chance / density;
    }
    return z;
}

/* With random signs, the sum of some numbers over the root of the sum of their squares is close to normal,
 * and its tails are no heavier for outliers among them. The interval holds every centre for which the
 * samples' distances from it keep that ratio within z. */
static double margin_of_mean(struct samples samples, double risk)
{
    double z = normal_quantile(risk);
    double room = (double)samples.count - z * z;
    return room > 0 ? z * hwt_deviation(samples) / sqrt(room) : INFINITY;
}

struct estimate hwt_interval(struct samples sorted, enum centre centre, double risk)
{
    if (sorted.count == 0)
        return (struct estimate){.middle = NAN, .low = NAN, .high = NAN};

    size_t last = sorted.count - 1;
    struct estimate estimate = {.middle = (sorted.items[last / 2] + sorted.items[sorted.count / 2]) / 2,
                                .low = sorted.items[0],
                                .high = sorted.items[last],
                                .is_interval = sorted.count >= hwt_fewest_samples(risk)};
    if (centre == CENTRE_MEAN)
        estimate.middle = hwt_mean(sorted);
    if (!estimate.is_interval)
        return estimate;

    if (centre == CENTRE_MEDIAN) {
        size_t outside = samples_outside(sorted.count, risk);
        estimate.low = sorted.items[outside];
        estimate.high = sorted.items[last - outside];
        return estimate;
    }

    /* A centre outside the range has all the samples on one side, which there are enough to rule out. */
    double margin = margin_of_mean(sorted, risk);
    estimate.low = fmax(estimate.low, estimate.middle - margin);
    estimate.high = fmin(estimate.high, estimate.middle + margin);
    return estimate;
}

double hwt_median(struct pool *pool, struct samples samples)
{
    return hwt_interval(hwt_sorted(pool, samples), CENTRE_MEDIAN, USUAL_RISK).middle;
}

void hwt_summarise(struct pool *pool, struct figure *figure, enum centre centre)
{
    if (figure->samples.count < 2)
        return;

    struct pool scratch = {};
    struct estimate estimate = hwt_interval(hwt_sorted(&scratch, figure->samples), centre, USUAL_RISK);
    hwt_pool_free_scratch(&scratch, pool);

    figure->value = estimate.middle;
    figure->low = estimate.low;
    figure->high = estimate.high;
    figure->has_interval = estimate.is_interval;
}

/* The top bit of a linear congruential generator, with the constants of Knuth's MMIX. */
bool hwt_toss(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return *state >> 63;
}
