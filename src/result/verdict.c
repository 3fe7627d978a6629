/* Estimates the relative change of a figure, with a confidence interval, and holds both against a threshold.
 * Samples taken in turns are compared pair by pair, and others by each side's own interval. */
#include "result/verdict.h"

#include "event/builtin.h"
#include "event/length.h"
#include "result/statistics.h"

#include <math.h>

const char *const hwt_verdict_names[] = {"not-judged",   "same",           "faster",
                                         "inconclusive", "cannot-compare", "slower"};

/* The chance that a whole suite of unchanged code shows a change, half of it for each direction. */
#define RISK 0.05
/* A result is judged on wall time, CPU time and instructions. */
#define FIGURES_JUDGED 3
/* Takes the place of RISK in showing that nothing changed, while more samples can still be had. */
#define INTERIM_RISK 0.01

/* Default thresholds. Time measured in separate processes has LAYOUT_EFFECT. */
#define ONE_PROCESS_THRESHOLD 0.005
#define INSTRUCTIONS_THRESHOLD 0.002

/* A time that was taken once or twice shows nothing of its own noise, so this much is assumed. */
#define LONE_TIME_NOISE 0.25
#define LONE_CPU_TIME_NOISE_NS 1e6
#define LONE_WALL_TIME_NOISE_NS 2e7 /* a few time slices of other tasks */
/* Where libraries happen to be mapped decides how many of their pages come in around each fault. */
#define LONE_PEAK_NOISE_BYTES (512 * 1024)

/* What is assumed of one simulated run of a program that uses threads or random numbers. */
#define LONE_SIMULATED_NOISE 0.05

/* Simulated counts are taken to repeat if they differ by less than this share of the threshold. */
#define NEGLIGIBLE_NOISE 0.05

enum { FEWEST_TO_SHOW_NOISE = 3, FIRST_LOOK = 8 };
enum { OLD, NEW, SIDES };

/* Takes the next name off a list of those to be judged, and leaves `*rest` nullptr after the last. */
static const char *next_name(struct pool *pool, const char **rest)
{
    const char *start = *rest + strspn(*rest, BLANKS);
    size_t length = hwt_event_length(start);
    length += strcspn(start + length, ",");

    *rest = start[length] ? start + length + 1 : nullptr;
    return hwt_trimmed(pool, start, length);
}

bool hwt_is_judged(struct pool *pool, const struct figure *figure, const struct rules *rules)
{
    if (!rules->judged)
        return figure->quantity.role != ROLE_NONE;

    for (const char *rest = rules->judged; rest;)
        if (hwt_name_selects(next_name(pool, &rest), figure->name))
            return true;
    return false;
}

static bool has_value_named(const struct result *result, const char *name)
{
    for (size_t i = 0; i <= result->figure_count; i++) {
        const struct figure *figure = hwt_figure_at(result, i);
        if (hwt_has_value(figure) && hwt_name_selects(name, figure->name))
            return true;
    }
    return false;
}

const char *hwt_judged_but_missing(struct pool *pool, const struct result *result, const struct rules *rules)
{
    for (const char *rest = rules->judged; rest;) {
        const char *name = next_name(pool, &rest);
        if (!has_value_named(result, name))
            return name;
    }
    return nullptr;
}

static double threshold_for(const struct figure *figure, const struct rules *rules)
{
    if (rules->threshold >= 0)
        return rules->threshold;
    if (figure->quantity.role == ROLE_INSTRUCTIONS)
        return INSTRUCTIONS_THRESHOLD;
    return rules->design == DESIGN_ONE_PROCESS ? ONE_PROCESS_THRESHOLD : LAYOUT_EFFECT;
}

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

static double effect_of(double before, double after)
{
    if (before == after)
        return 0;
    if (before == 0)
        return copysign(INFINITY, after);

    /* Only a metric can be negative. */
    return before > 0 ? after / before - 1 : 1 - after / before;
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

/* The samples of one figure on both sides, ready for estimating its change. */
struct evidence {
    bool paired;
    struct samples pair_effects; /* sorted; only if paired */
    struct samples sides[SIDES]; /* sorted; only if not paired */
    double values[SIDES];
    double machine_change; /* is taken out of an effect that is not paired */
    bool exact;            /* simulated and repeating, so that a single run has no noise */
};

static struct evidence gather_evidence(struct pool *pool, const struct change *change,
                                       const struct rules *rules)
{
    const struct samples *before = &change->before->samples;
    const struct samples *after = &change->after->samples;
    struct evidence evidence = {.values = {(double)change->before->value, (double)change->after->value},
                                .exact = change->before->status == HWTALLY_SIMULATED && change->noise == 0};

    if (rules->design == DESIGN_SAVED || before->count != after->count || before->count == 0) {
        evidence.sides[OLD] = hwt_sorted(pool, *before);
        evidence.sides[NEW] = hwt_sorted(pool, *after);
        return evidence;
    }

    double *effects = POOL_ARRAY(pool, double, before->count);
    if (!effects)
        return evidence;
    for (size_t i = 0; i < before->count; i++)
        effects[i] = effect_of(before->items[i], after->items[i]);

    evidence.pair_effects = hwt_sorted(pool, (struct samples){effects, before->count});
    evidence.paired = evidence.pair_effects.count > 0;
    return evidence;
}

/* Each side has its own interval. Their widths, as fractions of the values, add like independent errors. */
static struct estimate estimate_unpaired_effect(const struct evidence *evidence, double risk)
{
    double below[SIDES] = {0, 0};
    double above[SIDES] = {0, 0};
    for (size_t side = OLD; side < SIDES; side++) {
        struct estimate median = hwt_median(evidence->sides[side], risk);
        double value = evidence->values[side];
        if (value > 0) {
            below[side] = fmax(0, 1 - median.low / value);
            above[side] = fmax(0, median.high / value - 1);
        }
    }

    double measured_ratio = 1 + effect_of(evidence->values[OLD], evidence->values[NEW]);
    double ratio = measured_ratio / (1 + evidence->machine_change);
    return (struct estimate){.middle = ratio - 1,
                             .low = ratio / (1 + hypot(below[NEW], above[OLD])) - 1,
                             .high = ratio * (1 + hypot(above[NEW], below[OLD])) - 1,
                             .confident = true};
}

static struct estimate estimate_effect(const struct evidence *evidence, double risk)
{
    if (!evidence->paired)
        return estimate_unpaired_effect(evidence, risk);

    struct estimate estimate = hwt_median(evidence->pair_effects, risk);
    if (evidence->exact)
        estimate.confident = true;
    return estimate;
}

/* How far from no change the interval must stay before a change is believed. */
static double margin_for(const struct change *change, const struct evidence *evidence,
                         const struct rules *rules)
{
    if (evidence->exact)
        return 0;
    if (evidence->paired)
        return rules->interim ? change->threshold : 0;
    if (change->noise > 0)
        return fmax(change->threshold, 2 * change->noise);

    const struct figure *figure = change->before;
    bool samples_show_noise = evidence->sides[OLD].count >= FEWEST_TO_SHOW_NOISE &&
                              evidence->sides[NEW].count >= FEWEST_TO_SHOW_NOISE;
    if (hwt_is_peak(figure) && !samples_show_noise)
        return fmax(change->threshold, LONE_PEAK_NOISE_BYTES / fmax(evidence->values[OLD], 1));
    if (!hwt_is_time(figure) && figure->shortest_time_ns == 0)
        return change->threshold;
    if (samples_show_noise)
        return fmax(change->threshold, rules->drift);

    bool is_cpu_time = !figure->is_metric && figure->quantity.role != ROLE_DURATION;
    double noise_ns = is_cpu_time ? LONE_CPU_TIME_NOISE_NS : LONE_WALL_TIME_NOISE_NS;
    double time_ns = figure->is_metric ? figure->shortest_time_ns : evidence->values[OLD];
    return fmax(fmax(LONE_TIME_NOISE, rules->drift), noise_ns / fmax(time_ns, 1));
}

/* The suite's risk of a false alarm, divided among all the figures that are judged in it. */
static double strict_risk(const struct rules *rules)
{
    size_t results = rules->suite_size ? rules->suite_size : 1;
    return RISK / FIGURES_JUDGED / (double)results;
}

/* This needs no allowance for the size of the suite, which is the same only if each of its results is. */
static bool is_unchanged(const struct change *change, const struct evidence *evidence,
                         const struct rules *rules)
{
    struct estimate estimate = estimate_effect(evidence, rules->interim ? INTERIM_RISK : RISK);
    if (!estimate.confident)
        return false;

    /* A possible gain is worth more samples while they can be had. In the end it does not prevent a pass. */
    bool may_be_faster = estimate.low < -change->threshold;
    if (may_be_faster && rules->interim)
        return false;

    /* Saved results can get no more samples, so for them the interval may reach twice as far. */
    double reach = rules->design == DESIGN_SAVED ? 2 * change->threshold : change->threshold;
    if (estimate.middle <= change->threshold && estimate.high <= reach)
        return true;

    /* The default threshold for instructions assumes that they repeat. Where they are seen not to, what lies
     * within their noise is no change, up to the threshold for time. */
    bool noise_is_seen =
        change->noise > 0 && change->before->samples.count > 1 && change->after->samples.count > 1;
    if (!noise_is_seen || rules->interim || rules->threshold >= 0)
        return false;
    return estimate.low <= 0 && estimate.high <= fmin(2 * change->noise, LAYOUT_EFFECT);
}

/* A change must be both too large to ignore and too clear to be chance, even in a large suite. */
static enum verdict decide(const struct change *change, const struct evidence *evidence,
                           const struct rules *rules)
{
    struct estimate strict = estimate_effect(evidence, strict_risk(rules));
    double margin = margin_for(change, evidence, rules);

    if (strict.confident && strict.middle > change->threshold && strict.low > margin)
        return VERDICT_SLOWER;
    if (strict.confident && strict.middle < -change->threshold && strict.high < -margin / (1 + margin))
        return VERDICT_FASTER;
    if (is_unchanged(change, evidence, rules))
        return VERDICT_SAME;
    return VERDICT_INCONCLUSIVE;
}

/* Judge twice, with and without the machine's change in speed. Report a change only if both agree. Either may
 * be the right one: the CPU's speed affects code that computes, but not code that waits. */
static enum verdict allow_for_machine(const struct change *change, struct evidence evidence,
                                      const struct rules *rules)
{
    enum verdict as_measured = decide(change, &evidence, rules);
    if (rules->machine_change == 0 || !hwt_is_time(change->before))
        return as_measured;

    evidence.machine_change = rules->machine_change;
    enum verdict adjusted = decide(change, &evidence, rules);
    if (adjusted == as_measured)
        return adjusted;

    /* The machine's change explains whatever was measured. */
    if (adjusted == VERDICT_SAME)
        return VERDICT_SAME;

    /* One of the two finds it slower, so it cannot pass. */
    if (adjusted == VERDICT_SLOWER || as_measured == VERDICT_SLOWER)
        return VERDICT_INCONCLUSIVE;

    /* Neither finds it slower, and one of them rules that out. */
    if (adjusted == VERDICT_FASTER || as_measured == VERDICT_SAME)
        return VERDICT_SAME;

    /* It was measured as faster, but that may be the machine's doing and could hide a loss. */
    return VERDICT_INCONCLUSIVE;
}

/* decide() takes a rise to be a loss. For a figure of which more is better, swap the sides first. */
static enum verdict verdict_with_sides_swapped(struct pool *pool, struct change change,
                                               const struct rules *rules)
{
    const struct figure *before = change.before;
    change.before = change.after;
    change.after = before;

    return allow_for_machine(&change, gather_evidence(pool, &change, rules), rules);
}

/* Fills in the effect, the interval and the verdict of two figures that can be compared. */
static void judge_change(struct pool *scratch, struct change *change, const struct rules *rules)
{
    change->threshold = threshold_for(change->before, rules);
    change->noise = simulated_noise(change, rules);
    struct evidence evidence = gather_evidence(scratch, change, rules);
    struct estimate estimate = estimate_effect(&evidence, RISK);

    change->has_effect = true;
    change->effect = estimate.middle;
    change->has_interval =
        !evidence.exact && (change->before->samples.count > 1 || change->after->samples.count > 1);
    change->low = estimate.low;
    change->high = estimate.high;

    if (change->before->quantity.traits & TRAIT_MORE_IS_BETTER)
        change->verdict = verdict_with_sides_swapped(scratch, *change, rules);
    else
        change->verdict = allow_for_machine(change, evidence, rules);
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

    if (change.reason) {
        change.verdict = VERDICT_CANNOT_COMPARE;
    } else if (judged) {
        judge_change(&scratch, &change, rules);
    } else {
        change.has_effect = true;
        change.effect = effect_of((double)before->value, (double)after->value);
    }

    hwt_pool_free_scratch(&scratch, pool);
    return change;
}

/* At each power of two and halfway to the next: 8, 12, 16, 24, 32, 48 and so on. */
bool hwt_is_time_to_look(size_t pairs)
{
    if (pairs < FIRST_LOOK)
        return false;

    size_t odd_part = pairs >> __builtin_ctzl(pairs);
    return odd_part == 1 || odd_part == 3;
}

/* By chance, n pairs all lean the same way 2 times in 2^n. The answer is rounded up to an even number. */
size_t hwt_fewest_pairs(const struct rules *rules)
{
    double pairs = log2(2 / strict_risk(rules));
    return 2 * (size_t)ceil(pairs / 2);
}

int hwt_verdict_exit_status(enum verdict verdict)
{
    static const int statuses[VERDICT_COUNT] = {[VERDICT_NOT_JUDGED] = 2,
                                                [VERDICT_SLOWER] = 1,
                                                [VERDICT_CANNOT_COMPARE] = 2,
                                                [VERDICT_INCONCLUSIVE] = 3};
    return statuses[verdict];
}
