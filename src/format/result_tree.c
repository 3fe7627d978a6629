/* The result document as a tree. docs/hwtally.schema.json describes it, and cli/load/ reads it back. */
#include "format/result_view.h"
#include "format/tree.h"
#include "result/metrics.h"

/* What an event and a duration have in common besides their value. */
static void put_distribution(struct tree *tree, json_object *object, const struct figure *figure)
{
    if (figure->has_interval)
        hwt_put_interval(tree, object, "interval", figure->low, figure->high);
    hwt_put_samples(tree, object, "samples", figure->samples);

    const struct spread *spread = hwt_spread_of(figure);
    if (!spread)
        return;

    json_object *fields = hwt_put_object(tree, object, "spread");
    hwt_put_number(tree, fields, "workers", spread->workers);
    hwt_put_number(tree, fields, "sum", spread->sum);
    hwt_put_number(tree, fields, "min", spread->min);
    hwt_put_number(tree, fields, "max", spread->max);
    hwt_put_number(tree, fields, "imbalance", hwt_imbalance(spread));
    hwt_put_text(tree, fields, "min_worker", spread->min_worker);
    hwt_put_text(tree, fields, "max_worker", spread->max_worker);
}

static void put_event(struct tree *tree, json_object *object, const struct result *result,
                      const struct figure *figure)
{
    hwt_put_text(tree, object, "name", figure->name);
    hwt_put_value(tree, object, "value", figure);
    if (hwt_has_value(figure) && figure->has_self)
        hwt_put_number(tree, object, "self", figure->self);
    hwt_put_unit(tree, object, figure);

    hwt_put_text(tree, object, "status", hwt_status_names[figure->status]);
    hwt_put_text(tree, object, "reason", figure->reason);
    if (figure->idle)
        hwt_put_flag(tree, object, "idle", true);
    if (!hwt_has_value(figure))
        return;

    hwt_put_number(tree, object, "coverage", hwt_rounded_coverage(figure));
    hwt_put_text(tree, object, "mode", hwt_mode_names[figure->mode]);
    hwt_put_text(tree, object, "source", hwt_source_names[figure->source]);

    double rate = 0;
    if (hwt_per_second(result, figure, &rate))
        hwt_put_number(tree, object, "per_second", rate);
    put_distribution(tree, object, figure);
    if (result->first_half)
        hwt_put_number(tree, object, "first_half", result->first_half[figure - result->figures]);
}

static void put_functions(struct tree *tree, json_object *object, const char *key,
                          const struct function *functions, size_t count)
{
    json_object *array = hwt_put_array(tree, object, key);
    for (size_t i = 0; i < count; i++) {
        json_object *item = hwt_put_object(tree, array, nullptr);
        hwt_put_text(tree, item, "name", functions[i].name);
        hwt_put_text(tree, item, "object", functions[i].object);
        hwt_put_number(tree, item, "instructions", functions[i].instructions);
    }
}

/* Those that were not asked for are kept too, so that `diff` can name whichever has changed. */
static void put_profile(struct tree *tree, json_object *object, const struct profile *profile)
{
    const struct function *functions = hwt_dearest_first(&tree->pool, profile);
    if (!functions)
        return;

    size_t shown = profile->shown < profile->count ? profile->shown : profile->count;
    if (profile->shown)
        put_functions(tree, object, "functions", functions, shown);
    if (shown < profile->count)
        put_functions(tree, object, "other_functions", functions + shown, profile->count - shown);
}

static void put_place_in_tree(struct tree *tree, json_object *object, const struct metric *metric)
{
    if (metric->is_share)
        hwt_put_flag(tree, object, "share", true);
    hwt_put_text(tree, object, "parent", metric->parent);
    hwt_put_text(tree, object, "core_type", metric->core_type);
}

static void put_metric(struct tree *tree, json_object *object, const struct figure *metric)
{
    hwt_put_text(tree, object, "name", metric->name);
    hwt_put_value(tree, object, "value", metric);
    hwt_put_text(tree, object, "unit", metric->unit);
    hwt_put_text(tree, object, "status", hwt_status_names[metric->status]);
    hwt_put_text(tree, object, "reason", metric->reason);
    if (metric->metric)
        put_place_in_tree(tree, object, metric->metric);
}

/* What a reader needs to derive a metric again. */
static void put_formula(struct tree *tree, json_object *object, const struct metric *metric)
{
    hwt_put_text(tree, object, "name", metric->name);
    hwt_put_text(tree, object, "formula", metric->formula.text);
    hwt_put_text(tree, object, "reason", metric->obstacle);
    put_place_in_tree(tree, object, metric);
    if (metric->quantity.traits & TRAIT_MORE_IS_BETTER)
        hwt_put_flag(tree, object, "more_is_better", true);
}

void hwt_put_identity(struct tree *tree, json_object *object, const struct result *result)
{
    hwt_put_text(tree, object, "kind", hwt_result_kind_names[result->kind]);
    hwt_put_text(tree, object, "name", hwt_result_name(result));

    json_object *path = hwt_put_array(tree, object, "path");
    for (size_t i = 0; i < result->depth; i++)
        hwt_put_text(tree, path, nullptr, result->path[i]);
}

static void put_if_set(struct tree *tree, json_object *object, const char *key, double number)
{
    if (number > 0)
        hwt_put_number(tree, object, key, number);
}

static void put_result(struct tree *tree, json_object *object, const struct document *document,
                       const struct result *result)
{
    hwt_put_identity(tree, object, result);
    hwt_put_text(tree, object, "worker", result->worker.name);
    put_if_set(tree, object, "pid", result->worker.pid);
    put_if_set(tree, object, "tid", result->worker.tid);
    hwt_put_number(tree, object, "machine", result->machine);

    hwt_put_number(tree, object, "calls", result->calls);
    if (result->has_exit_status)
        hwt_put_number(tree, object, "exit_status", result->exit_status);
    hwt_put_text(tree, object, "warning", result->warning);
    hwt_put_text(tree, object, "skipped", result->skipped);
    if (result->variation != VARIATION_NOT_SEEN)
        hwt_put_text(tree, object, "may_vary_with", hwt_variation_names[result->variation]);
    put_if_set(tree, object, "items", result->items);
    put_if_set(tree, object, "bytes", result->bytes);

    hwt_put_value(tree, object, "duration_ns", &result->duration);
    if (result->duration.status == HWTALLY_PARTIAL)
        hwt_put_text(tree, object, "duration_partial", result->duration.reason);
    if (result->duration.has_self)
        hwt_put_number(tree, object, "self_ns", result->duration.self);
    put_distribution(tree, object, &result->duration);

    json_object *events = hwt_put_array(tree, object, "events");
    for (size_t i = 0; i < result->figure_count; i++)
        put_event(tree, hwt_put_object(tree, events, nullptr), result, &result->figures[i]);

    json_object *array = hwt_put_array(tree, object, "metrics");
    struct metrics metrics = hwt_metrics_of(&tree->pool, document, result);
    for (size_t i = 0; i < metrics.count; i++)
        put_metric(tree, hwt_put_object(tree, array, nullptr), &metrics.items[i]);

    if (result->times)
        hwt_put_call_times(tree, object, result->times);
    if (result->timeline && tree->is_for_charts)
        hwt_put_timeline(tree, object, result->timeline);
    if (result->profile && !tree->is_for_charts)
        put_profile(tree, object, result->profile);
}

static void put_item(const void *subject, size_t index, struct tree *tree, json_object *object)
{
    struct result result = hwt_document_result(subject, index, &tree->pool);
    if (tree->pool.failed)
        return;

    put_result(tree, object, subject, &result);
    json_object *workers = hwt_put_array(tree, object, "workers");
    for (size_t i = 0; i < result.worker_count; i++)
        put_result(tree, hwt_put_object(tree, workers, nullptr), subject, &result.workers[i]);
}

static void put_head(const void *subject, struct tree *tree, json_object *object)
{
    const struct document *document = subject;

    hwt_put_format(tree, object, FORMAT_NAME);
    put_if_set(tree, object, "time_ns", (double)document->time_ns);
    put_if_set(tree, object, "reference_ns", document->reference_ns);
    put_if_set(tree, object, "marker_cost_ns", document->marker_ns);
    if (document->cpu_ns) {
        hwt_put_number(tree, object, "cpu_ns", document->cpu_ns);
        hwt_put_number(tree, object, "cpu_outside_regions_ns", document->cpu_outside_regions_ns);
    }
    if (document->is_flat)
        hwt_put_flag(tree, object, "flat", true);
    if (tree->is_for_charts)
        hwt_put_samples(tree, object, "interval_ends_ns", document->interval_ends_ns);

    json_object *machines = hwt_put_array(tree, object, "machines");
    for (size_t i = 0; i < document->machine_count; i++)
        hwt_put_machine(tree, hwt_put_object(tree, machines, nullptr), &document->machines[i]);

    json_object *formulas = document->metrics.count ? hwt_put_array(tree, object, "formulas") : nullptr;
    for (size_t i = 0; i < document->metrics.count; i++)
        put_formula(tree, hwt_put_object(tree, formulas, nullptr), &document->metrics.items[i]);

    if (document->note_count == 0)
        return;
    json_object *notes = hwt_put_array(tree, object, "notes");
    for (size_t i = 0; i < document->note_count; i++)
        hwt_put_text(tree, notes, nullptr, document->notes[i]);
}

struct view hwt_result_view(const struct document *document)
{
    return (struct view){.subject = document,
                         .lay_out = hwt_lay_out_results,
                         .has_charts = true,
                         .head = put_head,
                         .list_key = "results",
                         .item_count = hwt_document_size(document),
                         .item = put_item,
                         .on_one_line = document->time_ns != 0,
                         .rows = hwt_result_rows};
}
