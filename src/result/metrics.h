/* Metrics: the numbers derived from a result's events, such as instructions per cycle. A metric is left out
 * if one of its inputs is missing or its divisor is 0. */
#ifndef HWT_RESULT_METRICS_H
#define HWT_RESULT_METRICS_H

#include "result/document.h"

enum { MOST_METRICS = 64 };

struct metric {
    char name[48];
    const char *unit;
    struct quantity quantity;
    double value;
    uint32_t status; /* the least trustworthy status among its inputs */
};

struct metrics {
    struct metric items[MOST_METRICS];
    size_t count;
};

void hwt_metrics_of(const struct result *result, struct metrics *metrics);
/* The figure's value over the result's duration. False if either is missing, or the duration is 0. */
bool hwt_per_second(const struct result *result, const struct figure *figure, double *rate);

#endif
