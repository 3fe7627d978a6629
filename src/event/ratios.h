/* The one table of built-in ratios. The planner keeps each pair in one group, and results compute them. */
#ifndef HWT_EVENT_RATIOS_H
#define HWT_EVENT_RATIOS_H

#include "event/formula.h"

struct ratio {
    const char *name;
    struct builtin numerator;
    struct builtin denominator;
    const char *unit;
    struct quantity quantity; /* a percentage is the ratio times 100 */
};

enum { RATIO_COUNT = 17 };
extern const struct ratio hwt_ratios[RATIO_COUNT];

/* The first of that name in any letter case, or nullptr. */
const struct ratio *hwt_find_ratio(const char *name);

/* Its inputs are the numerator and the denominator, in that order. */
static inline const struct formula *hwt_ratio_formula(const struct ratio *ratio)
{
    return ratio->quantity.dimension == DIMENSION_PERCENT ? &hwt_percentage : &hwt_quotient;
}

/* The same as a user would write it. */
const char *hwt_ratio_formula_text(struct pool *pool, const struct ratio *ratio);

/* As a denominator, this stands for the result's duration. */
extern const struct builtin hwt_wall_time;

#endif
