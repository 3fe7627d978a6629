/* How much a figure changed between two sides. An effect is a fraction of the old value: 0.03 is 3% more. */
#ifndef HWT_RESULT_EFFECT_H
#define HWT_RESULT_EFFECT_H

#include "result/statistics.h"

enum side { SIDE_OLD, SIDE_NEW, SIDES };

/* One figure's samples on both sides, sorted and ready for any number of estimates. */
struct evidence {
    bool is_paired;
    struct samples sides[SIDES];    /* a side with no samples has its value as the only one */
    struct samples paired[CENTRES]; /* each pair's effect for the median, and differences for the mean */
    double centres[CENTRES][SIDES];
};

/* `in_turns` says that sample i of one side belongs with sample i of the other. */
struct evidence hwt_gather_evidence(struct pool *pool, const struct figure *before,
                                    const struct figure *after, bool in_turns);
struct estimate hwt_estimate_effect(const struct evidence *evidence, enum centre centre, double risk);

double hwt_effect_of(double before, double after);

#endif
