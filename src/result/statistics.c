/* Medians with sign-test intervals, means with Student's t intervals, and a seeded coin. */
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

/* The largest k such that fewer than k of n fair tosses come up heads with a chance of at most `tail`. */
static size_t sign_test_rank(size_t n, double tail)
{
    double log_chance = -(double)n * M_LN2; /* of exactly k heads */
    double total = 0;
    size_t k = 0;

    for (; k < n / 2; k++) {
        total += exp(log_chance);
        if (total > tail)
            break;
        log_chance += log((double)(n - k) / (double)(k + 1));
    }
    return k;
}

struct estimate hwt_median(struct samples sorted, double risk)
{
    if (sorted.count == 0)
        return (struct estimate){.middle = NAN, .low = NAN, .high = NAN, .confident = false};

    size_t last = sorted.count - 1;
    size_t rank = sign_test_rank(sorted.count, risk / 2);
    size_t outside = rank ? rank - 1 : 0; /* how many samples lie beyond each end of the interval */

    return (struct estimate){.middle = (sorted.items[last / 2] + sorted.items[sorted.count / 2]) / 2,
                             .low = sorted.items[outside],
                             .high = sorted.items[last - outside],
                             .confident = rank > 0};
}

double hwt_plain_median(struct pool *pool, struct samples samples)
{
    const double any_risk = 1;
    return hwt_median(hwt_sorted(pool, samples), any_risk).middle;
}

double hwt_mean(struct samples samples, double *standard_error)
{
    long double sum = 0;
    for (size_t i = 0; i < samples.count; i++)
        sum += samples.items[i];
    double count = (double)samples.count;
    double mean = (double)(sum / count);

    double squares = 0;
    for (size_t i = 0; i < samples.count; i++)
        squares += (samples.items[i] - mean) * (samples.items[i] - mean);
    *standard_error = samples.count > 1 ? sqrt(squares / (count - 1) / count) : 0;

    return mean;
}

/* Student's t at 97.5%: from a table for the fewest degrees of freedom, and for the rest from the first terms
 * of its series in 1 / degrees. */
static double t_value(size_t degrees)
{
    static const double small[] = {12.706, 4.303, 3.182, 2.776, 2.571};
    if (degrees <= LENGTH(small))
        return small[degrees - 1];

    double inverse = 1 / (double)degrees;
    return 1.96 + inverse * (2.372 + inverse * 3.2);
}

static struct estimate median_with_interval(struct pool *pool, struct samples samples)
{
    const double risk = 0.05;
    struct pool scratch = {};
    struct estimate estimate = hwt_median(hwt_sorted(&scratch, samples), risk);

    hwt_pool_free_scratch(&scratch, pool);
    return estimate;
}

static struct estimate mean_with_interval(struct samples samples)
{
    double standard_error = 0;
    double mean = hwt_mean(samples, &standard_error);
    double margin = t_value(samples.count - 1) * standard_error;

    return (struct estimate){
        .middle = mean, .low = fmax(0, mean - margin), .high = mean + margin, .confident = true};
}

void hwt_summarise(struct pool *pool, struct figure *figure)
{
    if (figure->samples.count < 2)
        return;

    struct estimate estimate;
    if (hwt_is_time(figure))
        estimate = median_with_interval(pool, figure->samples);
    else
        estimate = mean_with_interval(figure->samples);

    figure->value = estimate.middle;
    figure->low = estimate.low;
    figure->high = estimate.high;
    figure->has_interval = true;
}

/* The top bit of a linear congruential generator, with the constants of Knuth's MMIX. */
bool hwt_toss(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return *state >> 63;
}
