#include "result/comparison.h"

#include "result/statistics.h"

#include <math.h>
#include <stdlib.h>

static enum verdict graver(enum verdict one, enum verdict other)
{
    return one > other ? one : other;
}

static void add_change(struct comparison *comparison, struct compared *row, const struct figure *before,
                       const struct figure *after)
{
    struct change change = hwt_judge(&comparison->pool, before, after, &comparison->rules);
    bool on_neither_side = change.verdict == VERDICT_NOT_JUDGED && isnan(change.effect);
    struct change *added =
        on_neither_side ? NULL : POOL_APPEND(&comparison->pool, row->changes, row->change_count);
    if (added)
        *added = change;
}

/* Time has the last word on speed: code that is clearly faster may well retire more instructions. */
static enum verdict sum_up(const struct compared *row)
{
    enum verdict of_times = VERDICT_NOT_JUDGED;
    enum verdict of_counts = VERDICT_NOT_JUDGED;
    for (const struct change *change = row->changes; change != END_OF(row->changes, row->change_count);
         change++) {
        bool timed = change->verdict == VERDICT_CANNOT_COMPARE || hwt_is_time(change->before);
        if (timed)
            of_times = graver(of_times, change->verdict);
        else
            of_counts = graver(of_counts, change->verdict);
    }
    return of_times == VERDICT_FASTER ? of_times : graver(of_times, of_counts);
}

static const char *remark_on(const struct compared *row, const struct rules *rules)
{
    if (row->verdict == VERDICT_NOT_JUDGED)
        return "none of the events to be judged was measured";
    if (row->after->warning || row->before->warning)
        return row->after->warning ? row->after->warning : row->before->warning;
    if (!hwt_is_per_call(row->before) && row->before->calls != row->after->calls)
        return "the number of calls differs, and it is the totals that are compared";
    const struct change *time = row->changes;
    if (!time || !hwt_has_value(&row->before->duration) || row->verdict == VERDICT_SAME ||
        row->verdict == VERDICT_CANNOT_COMPARE)
        return NULL;
    if (row->verdict == VERDICT_INCONCLUSIVE)
        return time->has_interval
                   ? "too noisy to tell; measure for longer, raise --threshold, or count with --sim"
                   : "one measurement of time shows only gross changes; repeat it, or count with --sim";
    if (time->verdict == row->verdict && fabs(time->effect) < LAYOUT_EFFECT && rules->design != DESIGN_SAVED)
        return "a difference in time under 3% can come from the layout of code or data alone; --sim counts "
               "the work "
               "itself";
    return NULL;
}

static void judge_row(struct comparison *comparison, struct compared *row)
{
    const struct result *before = row->before;
    const struct result *after = row->after;
    add_change(comparison, row, &before->duration, &after->duration);
    for (size_t i = 0; i < before->figure_count; i++)
        add_change(comparison, row, &before->figures[i], hwt_find_figure(after, &before->figures[i], i));
    for (size_t i = 0; i < after->figure_count && !comparison->allow_new; i++)
        if (!hwt_find_figure(before, &after->figures[i], i))
            add_change(comparison, row, NULL, &after->figures[i]);
    row->verdict = sum_up(row);
    row->note = remark_on(row, &comparison->rules);
    const char *missing = hwt_judged_but_missing(&comparison->pool, after, &comparison->rules);
    if (missing)
        row->note = hwt_pool_text(&comparison->pool, "'%s' is to be judged, but was not measured", missing);
    if (missing || row->verdict == VERDICT_NOT_JUDGED)
        row->verdict = graver(row->verdict, VERDICT_CANNOT_COMPARE);
}

static void add_row(struct comparison *comparison, const struct result *before, const struct result *after,
                    const char *obstacle)
{
    struct compared *row = POOL_APPEND(&comparison->pool, comparison->rows, comparison->row_count);
    if (!row)
        return;
    *row = (struct compared){
        .before = before, .after = after, .verdict = VERDICT_CANNOT_COMPARE, .note = obstacle};
    if (!before) {
        row->verdict = comparison->allow_new ? VERDICT_NOT_JUDGED : VERDICT_CANNOT_COMPARE;
        row->note =
            comparison->allow_new ? "it is new" : "it is missing from the old side; --allow-new accepts that";
    } else if (!after) {
        row->note = before->kind == RESULT_COMMAND
                        ? "it is missing from the new side; `stat --name` gives two commands one name"
                        : "it is missing from the new side";
    } else if (before->exit_status || after->exit_status) {
        row->note = "the command failed, so its figures say nothing about its speed";
    } else if (!obstacle) {
        judge_row(comparison, row);
    }
    comparison->verdict = graver(comparison->verdict, row->verdict);
}

void hwt_compare_results(struct comparison *comparison, const struct result *before,
                         const struct result *after)
{
    add_row(comparison, before, after, NULL);
}

bool hwt_is_decided(const struct rules *rules, const struct result *before, const struct result *after)
{
    struct comparison comparison = {.rules = *rules};
    hwt_compare_results(&comparison, before, after);
    bool decided = comparison.verdict != VERDICT_INCONCLUSIVE;
    hwt_pool_free(&comparison.pool);
    return decided;
}

/* A model's name without the clock speed that some vendors put in it: "Xeon(R) 8175M CPU @ 2.50GHz". */
static const char *model_of(struct pool *pool, const char *cpu)
{
    const char *model = "";
    for (const char *rest = cpu; rest;) {
        const char *word = hwt_next_field(pool, &rest, ' ');
        size_t digits = strspn(word, "@0123456789.");
        bool is_speed = hwt_same_word(word + digits, "GHz") || hwt_same_word(word + digits, "MHz") ||
                        (!word[digits] && (*word == '@' || (rest && hwt_after(rest + !!*rest, "Hz"))));
        if (*word && !is_speed)
            model = hwt_pool_text(pool, "%s %s", model, word);
    }
    return model;
}

static const char *cpu_obstacle(struct comparison *comparison, const char *before, const char *after)
{
    struct pool *pool = &comparison->pool;
    if (comparison->any_cpu || strcmp(before, after) == 0 ||
        hwt_same_word(model_of(pool, before), model_of(pool, after)))
        return NULL;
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
    return (first->depth > second->depth) - (first->depth < second->depth);
}

/* For each old result, the new one of the same kind and path, or NULL. Each new one is used at most once. */
static const struct result **match(struct pool *pool, const struct document *before,
                                   const struct document *after, bool *matched)
{
    typedef const struct result *entry;
    entry *sorted = POOL_ARRAY(pool, entry, after->result_count);
    entry *matches = POOL_ARRAY(pool, entry, before->result_count);
    if (!sorted || !matches)
        return NULL;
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

/* Most of a suite is untouched by any one change, so the scatter of its times between the two files shows how
 * much the machine drifted, which each result's own samples cannot. */
static double measure_drift(struct pool *pool, const struct document *before,
                            const struct result *const *matches)
{
    enum { FEWEST_RESULTS = 8 };
    const double deviations_allowed = 4 * 1.4826; /* four standard deviations, from the median absolute one */
    struct samples logs = {POOL_ARRAY(pool, double, before->result_count), 0};
    for (size_t i = 0; logs.items && i < before->result_count; i++)
        if (matches[i] && before->results[i].duration.value > 0 && matches[i]->duration.value > 0)
            logs.items[logs.count++] =
                log((double)(matches[i]->duration.value / before->results[i].duration.value));
    if (logs.count < FEWEST_RESULTS)
        return 0;
    double middle = hwt_median(hwt_sorted(pool, logs), 1).middle;
    for (size_t i = 0; i < logs.count; i++)
        logs.items[i] = fabs(logs.items[i] - middle);
    return expm1(deviations_allowed * hwt_median(hwt_sorted(pool, logs), 1).middle);
}

void hwt_compare_documents(struct comparison *comparison, const struct document *before,
                           const struct document *after)
{
    bool *matched = POOL_ARRAY(&comparison->pool, bool, after->result_count);
    const struct result **matches = matched ? match(&comparison->pool, before, after, matched) : NULL;
    if (!matches)
        return;
    comparison->rules.suite_size = before->result_count;
    if (comparison->rules.design == DESIGN_SAVED)
        comparison->rules.drift = measure_drift(&comparison->pool, before, matches);
    /* No clock changes by more than this; an unoptimised build of the library does. */
    double reference_ratio = before->reference_ns > 0 ? after->reference_ns / before->reference_ns : 0;
    if (reference_ratio > 1 / 1.5 && reference_ratio < 1.5)
        comparison->rules.machine_change = reference_ratio - 1;
    for (size_t i = 0; i < before->result_count; i++) {
        const struct result *old = &before->results[i];
        add_row(comparison, old, matches[i],
                matches[i] ? cpu_obstacle(comparison, before->machines[old->machine].cpu,
                                          after->machines[matches[i]->machine].cpu)
                           : NULL);
    }
    for (size_t i = 0; i < after->result_count; i++)
        if (!matched[i])
            add_row(comparison, NULL, &after->results[i], NULL);
    if (comparison->verdict == VERDICT_NOT_JUDGED)
        comparison->verdict = VERDICT_CANNOT_COMPARE;
}
