#include "result/statistics.h"

#include <math.h>
#include <stdlib.h>

static int ascending(const void *one, const void *other)
{
    double first = *(const double *)one;
    double second = *(const double *)other;
    return (first > second) - (first < second);
}

struct samples hwt_sorted(struct pool *pool, struct samples samples)
{
    double *copy = POOL_ARRAY(pool, double, samples.count);
    if (!copy || !samples.count)
        return (struct samples){0};
    qsort(memcpy(copy, samples.items, samples.count * sizeof *copy), samples.count, sizeof *copy, ascending);
    return (struct samples){copy, samples.count};
}

/* The largest k such that fewer than k of n fair tosses come up heads with a chance of at most `tail`. */
static size_t sign_test_rank(size_t n, double tail)
{
    double log_chance = -(double)n * M_LN2;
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
        return (struct estimate){NAN, NAN, NAN, false};
    size_t rank = sign_test_rank(sorted.count, risk / 2);
    size_t inset = rank ? rank - 1 : 0;
    return (struct estimate){(sorted.items[(sorted.count - 1) / 2] + sorted.items[sorted.count / 2]) / 2,
                             sorted.items[inset], sorted.items[sorted.count - 1 - inset], rank > 0};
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

/* Student's t at 97.5%: a table for the smallest samples, and the start of its expansion for the rest. */
static double t_value(size_t degrees)
{
    static const double small[] = {12.706, 4.303, 3.182, 2.776, 2.571};
    double inverse = 1 / (double)degrees;
    return degrees <= LENGTH(small) ? small[degrees - 1] : 1.96 + inverse * (2.372 + inverse * 3.2);
}

void hwt_summarise(struct pool *pool, struct figure *figure)
{
    if (figure->samples.count < 2)
        return;
    struct estimate estimate = {.confident = true};
    if (hwt_is_time(figure)) {
        struct pool scratch = {0};
        estimate = hwt_median(hwt_sorted(&scratch, figure->samples), 0.05);
        pool->failed |= scratch.failed;
        hwt_pool_free(&scratch);
    } else {
        double standard_error = 0;
        estimate.middle = hwt_mean(figure->samples, &standard_error);
        double margin = t_value(figure->samples.count - 1) * standard_error;
        estimate.low = fmax(0, estimate.middle - margin);
        estimate.high = estimate.middle + margin;
    }
    figure->value = estimate.middle;
    figure->low = estimate.low;
    figure->high = estimate.high;
    figure->has_interval = true;
}

bool hwt_toss(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return *state >> 63;
}
