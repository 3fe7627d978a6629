/* Has verdict.c judge each figure of two results, and combines those verdicts into one for the row and one
 * for the whole. */
#include "result/comparison.h"

#include "result/comparison_notes.h"
#include "result/metrics.h"
#include "result/percentile_figures.h"

#include <math.h>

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

/* The most serious of the figures' verdicts. Code that is clearly faster may well retire more instructions,
 * so time outweighs them, unless the user named the figures to be judged. */
static enum verdict combine_verdicts(const struct compared *row, const struct rules *rules)
{
    enum verdict of_instructions = VERDICT_NOT_JUDGED;
    enum verdict of_others = VERDICT_NOT_JUDGED;
    for (size_t i = 0; i < row->change_count; i++) {
        const struct change *change = &row->changes[i];
        if (!change->reason && change->before->quantity.role == ROLE_INSTRUCTIONS)
            of_instructions = more_serious(of_instructions, change->verdict);
        else
            of_others = more_serious(of_others, change->verdict);
    }

    if (of_others == VERDICT_FASTER && !rules->judged)
        return VERDICT_FASTER;
    return more_serious(of_instructions, of_others);
}

/* Fills in what the row's changes have in common. */
static void summarise_changes(struct compared *row, const struct rules *rules)
{
    row->verdict = combine_verdicts(row, rules);
    row->only_tail = row->verdict != VERDICT_NOT_JUDGED;
    for (size_t i = 0; i < row->change_count; i++) {
        const struct change *change = &row->changes[i];
        row->noise = fmax(row->noise, change->noise);
        if (change->verdict == row->verdict && change->decided_by != CENTRE_MEAN)
            row->only_tail = false;
    }

    /* A simulation that repeats has no tail to miss. */
    bool repeats = hwt_leading_figure(row->before)->status == HWTALLY_SIMULATED && row->noise == 0 &&
                   row->before->variation != VARIATION_RANDOMNESS &&
                   row->after->variation != VARIATION_RANDOMNESS;
    if (hwt_passes(row->verdict) && hwt_is_per_call(row->after) && row->after->calls > 1 && !repeats)
        row->unseen_tail = hwt_unseen_tail(row->after->calls);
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

/* A copy of the result in which the events are followed by the metrics that were asked for or are judged, and
 * by the percentiles that are judged. */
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
    hwt_add_judged_percentiles(pool, copy, rules);
    return copy;
}

/* 0 for any other result. It goes by the samples, since a total that is still gathering them has no value. */
static double length_of_command(const struct result *result)
{
    if (result->kind != RESULT_COMMAND)
        return 0;
    return result->duration.samples.count ? hwt_mean(result->duration.samples)
                                          : (double)result->duration.value;
}

static void judge_row(struct comparison *comparison, struct compared *row)
{
    struct pool *pool = &comparison->pool;
    const struct result *before = with_metrics(comparison, with_iterations_of(pool, row->before, row->after));
    const struct result *after = with_metrics(comparison, with_iterations_of(pool, row->after, row->before));
    row->before = before;
    row->after = after;

    struct rules *rules = &comparison->rules;
    rules->command_ns = length_of_command(before);
    rules->is_benchmark = before->kind == RESULT_BENCHMARK;
    rules->may_vary = before->variation || after->variation ||
                      (comparison->commands_took_randomness && !hwt_is_per_call(before));

    add_change(comparison, row, &before->duration, &after->duration);
    for (size_t i = 0; i < before->figure_count; i++)
        add_change(comparison, row, &before->figures[i], hwt_find_figure(after, &before->figures[i], i));
    if (!comparison->allow_new) {
        for (size_t i = 0; i < after->figure_count; i++)
            if (!hwt_find_figure(before, &after->figures[i], i))
                add_change(comparison, row, nullptr, &after->figures[i]);
    }

    summarise_changes(row, rules);
    if ((row->verdict == VERDICT_SLOWER || row->verdict == VERDICT_FASTER) && before->profile &&
        after->profile)
        row->functions = hwt_changed_functions(pool, before->profile, after->profile);

    if (row->verdict == VERDICT_NOT_JUDGED && hwt_judges_only_other_kinds(pool, after, rules))
        return;

    const char *missing = hwt_judged_but_missing(pool, after, rules);
    if (missing)
        row->note = hwt_pool_text(pool, "'%s' is to be judged, but was not measured", missing);
    else
        row->note = hwt_note_on_row(pool, row, rules);
    if (missing || row->verdict == VERDICT_NOT_JUDGED)
        row->verdict = more_serious(row->verdict, VERDICT_CANNOT_COMPARE);
}

static bool has_run(const struct result *result)
{
    return result && !result->skipped;
}

/* For a row that has figures on one side at most. A benchmark that was skipped counts as absent. */
static void explain_absence(struct comparison *comparison, struct compared *row)
{
    struct pool *pool = &comparison->pool;
    bool is_new = has_run(row->after);
    const struct result *absent = is_new ? row->before : row->after;
    const char *side = is_new ? "old" : "new";

    if (!is_new && !has_run(row->before)) {
        row->verdict = VERDICT_NOT_JUDGED;
        row->note = hwt_pool_text(pool, "it was skipped: %s", (absent ? absent : row->before)->skipped);
        return;
    }

    if (absent)
        row->note = hwt_pool_text(pool, "the %s side skipped it (%s)", side, absent->skipped);
    else
        row->note = hwt_pool_text(pool, "it is missing from the %s side", side);

    if (is_new ? comparison->allow_new : comparison->allow_removed)
        row->verdict = VERDICT_NOT_JUDGED;
    else if (!is_new && row->before->kind == RESULT_COMMAND)
        row->note =
            hwt_pool_text(pool, "%s; `stat --name` or hyperfine's -n gives two commands one name", row->note);
    else
        row->note = hwt_pool_text(pool, "%s; --allow-%s accepts that", row->note, is_new ? "new" : "removed");
}

static const char *why_it_failed(const struct result *result)
{
    if (result->kind == RESULT_BENCHMARK && result->warning)
        return result->warning;
    return "the command failed, so its figures say nothing about its speed";
}

static void add_row(struct comparison *comparison, struct compared row)
{
    struct compared *added = POOL_APPEND(&comparison->pool, comparison->rows, comparison->row_count);
    if (added)
        *added = row;
    comparison->gravest = more_serious(comparison->gravest, row.verdict);
}

void hwt_compare_results(struct comparison *comparison, const struct result *before,
                         const struct result *after)
{
    struct compared row = {.before = before, .after = after, .verdict = VERDICT_CANNOT_COMPARE};
    if (!has_run(before) || !has_run(after))
        explain_absence(comparison, &row);
    else if (before->exit_status || after->exit_status)
        row.note = why_it_failed(after->exit_status ? after : before);
    else
        judge_row(comparison, &row);

    add_row(comparison, row);
}

void hwt_refuse_results(struct comparison *comparison, const struct result *before,
                        const struct result *after, const char *cause)
{
    add_row(comparison, (struct compared){.before = before,
                                          .after = after,
                                          .verdict = VERDICT_CANNOT_COMPARE,
                                          .note = hwt_pool_label(&comparison->pool, cause)});
}

enum verdict hwt_verdict_of(const struct comparison *comparison)
{
    if (comparison->failure || comparison->gravest == VERDICT_NOT_JUDGED)
        return more_serious(comparison->gravest, VERDICT_CANNOT_COMPARE);
    return comparison->gravest;
}

struct standing hwt_standing_of(const struct rules *rules, const struct result results[SIDES])
{
    struct comparison comparison = {.rules = *rules};
    hwt_compare_results(&comparison, &results[SIDE_OLD], &results[SIDE_NEW]);

    struct standing standing = {.verdict = hwt_verdict_of(&comparison)};
    if (comparison.row_count) {
        standing.noise = comparison.rows[0].noise;
        standing.unseen_tail = comparison.rows[0].unseen_tail;
    }

    hwt_pool_free(&comparison.pool);
    return standing;
}
