/* Pairs the results of two sides, has verdict.c judge each figure, and combines those verdicts into one for
 * each result and one for the whole. It also writes the note that explains a result's verdict. */
#include "result/comparison.h"

#include "result/metrics.h"
#include "result/statistics.h"

#include <math.h>
#include <stdlib.h>

static enum verdict more_serious(enum verdict one, enum verdict other)
{
    return one > other ? one : other;
}

static void add_change(struct comparison *comparison, struct compared *row, const struct figure *before,
                       const struct figure *after)
{
    if (!hwt_is_measured(before) && !hwt_is_measured(after))
        return;

    /* A divisor may be 0 on one side, and older files have no peak. That matters only if it is judged. */
    struct change change = hwt_judge(&comparison->pool, before, after, &comparison->rules);
    const struct figure *either = before ? before : after;
    if (change.reason && (either->is_metric || hwt_is_peak(either)) &&
        !hwt_is_judged(&comparison->pool, either, &comparison->rules))
        return;

    struct change *added = POOL_APPEND(&comparison->pool, row->changes, row->change_count);
    if (added)
        *added = change;
}

/* The most serious of the figures' verdicts, except that a faster time overrides the counts: code that is
 * clearly faster may well retire more instructions. It never overrides a figure that cannot be compared, nor
 * a peak or a metric, which are judged for their own sake. */
static enum verdict combine_verdicts(const struct compared *row)
{
    enum verdict of_times = VERDICT_NOT_JUDGED;
    enum verdict of_counts = VERDICT_NOT_JUDGED;
    enum verdict of_others = VERDICT_NOT_JUDGED;

    for (size_t i = 0; i < row->change_count; i++) {
        const struct change *change = &row->changes[i];
        if (change->verdict == VERDICT_CANNOT_COMPARE || hwt_is_time(change->before))
            of_times = more_serious(of_times, change->verdict);
        else if (change->before->is_metric || hwt_is_peak(change->before))
            of_others = more_serious(of_others, change->verdict);
        else
            of_counts = more_serious(of_counts, change->verdict);
    }

    if (of_times == VERDICT_FASTER)
        return more_serious(VERDICT_FASTER, of_others);
    return more_serious(more_serious(of_times, of_counts), of_others);
}

/* Advice for when a change is too noisy to rely on, or the duration's too small. nullptr if there is none. */
static const char *note_on_time(const struct compared *row, const struct rules *rules)
{
    if (!row->changes || !hwt_has_value(&row->before->duration))
        return nullptr;
    if (row->verdict == VERDICT_SAME || row->verdict == VERDICT_CANNOT_COMPARE)
        return nullptr;

    const struct change *time = &row->changes[0];
    if (row->verdict == VERDICT_INCONCLUSIVE) {
        if (time->verdict == VERDICT_NOT_JUDGED)
            return "too noisy to tell; measure for longer, or raise --threshold";
        if (time->has_interval)
            return "too noisy to tell; measure for longer, raise --threshold, or count with --sim";
        return "one measurement of time shows only gross changes; repeat it, or count with --sim";
    }

    if (time->verdict == row->verdict && fabs(time->effect) < LAYOUT_EFFECT && rules->design != DESIGN_SAVED)
        return "a difference in time under 3% can come from the layout of code or data alone; "
               "--sim counts the work itself";
    return nullptr;
}

static double most_noise(const struct compared *row)
{
    double noise = 0;
    for (size_t i = 0; i < row->change_count; i++)
        noise = fmax(noise, row->changes[i].noise);
    return noise;
}

/* For simulated counts that may not repeat. nullptr for any others. */
static const char *note_on_noise(struct pool *pool, const struct compared *row)
{
    double noise = most_noise(row);
    if (noise == 0 || row->verdict == VERDICT_CANNOT_COMPARE)
        return nullptr;

    if (hwt_leading_figure(row->before)->samples.count > 1 ||
        hwt_leading_figure(row->after)->samples.count > 1)
        return hwt_pool_text(pool, "the counts do not repeat: runs of one side differ by up to %.2g%%",
                             100 * noise);
    if (row->verdict == VERDICT_INCONCLUSIVE)
        return "the program uses threads or random numbers, so its counts may not repeat; `compare` and "
               "`stat -r` find out";
    return nullptr;
}

static bool is_simulated_benchmark(const struct result *result)
{
    return result->kind == RESULT_BENCHMARK && hwt_leading_figure(result)->source == SOURCE_VALGRIND;
}

static const char *note_on_row(struct pool *pool, const struct compared *row, const struct rules *rules)
{
    if (row->verdict == VERDICT_NOT_JUDGED)
        return "none of the events to be judged was measured";

    if (row->after->warning)
        return row->after->warning;
    if (row->before->warning)
        return row->before->warning;

    if (!hwt_is_per_call(row->before) && row->before->calls != row->after->calls)
        return "the number of calls differs, and it is the totals that are compared";
    if (is_simulated_benchmark(row->before) && row->before->calls != row->after->calls)
        return "the two sides ran different numbers of iterations; --iterations or `compare` makes them the "
               "same";

    const char *note = note_on_noise(pool, row);
    return note ? note : note_on_time(row, rules);
}

/* A small change in a simulated benchmark can double or halve its iterations. The side that ran twice as many
 * then stands for its first half. */
static const struct result *with_iterations_of(struct pool *pool, const struct result *result,
                                               const struct result *other)
{
    if (!result->first_half || result->calls != 2 * other->calls)
        return result;
    struct result *half = POOL_ARRAY(pool, struct result, 1);
    struct figure *figures = POOL_ARRAY(pool, struct figure, result->figure_count);
    if (!half || !figures)
        return result;

    for (size_t i = 0; i < result->figure_count; i++) {
        figures[i] = result->figures[i];
        figures[i].value = result->first_half[i];
        figures[i].samples = (struct samples){};
    }
    *half = *result;
    half->figures = figures;
    half->calls = other->calls;
    return half;
}

/* A copy of the result in which the metrics that were asked for or are judged follow the events. */
static const struct result *with_metrics(struct comparison *comparison, const struct result *result)
{
    const struct rules *rules = &comparison->rules;
    struct pool *pool = &comparison->pool;
    if (!rules->judged && rules->metrics.count == 0)
        return result;
    struct result *copy = POOL_ARRAY(pool, struct result, 1);
    if (!copy)
        return result;

    *copy = *result;
    copy->figures = nullptr;
    copy->figure_count = 0;
    for (size_t i = 0; i < result->figure_count; i++)
        hwt_result_add_figure(pool, copy, result->figures[i]);

    struct derivation derivation = {&rules->metrics, rules->cpu, .with_samples = rules->judged != nullptr};
    struct metrics metrics = hwt_derive_metrics(pool, result, &derivation);
    for (size_t i = 0; i < metrics.count; i++)
        if (metrics.items[i].metric || hwt_is_judged(pool, &metrics.items[i], rules))
            hwt_result_add_figure(pool, copy, metrics.items[i]);
    return copy;
}

static void judge_row(struct comparison *comparison, struct compared *row)
{
    struct pool *pool = &comparison->pool;
    const struct result *before = with_metrics(comparison, with_iterations_of(pool, row->before, row->after));
    const struct result *after = with_metrics(comparison, with_iterations_of(pool, row->after, row->before));
    row->before = before;
    row->after = after;
    comparison->rules.may_vary = before->variation || after->variation ||
                                 (comparison->commands_took_randomness && !hwt_is_per_call(before));

    add_change(comparison, row, &before->duration, &after->duration);
    for (size_t i = 0; i < before->figure_count; i++)
        add_change(comparison, row, &before->figures[i], hwt_find_figure(after, &before->figures[i], i));
    if (!comparison->allow_new) {
        for (size_t i = 0; i < after->figure_count; i++)
            if (!hwt_find_figure(before, &after->figures[i], i))
                add_change(comparison, row, nullptr, &after->figures[i]);
    }

    row->verdict = combine_verdicts(row);
    row->note = note_on_row(pool, row, &comparison->rules);
    if ((row->verdict == VERDICT_SLOWER || row->verdict == VERDICT_FASTER) && before->profile &&
        after->profile)
        row->functions = hwt_changed_functions(pool, before->profile, after->profile);

    const char *missing = hwt_judged_but_missing(pool, after, &comparison->rules);
    if (missing)
        row->note = hwt_pool_text(pool, "'%s' is to be judged, but was not measured", missing);
    if (missing || row->verdict == VERDICT_NOT_JUDGED)
        row->verdict = more_serious(row->verdict, VERDICT_CANNOT_COMPARE);
}

/* `cpu_mismatch` is nullptr, or the note that says that the two results come from different CPUs. */
static void add_row(struct comparison *comparison, const struct result *before, const struct result *after,
                    const char *cpu_mismatch)
{
    struct compared *row = POOL_APPEND(&comparison->pool, comparison->rows, comparison->row_count);
    if (!row)
        return;
    *row = (struct compared){.before = before, .after = after, .verdict = VERDICT_CANNOT_COMPARE};

    if (!before && comparison->allow_new) {
        row->verdict = VERDICT_NOT_JUDGED;
        row->note = "it is new";
    } else if (!before) {
        row->note = "it is missing from the old side; --allow-new accepts that";
    } else if (!after && before->kind == RESULT_COMMAND) {
        row->note = "it is missing from the new side; `stat --name` gives two commands one name";
    } else if (!after) {
        row->note = "it is missing from the new side";
    } else if (before->exit_status || after->exit_status) {
        row->note = "the command failed, so its figures say nothing about its speed";
    } else if (cpu_mismatch) {
        row->note = cpu_mismatch;
    } else {
        judge_row(comparison, row);
    }

    comparison->verdict = more_serious(comparison->verdict, row->verdict);
}

void hwt_compare_results(struct comparison *comparison, const struct result *before,
                         const struct result *after)
{
    add_row(comparison, before, after, nullptr);
}

struct standing hwt_standing_of(const struct rules *rules, const struct result *before,
                                const struct result *after)
{
    struct comparison comparison = {.rules = *rules};
    hwt_compare_results(&comparison, before, after);
    struct standing standing = {.verdict = comparison.verdict};
    if (comparison.row_count)
        standing.noise = most_noise(&comparison.rows[0]);

    hwt_pool_free(&comparison.pool);
    return standing;
}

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

/* How far times differ between two files for no reason, as a fraction. A result's own samples cannot show
 * that. But any one change leaves most of a suite untouched, so the scatter of the suite's new-to-old ratios
 * does. It is 0 for a suite that is too small to tell. */
static double measure_drift(struct pool *pool, const struct document *before,
                            const struct result *const *matches)
{
    enum { FEWEST_RESULTS = 8 };
    /* Four standard deviations. One is 1.4826 times the median absolute deviation. */
    const double deviations_allowed = 4 * 1.4826;

    struct samples logs = {POOL_ARRAY(pool, double, before->result_count), 0};
    if (!logs.items)
        return 0;

    for (size_t i = 0; i < before->result_count; i++) {
        long double old_ns = before->results[i].duration.value;
        if (matches[i] && old_ns > 0 && matches[i]->duration.value > 0)
            logs.items[logs.count++] = log((double)(matches[i]->duration.value / old_ns));
    }
    if (logs.count < FEWEST_RESULTS)
        return 0;

    double middle = hwt_plain_median(pool, logs);
    for (size_t i = 0; i < logs.count; i++)
        logs.items[i] = fabs(logs.items[i] - middle);
    return expm1(deviations_allowed * hwt_plain_median(pool, logs));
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
    if (comparison->rules.design == DESIGN_SAVED)
        comparison->rules.drift = measure_drift(&comparison->pool, before, matches);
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
        add_row(comparison, old, matches[i], cpu_mismatch);
    }
    for (size_t i = 0; i < after->result_count; i++)
        if (!matched[i])
            add_row(comparison, nullptr, &after->results[i], nullptr);

    if (comparison->verdict == VERDICT_NOT_JUDGED)
        comparison->verdict = VERDICT_CANNOT_COMPARE;
}
