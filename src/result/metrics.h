/* Figures derived from a result's events. One whose inputs are missing, or whose divisor is 0, does not
 * exist. */
#ifndef HWT_RESULT_METRICS_H
#define HWT_RESULT_METRICS_H

#include "result/document.h"

enum { MOST_METRICS = 64 };

struct metric {
    char name[48];
    const char *unit;
    struct quantity quantity;
    double value;
    uint32_t status; /* the weakest of its inputs' */
};

struct metrics {
    struct metric items[MOST_METRICS];
    size_t count;
};

void hwt_metrics_of(const struct result *result, struct metrics *metrics);
/* False if there is no such rate. */
bool hwt_per_second(const struct result *result, const struct figure *figure, double *rate);

#endif
