#include "result/verdict.h"

#include "event/builtin.h"
#include "result/statistics.h"

#include <math.h>

const char *const hwt_verdict_names[] = {"not-judged",   "same",           "faster",
                                         "inconclusive", "cannot-compare", "slower"};

/* The chance that a whole suite of unchanged code shows a change, half of it for each direction. */
#define RISK 0.05
/* A result is judged on wall time, CPU time and instructions. */
#define FIGURES_JUDGED 3
#define INTERIM_RISK 0.01
#define ONE_PROCESS_THRESHOLD 0.005
#define INSTRUCTIONS_THRESHOLD 0.002
/* A time that was taken once or twice shows nothing of its own noise, so only a gross change counts. */
#define LONE_TIME_NOISE 0.25
#define LONE_CPU_TIME_NOISE_NS 1e6
#define LONE_WALL_TIME_NOISE_NS 2e7 /* a few turns of other tasks */
enum { FEWEST_TO_SHOW_NOISE = 3, FIRST_LOOK = 8 };

static bool is_judged(struct pool *pool, const struct figure *figure, const char *judged)
{
    if (!judged)
        return figure->quantity.role != ROLE_NONE;

    for (const char *rest = judged; rest;)
        if (hwt_name_selects(hwt_next_field(pool, &rest, ','), figure->name))
            return true;
    return false;
}

const char *hwt_judged_but_missing(struct pool *pool, const struct result *result, const struct rules *rules)
{
    for (const char *rest = rules->judged; rest;) {
        const char *name = hwt_next_field(pool, &rest, ',');
        bool found = false;
        for (size_t i = 0; i <= result->figure_count && !found; i++)
            found = hwt_has_value(hwt_figure_at(result, i)) &&
                    hwt_name_selects(name, hwt_figure_at(result, i)->name);
        if (!found)
            return name;
    }
    return NULL;
}

static double threshold_for(const struct figure *figure, const struct rules *rules)
{
    if (rules->threshold >= 0)
        return rules->threshold;
    if (figure->quantity.role == ROLE_INSTRUCTIONS)
        return INSTRUCTIONS_THRESHOLD;
    return rules->design == DESIGN_ONE_PROCESS ? ONE_PROCESS_THRESHOLD : LAYOUT_EFFECT;
}

static const char *why_incomparable(struct pool *pool, const struct figure *before,
                                    const struct figure *after, bool judged)
{
    if (!before || !hwt_has_value(before))
        return "it has no old value";
    if (!after || !hwt_has_value(after))
        return "it has no new value";
    if (before->source != after->source)
        return hwt_pool_text(pool, "its source changed from %s to %s", hwt_source_names[before->source],
                             hwt_source_names[after->source]);
    if (before->mode != after->mode)
        return hwt_pool_text(pool, "its mode changed from %s to %s; measure both as the same user",
                             hwt_mode_names[before->mode], hwt_mode_names[after->mode]);
    if (judged && hwt_weaker(before->status, after->status) == HWTALLY_PARTIAL)
        return "it is only a lower bound";
    return NULL;
}

static double effect_of(double before, double after)
{
    if (before == after)
        return 0;
    return before > 0 ? after / before - 1 : INFINITY;
}

/* What the samples say: sorted effects of the pairs, or else each side's own sorted samples. */
struct evidence {
    struct samples pairs;
    struct samples sides[2];
    double values[2];
    double discount; /* how much of the effect is put down to the machine */
    bool exact;      /* simulated, so that one run says it all */
};

static struct evidence gather(struct pool *pool, const struct change *change, const struct rules *rules)
{
    const struct samples *before = &change->before->samples;
    const struct samples *after = &change->after->samples;
    struct evidence evidence = {.values = {(double)change->before->value, (double)change->after->value},
                                .exact = change->before->status == HWTALLY_SIMULATED};
    if (rules->design == DESIGN_SAVED || before->count != after->count || before->count == 0) {
        evidence.sides[0] = hwt_sorted(pool, *before);
        evidence.sides[1] = hwt_sorted(pool, *after);
        return evidence;
    }
    struct samples effects = {POOL_ARRAY(pool, double, before->count), 0};
    for (; effects.items && effects.count < before->count; effects.count++)
        effects.items[effects.count] = effect_of(before->items[effects.count], after->items[effects.count]);
    evidence.pairs = hwt_sorted(pool, effects);
    return evidence;
}

static struct estimate estimate_effect(const struct evidence *evidence, double risk)
{
    if (evidence->pairs.count) {
        struct estimate estimate = hwt_median(evidence->pairs, risk);
        estimate.confident |= evidence->exact;
        return estimate;
    }
    /* Each side's margins, as shares of its own value, add like independent errors. */
    double below[2] = {0, 0};
    double above[2] = {0, 0};
    for (size_t i = 0; i < 2; i++) {
        struct estimate side = hwt_median(evidence->sides[i], risk);
        below[i] = evidence->values[i] > 0 ? fmax(0, 1 - side.low / evidence->values[i]) : 0;
        above[i] = evidence->values[i] > 0 ? fmax(0, side.high / evidence->values[i] - 1) : 0;
    }
    double ratio = (1 + effect_of(evidence->values[0], evidence->values[1])) / (1 + evidence->discount);
    return (struct estimate){ratio - 1, ratio / (1 + hypot(below[1], above[0])) - 1,
                             ratio * (1 + hypot(above[1], below[0])) - 1, true};
}

/* How far from no change the interval must stay before a change is believed. */
static double margin_for(const struct change *change, const struct evidence *evidence,
                         const struct rules *rules)
{
    if (evidence->exact || evidence->pairs.count)
        return rules->interim && !evidence->exact ? change->threshold : 0;
    if (!hwt_is_time(change->before))
        return change->threshold;
    if (evidence->sides[0].count >= FEWEST_TO_SHOW_NOISE && evidence->sides[1].count >= FEWEST_TO_SHOW_NOISE)
        return fmax(change->threshold, rules->drift);
    double noise_ns =
        change->before->quantity.role == ROLE_DURATION ? LONE_WALL_TIME_NOISE_NS : LONE_CPU_TIME_NOISE_NS;
    return fmax(fmax(LONE_TIME_NOISE, rules->drift), noise_ns / fmax(evidence->values[0], 1));
}

static double strict_risk(const struct rules *rules)
{
    return RISK / FIGURES_JUDGED / (double)(rules->suite_size ? rules->suite_size : 1);
}

/* A change must be both too large to ignore and too clear to be chance, even in a large suite. Sameness needs
 * no such allowance: a suite is the same only if every one of its results is. */
static enum verdict decide(const struct change *change, const struct evidence *evidence,
                           const struct rules *rules)
{
    double risk = rules->interim ? INTERIM_RISK : RISK;
    struct estimate plain = estimate_effect(evidence, risk);
    struct estimate strict = estimate_effect(evidence, strict_risk(rules));
    double margin = margin_for(change, evidence, rules);
    if (strict.confident && strict.middle > change->threshold && strict.low > margin)
        return VERDICT_SLOWER;
    if (strict.confident && strict.middle < -change->threshold && strict.high < -margin / (1 + margin))
        return VERDICT_FASTER;
    /* A gain that may or may not be there is worth more samples, but is no reason to withhold a pass. */
    bool may_be_faster = plain.low < -change->threshold;
    /* Saved results can get no more samples, so for them the interval may reach twice as far. */
    double reach = rules->design == DESIGN_SAVED ? 2 * change->threshold : change->threshold;
    if (plain.confident && plain.middle <= change->threshold && plain.high <= reach &&
        !(may_be_faster && rules->interim))
        return VERDICT_SAME;
    return VERDICT_INCONCLUSIVE;
}

/* Code that waits for the CPU follows its speed and code that waits for anything else does not, so the truth
 * lies between the verdicts with and without the machine's change. A change counts only if both show it. */
static enum verdict allow_for_machine(const struct change *change, struct evidence evidence,
                                      const struct rules *rules)
{
    enum verdict as_measured = decide(change, &evidence, rules);
    if (rules->machine_change == 0 || !hwt_is_time(change->before))
        return as_measured;
    evidence.discount = rules->machine_change;
    enum verdict discounted = decide(change, &evidence, rules);
    if (discounted == as_measured || discounted == VERDICT_SAME)
        return discounted;
    bool passes = discounted == VERDICT_FASTER ? as_measured != VERDICT_SLOWER
                                               : as_measured == VERDICT_SAME && discounted != VERDICT_SLOWER;
    return passes ? VERDICT_SAME : VERDICT_INCONCLUSIVE;
}

/* The verdict takes a rise for a loss. Where more is better, a loss is a rise from the new side to the old.
 */
static enum verdict verdict_with_sides_swapped(struct pool *pool, struct change change,
                                               const struct rules *rules)
{
    const struct figure *before = change.before;
    change.before = change.after;
    change.after = before;
    return allow_for_machine(&change, gather(pool, &change, rules), rules);
}

struct change hwt_judge(struct pool *pool, const struct figure *before, const struct figure *after,
                        const struct rules *rules)
{
    struct change change = {.before = before, .after = after, .effect = NAN};
    if (!(before && hwt_has_value(before)) && !(after && hwt_has_value(after)))
        return change;
    struct pool scratch = {0};
    bool judged = is_judged(&scratch, before ? before : after, rules->judged);
    change.reason = why_incomparable(pool, before, after, judged);
    if (change.reason) {
        change.verdict = VERDICT_CANNOT_COMPARE;
    } else if (before && after && !judged) {
        change.effect = effect_of((double)before->value, (double)after->value);
    } else if (before && after) {
        struct evidence evidence = gather(&scratch, &change, rules);
        struct estimate estimate = estimate_effect(&evidence, RISK);
        change.effect = estimate.middle;
        change.low = estimate.low;
        change.high = estimate.high;
        change.has_interval = before->samples.count > 1 || after->samples.count > 1;
        change.threshold = threshold_for(before, rules);
        if (before->quantity.traits & TRAIT_MORE_IS_BETTER)
            change.verdict = verdict_with_sides_swapped(&scratch, change, rules);
        else
            change.verdict = allow_for_machine(&change, evidence, rules);
    }
    pool->failed |= scratch.failed;
    hwt_pool_free(&scratch);
    return change;
}

bool hwt_is_time_to_look(size_t pairs)
{
    /* 8, 12, 16, 24, 32, 48, ... */
    size_t odd_part = pairs >= FIRST_LOOK ? pairs >> __builtin_ctzl(pairs) : 0;
    return odd_part == 1 || odd_part == 3;
}

size_t hwt_fewest_pairs(const struct rules *rules)
{
    return 2 * (size_t)ceil(log2(2 / strict_risk(rules)) / 2);
}

int hwt_verdict_exit_status(enum verdict verdict)
{
    static const int statuses[VERDICT_COUNT] = {[VERDICT_NOT_JUDGED] = 2,
                                                [VERDICT_SLOWER] = 1,
                                                [VERDICT_CANNOT_COMPARE] = 2,
                                                [VERDICT_INCONCLUSIVE] = 3};
    return statuses[verdict];
}
