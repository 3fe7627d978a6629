/* Samples that were taken in turns are compared pair by pair, and others by each side's own interval. */
#include "result/effect.h"

#include <math.h>

double hwt_effect_of(double before, double after)
{
    if (before == after)
        return 0;
    if (before == 0)
        return copysign(INFINITY, after);

    /* A metric or a program's own counter can be negative. */
    return before > 0 ? after / before - 1 : 1 - after / before;
}

static struct samples effects_of_pairs(struct pool *pool, struct samples before, struct samples after)
{
    struct samples effects = {POOL_ARRAY(pool, double, before.count), before.count};
    if (!effects.items)
        return (struct samples){};

    for (size_t i = 0; i < effects.count; i++)
        effects.items[i] = hwt_effect_of(before.items[i], after.items[i]);
    return hwt_sorted(pool, effects);
}

/* Two pairs make a block, in which one side runs twice in a row. One stall can hit both of those runs, and
 * must not count as two witnesses against that side. The blocks' mean is that of the pairs' differences. */
static struct samples differences_of_blocks(struct pool *pool, struct samples before, struct samples after)
{
    size_t count = (before.count + 1) / 2;
    struct samples blocks = {POOL_ARRAY(pool, double, count), count};
    if (!blocks.items)
        return (struct samples){};

    double weight = (double)count / (double)before.count;
    for (size_t i = 0; i < before.count; i++)
        blocks.items[i / 2] += weight * (after.items[i] - before.items[i]);
    return hwt_sorted(pool, blocks);
}

static struct samples sorted_side(struct pool *pool, const struct figure *figure)
{
    double value = (double)figure->value;
    return hwt_sorted(pool, figure->samples.count ? figure->samples : (struct samples){&value, 1});
}

struct evidence hwt_gather_evidence(struct pool *pool, const struct figure *before,
                                    const struct figure *after, bool in_turns)
{
    struct evidence evidence = {.sides = {sorted_side(pool, before), sorted_side(pool, after)}};
    for (enum centre centre = 0; centre < CENTRES; centre++)
        for (enum side side = 0; side < SIDES; side++)
            evidence.centres[centre][side] = hwt_interval(evidence.sides[side], centre, USUAL_RISK).middle;

    evidence.is_paired = in_turns && before->samples.count && before->samples.count == after->samples.count;
    if (evidence.is_paired) {
        evidence.paired[CENTRE_MEDIAN] = effects_of_pairs(pool, before->samples, after->samples);
        evidence.paired[CENTRE_MEAN] = differences_of_blocks(pool, before->samples, after->samples);
    }
    return evidence;
}

/* The logarithm of how many times larger one end of a stretch is than the other. */
static double width_of(double low, double high)
{
    if (high <= 0)
        return 0;
    return low > 0 ? log(high / low) : INFINITY;
}

/* The widths of the two sides' intervals add like independent errors. */
static struct estimate estimate_unpaired(const struct evidence *evidence, enum centre centre, double risk)
{
    struct estimate before = hwt_interval(evidence->sides[SIDE_OLD], centre, risk);
    struct estimate after = hwt_interval(evidence->sides[SIDE_NEW], centre, risk);
    double below = hypot(width_of(after.low, after.middle), width_of(before.middle, before.high));
    double above = hypot(width_of(after.middle, after.high), width_of(before.low, before.middle));

    struct estimate estimate = {.middle = hwt_effect_of(before.middle, after.middle),
                                .is_interval = before.is_interval && after.is_interval};
    estimate.low = isinf(below) ? -1 : (1 + estimate.middle) / exp(below) - 1;
    estimate.high = isinf(above) ? INFINITY : (1 + estimate.middle) * exp(above) - 1;

    /* From 0, any rise is infinite, so all that matters is whether the intervals are apart. */
    if (before.middle == 0)
        estimate.low = after.low > before.high ? estimate.middle : fmin(0, estimate.middle);
    return estimate;
}

struct estimate hwt_estimate_effect(const struct evidence *evidence, enum centre centre, double risk)
{
    if (!evidence->is_paired)
        return estimate_unpaired(evidence, centre, risk);

    struct estimate estimate = hwt_interval(evidence->paired[centre], centre, risk);
    if (centre == CENTRE_MEAN) {
        double old_mean = evidence->centres[CENTRE_MEAN][SIDE_OLD];
        estimate.middle = hwt_effect_of(old_mean, old_mean + estimate.middle);
        estimate.low = fmax(-1, hwt_effect_of(old_mean, old_mean + estimate.low));
        estimate.high = hwt_effect_of(old_mean, old_mean + estimate.high);
    }
    return estimate;
}
