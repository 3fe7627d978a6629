/* Saved results may be another machine's, so nothing here looks at this one. */
#include "load/formulas.h"

#include "event/topdown.h"
#include "result/metrics.h"

static bool any_result_has(const struct document *const *documents, size_t count,
                           const struct formula_input *input)
{
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < documents[i]->result_count; j++)
            if (hwt_figure_for_input(&documents[i]->results[j], input))
                return true;
    return false;
}

static int reject_missing_input(const struct metric *metric, const struct formula_input *input,
                                const struct document *document, hwtally_error *error)
{
    struct nearest nearest = {.word = input->name};
    hwt_nearest_offer(&nearest, DURATION_NAME);
    for (size_t i = 0; document->result_count && i < document->results[0].figure_count; i++)
        hwt_nearest_offer(&nearest, document->results[0].figures[i].name);

    hwtally_error cause;
    hwt_error_set(&cause, ENOENT, "no saved result has the event '%.100s'; the nearest is '%s'", input->name,
                  nearest.best);
    return hwt_reject_formula(metric->name, metric->formula.text, input->offset, ENOENT, cause.message,
                              error);
}

/* A built-in ratio has no spelling to get wrong, so it is only unavailable. */
static int check_inputs(const struct metric *metric, const struct document *const *documents, size_t count,
                        hwtally_error *error)
{
    for (size_t i = 0; i < metric->formula.input_count && !metric->ratio; i++) {
        const struct formula_input *input = &metric->formula.inputs[i];
        if (input->kind == INPUT_EVENT && !any_result_has(documents, count, input))
            return reject_missing_input(metric, input, documents[0], error);
    }
    return 0;
}

/* How many of top-down's levels the list has, or says that it cannot have. */
static unsigned topdown_levels_in(const struct metric_list *metrics)
{
    unsigned levels = 0;
    for (const struct metric *metric = metrics->items; metric < END_OF(metrics->items, metrics->count);
         metric++) {
        if (metric->is_share && (metric->parent || metric->obstacle))
            return TOPDOWN_LEVELS;
        if (metric->is_share)
            levels = 1;
    }
    return levels;
}

int hwt_adopt_saved_metrics(struct pool *pool, struct metric_list *metrics,
                            const struct document *const *documents, size_t count, hwtally_error *error)
{
    for (size_t i = 0; i < metrics->count; i++) {
        int result = check_inputs(&metrics->items[i], documents, count, error);
        if (result < 0)
            return result;
    }

    for (size_t i = 0; i < count; i++)
        hwt_merge_metrics(pool, metrics, &documents[i]->metrics);
    if (pool->failed)
        return OUT_OF_MEMORY(error);

    if (metrics->topdown_levels <= topdown_levels_in(metrics))
        return 0;
    return hwt_add_topdown_obstacle(pool, metrics, metrics->topdown_levels, nullptr,
                                    "the results were saved without it; give -M when measuring", error);
}
