/* The one table of derived metrics. The planner keeps each pair in one group, and results compute them. */
#ifndef HWT_EVENT_RATIOS_H
#define HWT_EVENT_RATIOS_H

#include "event/builtin.h"

struct ratio {
    const char *name;
    struct builtin numerator;
    struct builtin denominator;
    const char *unit;
    struct quantity quantity; /* a percentage is the ratio times 100 */
};

enum { RATIO_COUNT = 17 };
extern const struct ratio hwt_ratios[RATIO_COUNT];

/* As a denominator, this stands for the result's duration. */
extern const struct builtin hwt_wall_time;

#endif
