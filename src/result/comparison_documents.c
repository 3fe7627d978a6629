/* Matches the results of two documents, and works out what the two as wholes say about their machines. */
#include "result/comparison_documents.h"

#include <math.h>
#include <stdlib.h>

/* The most drift that is believed of a machine whose speed was steady within each run, and of one whose speed
 * was not. A neighbour on the same core can take half of it. */
#define CALM_DRIFT 0.25
#define WILD_DRIFT 1.0

enum { FEWEST_RESULTS = 8 }; /* of a suite that can show its machine's noise */

/* True for each word of "@ 2.50GHz" and of "@ 2.50 GHz". `rest` is the text after the word, or nullptr. */
static bool is_clock_speed(const char *word, const char *rest)
{
    const char *after_number = word + strspn(word, "@0123456789.");
    if (*after_number)
        return hwt_same_word(after_number, "GHz") || hwt_same_word(after_number, "MHz");
    if (*word == '@')
        return true;

    /* A bare number is a speed if its unit follows: one letter and then "Hz". */
    return rest && *rest && hwt_after(rest + 1, "Hz");
}

/* A model's name without the clock speed that some vendors put in it: "Xeon(R) 8175M CPU @ 2.50GHz". */
static const char *model_of(struct pool *pool, const char *cpu)
{
    const char *model = "";
    for (const char *rest = cpu; rest;) {
        const char *word = hwt_next_field(pool, &rest, ' ');
        if (*word && !is_clock_speed(word, rest))
            model = hwt_pool_text(pool, "%s %s", model, word);
    }
    return model;
}

/* Why results from these two CPUs must not be compared, or nullptr if they may be. */
static const char *describe_cpu_mismatch(struct comparison *comparison, const char *before, const char *after)
{
    struct pool *pool = &comparison->pool;

    if (comparison->any_cpu || strcmp(before, after) == 0)
        return nullptr;
    if (hwt_same_word(model_of(pool, before), model_of(pool, after)))
        return nullptr;
    return hwt_pool_text(pool, "the CPU changed from %s to %s; --any-cpu compares all the same", before,
                         after);
}

static int by_kind_and_path(const void *one, const void *other)
{
    const struct result *first = *(const struct result *const *)one;
    const struct result *second = *(const struct result *const *)other;

    if (first->kind != second->kind)
        return first->kind < second->kind ? -1 : 1;

    for (size_t i = 0; i < first->depth && i < second->depth; i++) {
        int order = strcmp(first->path[i], second->path[i]);
        if (order)
            return order;
    }

    if (first->depth != second->depth)
        return first->depth < second->depth ? -1 : 1;
    return 0;
}

/* For each old result, the new one of the same kind and path, or nullptr. Each new one is used at most once,
 * and is then marked in `matched`. */
static const struct result **match_results(struct pool *pool, const struct document *before,
                                           const struct document *after, bool *matched)
{
    typedef const struct result *entry;
    entry *sorted = POOL_ARRAY(pool, entry, after->result_count);
    entry *matches = POOL_ARRAY(pool, entry, before->result_count);
    if (!sorted || !matches)
        return nullptr;

    for (size_t i = 0; i < after->result_count; i++)
        sorted[i] = &after->results[i];
    qsort(sorted, after->result_count, sizeof(entry), by_kind_and_path);

    for (size_t i = 0; i < before->result_count; i++) {
        entry key = &before->results[i];
        const entry *found = bsearch(&key, sorted, after->result_count, sizeof(entry), by_kind_and_path);
        if (!found || matched[*found - after->results])
            continue;

        matches[i] = *found;
        matched[*found - after->results] = true;
    }
    return matches;
}

/* The logarithms of the results' new-to-old ratios of time, for at most `most` that are spread evenly. */
static struct samples log_ratios(struct pool *pool, const struct document *before,
                                 const struct result *const *matches, size_t most)
{
    struct samples logs = {};
    for (size_t i = 0; i < before->result_count; i += 1 + before->result_count / most) {
        long double old_ns = before->results[i].duration.value;
        if (matches[i] && old_ns > 0 && matches[i]->duration.value > 0)
            hwt_add_sample(pool, &logs, log((double)(matches[i]->duration.value / old_ns)));
    }
    return logs;
}

/* How far the machine's speed is seen to swing within one run of a suite, as a fraction. Only some code feels
 * a neighbour, so it goes by the tenth of the results whose samples are spread the most. */
static double swing_within(struct pool *pool, const struct document *document)
{
    enum { TENTHS = 10 };
    struct samples swings = {};
    for (size_t i = 0; i < document->result_count; i++) {
        struct pool scratch = {};
        struct samples times = hwt_sorted(&scratch, document->results[i].duration.samples);
        size_t tenth = times.count / TENTHS;
        if (tenth > 0 && times.items[tenth] > 0)
            hwt_add_sample(pool, &swings, times.items[times.count - 1 - tenth] / times.items[tenth] - 1);
        hwt_pool_free_scratch(&scratch, pool);
    }

    swings = hwt_sorted(pool, swings);
    return swings.count >= FEWEST_RESULTS ? swings.items[swings.count - 2 - swings.count / TENTHS] : 0;
}

/* How far times differ between two files for no reason, as a fraction. A result's own samples cannot show
 * that, but the scatter of a suite's ratios does. A real change moves many results too, though mostly alike,
 * so the scatter is taken from the closest quarter of the distances between two ratios. It is 0 for a suite
 * that is too small to tell. */
static double measure_drift(struct pool *pool, const struct document *before,
                            const struct result *const *matches)
{
    enum { MOST_RESULTS = 256 };
    /* Four standard deviations. For normal noise, one is 2.22 times that quartile. */
    const double quartiles_allowed = 4 * 2.22;

    struct samples logs = log_ratios(pool, before, matches, MOST_RESULTS);
    if (logs.count < FEWEST_RESULTS)
        return 0;

    struct samples distances = {};
    for (size_t i = 0; i < logs.count; i++)
        for (size_t j = 0; j < i; j++)
            hwt_add_sample(pool, &distances, fabs(logs.items[i] - logs.items[j]));
    distances = hwt_sorted(pool, distances);
    if (distances.count == 0)
        return 0;

    /* Results that all changed, and each differently, must not excuse one another without limit. */
    return fmin(expm1(quartiles_allowed * distances.items[distances.count / 4]), CALM_DRIFT);
}

/* Sets `machine_change` from how long the same reference work took on each side, if both timed it. */
static void set_machine_change(struct rules *rules, const struct document *before,
                               const struct document *after)
{
    /* No CPU's clock changes by more than this. A larger ratio comes from an unoptimised library. */
    const double largest_ratio = 1.5;

    if (before->reference_ns <= 0)
        return;

    double ratio = after->reference_ns / before->reference_ns;
    if (ratio > 1 / largest_ratio && ratio < largest_ratio)
        rules->machine_change = ratio - 1;
}

static bool has_command_that_took_randomness(const struct document *document)
{
    for (size_t i = 0; i < document->result_count; i++)
        if (document->results[i].kind == RESULT_COMMAND &&
            document->results[i].variation == VARIATION_RANDOMNESS)
            return true;
    return false;
}

void hwt_compare_documents(struct comparison *comparison, const struct document *before,
                           const struct document *after)
{
    bool *matched = POOL_ARRAY(&comparison->pool, bool, after->result_count);
    if (!matched)
        return;
    const struct result **matches = match_results(&comparison->pool, before, after, matched);
    if (!matches)
        return;

    comparison->rules.suite_size = before->result_count;
    comparison->rules.drift = measure_drift(&comparison->pool, before, matches);
    double swing = fmax(swing_within(&comparison->pool, before), swing_within(&comparison->pool, after));
    if (swing > CALM_DRIFT)
        comparison->rules.drift = fmin(2 * swing, WILD_DRIFT); /* a run may have seen only part of it */
    set_machine_change(&comparison->rules, before, after);
    comparison->commands_took_randomness =
        has_command_that_took_randomness(before) || has_command_that_took_randomness(after);

    for (size_t i = 0; i < before->result_count; i++) {
        const struct result *old = &before->results[i];
        comparison->rules.cpu = before->machines[old->machine].cpu;
        const char *cpu_mismatch = nullptr;
        if (matches[i])
            cpu_mismatch = describe_cpu_mismatch(comparison, before->machines[old->machine].cpu,
                                                 after->machines[matches[i]->machine].cpu);
        if (cpu_mismatch)
            hwt_refuse_results(comparison, old, matches[i], cpu_mismatch);
        else
            hwt_compare_results(comparison, old, matches[i]);
    }
    for (size_t i = 0; i < after->result_count; i++)
        if (!matched[i])
            hwt_compare_results(comparison, nullptr, &after->results[i]);
}
