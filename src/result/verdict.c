/* Holds a figure's effect, in the typical run and in the mean, against bounds that depend on how it was
 * measured. bounds_for sets those, and decide gives the verdict. docs/verdicts.md tells users the same. */
#include "result/verdict.h"

#include <math.h>

const char *const hwt_verdict_names[] = {"not-judged",   "same",           "faster",
                                         "inconclusive", "cannot-compare", "slower"};

/* A suite's risk of a false alarm is shared by all of its tests. By default a result has three figures. */
constexpr int TESTS_OF_A_RESULT = 3 * CENTRES;
/* A look at a run that could go on takes this much of a risk, so that a handful of looks add up to one. */
#define INTERIM_SHARE 0.2

/* Default thresholds, besides LAYOUT_EFFECT. One process repeats its own times to about the first, and a CPU
 * its count of instructions to well within the second. */
#define ONE_PROCESS_THRESHOLD 0.005
#define INSTRUCTIONS_THRESHOLD 0.002
/* A percentile moves in steps of a bucket, and the widest step is just under this. */
#define PERCENTILE_THRESHOLD 0.065
/* Two copies of one file start this much apart, depending on how each lies in the page cache. */
#define START_UP_NOISE_NS 1.5e5

/* A figure with fewer samples than this shows nothing of its own noise, so the following is assumed. */
enum { FEWEST_TO_SHOW_NOISE = 3 };
#define LONE_NOISE 0.4                     /* a neighbour on the same core slows code by about this */
#define LONE_CPU_TIME_NOISE_NS 2e6         /* a stall of a virtual CPU */
#define LONE_WALL_TIME_NOISE_NS 2e7        /* a few time slices of other tasks */
#define LONE_PEAK_NOISE_BYTES (512 * 1024) /* the pages of libraries that come in around faults */
#define LONE_SIMULATED_NOISE 0.05          /* for a program that uses threads or random numbers */

/* Simulated counts are taken to repeat if they differ by less than this share of the threshold. */
#define NEGLIGIBLE_NOISE 0.05

static bool is_of_both_simulators(const struct figure *one, const struct figure *other)
{
    return (1 << one->source | 1 << other->source) == (1 << SOURCE_CALLGRIND | 1 << SOURCE_VALGRIND);
}

static const char *why_incomparable(struct pool *pool, const struct figure *before,
                                    const struct figure *after, bool judged)
{
    if (is_of_both_simulators(before, after))
        return "an earlier release simulated one side under Callgrind, which counts differently; record the "
               "baseline again";
    if (before->source != after->source)
        return hwt_pool_text(pool, "its source changed from %s to %s", hwt_source_names[before->source],
                             hwt_source_names[after->source]);
    if (before->mode != after->mode)
        return hwt_pool_text(pool, "its mode changed from %s to %s; measure both as the same user",
                             hwt_mode_names[before->mode], hwt_mode_names[after->mode]);

    if (!judged)
        return nullptr;
    if (hwt_weaker(before->status, after->status) == HWTALLY_PARTIAL)
        return before->is_metric ? "one of its events is only a lower bound" : "it is only a lower bound";
    if (before->value < 0 || after->value < 0)
        return "it is negative, so a change in it is no percentage";
    if (before->has_unpaired_inputs || after->has_unpaired_inputs)
        return "its events were not all counted in the same runs";
    return nullptr;
}

static double threshold_for(const struct figure *figure, double typical, const struct rules *rules)
{
    if (rules->threshold >= 0)
        return rules->threshold;

    bool is_instructions = figure->quantity.role == ROLE_INSTRUCTIONS;
    double threshold = LAYOUT_EFFECT;
    if (is_instructions)
        threshold = INSTRUCTIONS_THRESHOLD;
    else if (figure->quantity.traits & TRAIT_IS_PERCENTILE)
        threshold = PERCENTILE_THRESHOLD;
    else if (rules->design == DESIGN_ONE_PROCESS)
        threshold = ONE_PROCESS_THRESHOLD;

    /* Starting a command is the kernel's work. */
    if (rules->command_ns > 0 && hwt_is_time(figure))
        return fmax(threshold, START_UP_NOISE_NS / fmax(typical, START_UP_NOISE_NS));
    if (rules->command_ns > 0 && is_instructions && figure->mode != MODE_USER)
        return fmax(threshold, START_UP_NOISE_NS / rules->command_ns);
    return threshold;
}

/* How far the largest sample is above the least, as a fraction of the largest. */
static double range_of(struct samples samples)
{
    double least = INFINITY;
    double most = 0;
    for (size_t i = 0; i < samples.count; i++) {
        least = fmin(least, fabs(samples.items[i]));
        most = fmax(most, fabs(samples.items[i]));
    }
    return most > 0 ? 1 - least / most : 0;
}

/* Repeated runs show whether simulated counts repeat. Without those it goes by what the program did. */
static double simulated_noise(const struct change *change, const struct rules *rules)
{
    struct samples before = change->before->samples;
    struct samples after = change->after->samples;
    if (change->before->status != HWTALLY_SIMULATED)
        return 0;
    if (before.count < 2 && after.count < 2)
        return rules->may_vary ? LONE_SIMULATED_NOISE : 0;

    double range = fmax(range_of(before), range_of(after));
    return range > NEGLIGIBLE_NOISE * change->threshold ? range : 0;
}

/* The factor by which two percentiles come closer if each moves to the nearer end of its interval. */
static double chance_in_percentile(const struct figure *one, const struct figure *other)
{
    const struct figure *lower = one->value < other->value ? one : other;
    const struct figure *higher = lower == one ? other : one;
    return lower->high / fmax((double)lower->value, 1) * (double)higher->value / fmax(higher->low, 1);
}

/* The noise that is assumed of a figure that was measured only once or twice. */
static double lone_noise(const struct change *change, const struct rules *rules)
{
    const struct figure *figure = change->before;
    if (hwt_is_peak(figure))
        return LONE_PEAK_NOISE_BYTES / fmax((double)figure->value, 1);

    /* What an estimate did not count, it took from the speed of the rest. */
    if (!hwt_is_time(figure) && figure->shortest_time_ns == 0) {
        if (figure->status != HWTALLY_ESTIMATED && change->after->status != HWTALLY_ESTIMATED)
            return 0;
        return LONE_NOISE * (1 - fminf(figure->coverage, change->after->coverage));
    }

    if (rules->is_benchmark)
        return LONE_NOISE;

    /* A stall cannot move a percentile that has enough calls above it, though chance can, at a step in the
     * distribution. */
    bool is_percentile = figure->quantity.traits & TRAIT_IS_PERCENTILE;
    if (is_percentile && figure->has_interval && change->after->has_interval)
        return (1 + LONE_NOISE) * chance_in_percentile(figure, change->after) - 1;

    bool is_cpu_time = !figure->is_metric && !is_percentile && figure->quantity.role != ROLE_DURATION;
    double noise_ns = is_cpu_time ? LONE_CPU_TIME_NOISE_NS : LONE_WALL_TIME_NOISE_NS;
    double time_ns = figure->is_metric ? figure->shortest_time_ns : (double)figure->value;
    return fmax(LONE_NOISE, noise_ns / fmax(time_ns, 1));
}

/* What a figure's effects are held against. */
struct bounds {
    double margins[CENTRES]; /* a change is believed only if its whole interval lies beyond this */
    double reach;            /* no change is believed only if the typical run's interval ends within this */
    double machine_change;
    bool needs_interval; /* otherwise the samples' range will do, since the margins allow for the rest */
};

static struct bounds bounds_for(const struct change *change, const struct evidence *evidence,
                                const struct rules *rules)
{
    const struct figure *figure = change->before;
    double threshold = change->threshold;
    if (figure->status == HWTALLY_SIMULATED && change->noise == 0)
        return (struct bounds){.reach = threshold};

    /* Taking turns cancels drift, so chance is all that is left. */
    if (evidence->is_paired) {
        double margin = rules->interim ? threshold : 0;
        return (struct bounds){.margins = {margin, margin}, .reach = threshold, .needs_interval = true};
    }

    double margin = threshold;
    if (change->noise > 0)
        margin = fmax(margin, 2 * change->noise);
    else if (evidence->sides[SIDE_OLD].count < FEWEST_TO_SHOW_NOISE ||
             evidence->sides[SIDE_NEW].count < FEWEST_TO_SHOW_NOISE)
        margin = fmax(margin, lone_noise(change, rules));
    if (hwt_is_time(figure) || figure->shortest_time_ns > 0)
        margin = fmax(margin, rules->drift);

    /* Saved results can get no more samples, so their interval may reach twice as far. */
    return (struct bounds){.margins = {margin, fmax(margin, STALLS_EFFECT)},
                           .reach = rules->design == DESIGN_SAVED ? 2 * threshold : threshold,
                           .machine_change = hwt_is_time(figure) ? rules->machine_change : 0};
}

/* The risk in showing that nothing changed. It needs no allowance for the size of the suite, which is the
 * same only if each of its results is. */
static double lax_risk(const struct rules *rules)
{
    return rules->interim ? USUAL_RISK * INTERIM_SHARE : USUAL_RISK;
}

/* The risk in showing that something changed. */
static double strict_risk(const struct rules *rules)
{
    size_t results = rules->suite_size ? rules->suite_size : 1;
    return lax_risk(rules) / TESTS_OF_A_RESULT / (double)results;
}

/* The effect that is left if the machine's own speed changed by so much. */
static struct estimate without_machine(struct estimate estimate, double machine_change)
{
    if (machine_change == 0)
        return estimate;

    estimate.middle = (1 + estimate.middle) / (1 + machine_change) - 1;
    estimate.low = (1 + estimate.low) / (1 + machine_change) - 1;
    estimate.high = (1 + estimate.high) / (1 + machine_change) - 1;
    return estimate;
}

/* Slower or faster if a centre moved by too much to ignore and too clearly for chance, and otherwise
 * inconclusive. The machine's speed affects code that computes but not code that waits, so a change must show
 * both with and without it. */
static enum verdict movement_of(const struct change *change, const struct evidence *evidence,
                                const struct bounds *bounds, enum centre centre, const struct rules *rules)
{
    struct estimate estimate = hwt_estimate_effect(evidence, centre, strict_risk(rules));
    if (bounds->needs_interval && !estimate.is_interval)
        return VERDICT_INCONCLUSIVE;

    double margin = bounds->margins[centre];
    struct estimate least = without_machine(estimate, fmax(bounds->machine_change, 0));
    struct estimate most = without_machine(estimate, fmin(bounds->machine_change, 0));
    if (least.middle > change->threshold && least.low > margin)
        return VERDICT_SLOWER;
    if (most.middle < -change->threshold && most.high < -margin / (1 + margin))
        return VERDICT_FASTER;
    return VERDICT_INCONCLUSIVE;
}

static bool typical_run_is_no_slower(const struct change *change, struct estimate typical,
                                     const struct bounds *bounds, const struct rules *rules)
{
    if (bounds->needs_interval && !typical.is_interval)
        return false;

    /* A possible gain is worth more samples while they can be had. In the end it does not prevent a pass. */
    if (rules->interim && typical.low < -change->threshold)
        return false;
    if (typical.middle <= change->threshold && typical.high <= bounds->reach)
        return true;

    /* The default threshold for instructions assumes that they repeat. Where they are seen not to, what lies
     * within their noise is no change, up to the threshold for time. */
    bool noise_is_seen =
        change->noise > 0 && change->before->samples.count > 1 && change->after->samples.count > 1;
    if (!noise_is_seen || rules->interim || rules->threshold >= 0)
        return false;
    return typical.low <= 0 && typical.high <= fmin(2 * change->noise, LAYOUT_EFFECT);
}

static bool may_hide_a_tail(const struct change *change, struct estimate mean, const struct bounds *bounds,
                            const struct rules *rules)
{
    if (mean.high > fmax(STALLS_EFFECT, bounds->reach))
        return true;

    /* A rise that is likely, but not yet certain, is worth more samples. */
    return rules->interim && mean.middle > change->threshold && mean.low > 0;
}

/* A rise is a loss. It also says which centre the verdict rests on. */
static enum verdict decide(const struct change *change, const struct evidence *evidence,
                           const struct rules *rules, enum centre *centre)
{
    struct bounds bounds = bounds_for(change, evidence, rules);
    enum verdict movements[CENTRES];
    struct estimate estimates[CENTRES];
    for (enum centre each = 0; each < CENTRES; each++) {
        movements[each] = movement_of(change, evidence, &bounds, each, rules);
        estimates[each] =
            without_machine(hwt_estimate_effect(evidence, each, lax_risk(rules)), bounds.machine_change);
    }

    /* Either can make it slower. */
    for (*centre = 0; *centre < CENTRES; (*centre)++)
        if (movements[*centre] == VERDICT_SLOWER)
            return VERDICT_SLOWER;

    /* To pass takes both. */
    *centre = CENTRE_MEDIAN;
    bool is_faster = movements[CENTRE_MEDIAN] == VERDICT_FASTER;
    if (!is_faster && !typical_run_is_no_slower(change, estimates[CENTRE_MEDIAN], &bounds, rules))
        return VERDICT_INCONCLUSIVE;
    if (may_hide_a_tail(change, estimates[CENTRE_MEAN], &bounds, rules)) {
        *centre = CENTRE_MEAN;
        return VERDICT_INCONCLUSIVE;
    }

    if (!is_faster && movements[CENTRE_MEAN] == VERDICT_FASTER)
        *centre = CENTRE_MEAN;
    return movements[*centre] == VERDICT_FASTER ? VERDICT_FASTER : VERDICT_SAME;
}

/* Fills in the effects and the verdict of two figures that can be compared. */
static void judge_change(struct pool *scratch, struct change *change, const struct rules *rules)
{
    bool in_turns = rules->design != DESIGN_SAVED;
    struct evidence evidence = hwt_gather_evidence(scratch, change->before, change->after, in_turns);
    change->threshold = threshold_for(change->before, evidence.centres[CENTRE_MEDIAN][SIDE_OLD], rules);
    change->noise = simulated_noise(change, rules);

    bool is_exact = change->before->status == HWTALLY_SIMULATED && change->noise == 0;
    change->has_centres =
        !is_exact && (change->before->samples.count > 1 || change->after->samples.count > 1);
    memcpy(change->centres, evidence.centres, sizeof change->centres);
    for (enum centre centre = 0; centre < CENTRES; centre++) {
        change->effects[centre] = hwt_estimate_effect(&evidence, centre, USUAL_RISK);
        change->effects[centre].is_interval &= !is_exact;
    }

    struct change as_cost = *change;
    if (change->before->quantity.traits & TRAIT_MORE_IS_BETTER) {
        as_cost.before = change->after;
        as_cost.after = change->before;
        evidence = hwt_gather_evidence(scratch, as_cost.before, as_cost.after, in_turns);
    }
    change->verdict = decide(&as_cost, &evidence, rules, &change->decided_by);
}

struct change hwt_judge(struct pool *pool, const struct figure *before, const struct figure *after,
                        const struct rules *rules)
{
    struct change change = {.before = before, .after = after};
    if (!hwt_is_measured(before) || !hwt_is_measured(after)) {
        change.verdict = VERDICT_CANNOT_COMPARE;
        change.reason = hwt_is_measured(before) ? "it has no new value" : "it has no old value";
        return change;
    }

    struct pool scratch = {};
    bool judged = hwt_is_judged(&scratch, before, rules);
    change.reason = why_incomparable(pool, before, after, judged);

    if (change.reason)
        change.verdict = VERDICT_CANNOT_COMPARE;
    else if (judged)
        judge_change(&scratch, &change, rules);
    else
        change.effects[CENTRE_MEDIAN].middle = hwt_effect_of((double)before->value, (double)after->value);

    hwt_pool_free_scratch(&scratch, pool);
    return change;
}

size_t hwt_fewest_pairs(const struct rules *rules)
{
    size_t pairs = hwt_fewest_samples(strict_risk(rules));
    return pairs + pairs % 2;
}

/* The share at which no call at all has the cost 1 time in 100. */
double hwt_unseen_tail(uint64_t calls)
{
    return 1 - pow(USUAL_RISK * INTERIM_SHARE, 1 / (double)calls);
}

int hwt_verdict_exit_status(enum verdict verdict)
{
    static const int statuses[VERDICT_COUNT] = {[VERDICT_NOT_JUDGED] = 2,
                                                [VERDICT_SLOWER] = 1,
                                                [VERDICT_CANNOT_COMPARE] = 2,
                                                [VERDICT_INCONCLUSIVE] = 3};
    return statuses[verdict];
}
