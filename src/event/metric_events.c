/* A formula's events are put in braces, so that they are counted over the same moments if they fit. */
#include "event/metric_events.h"

#include "event/pmu.h"
#include "event/presets.h"

struct gatherer {
    struct pool *pool;
    hwtally_error *error;
    const struct metric_list *metrics;
    struct event_list known; /* the events so far, parsed */
    const char **items;      /* the list that is being made */
    size_t item_count;
    const char **group; /* the events that are to share the next pair of braces */
    size_t group_size;
    bool needs_hardware;
    int result; /* of the first input that is no event */
};

static void append(struct pool *pool, const char ***items, size_t *count, const char *item)
{
    const char **added = POOL_APPEND(pool, *items, *count);
    if (added)
        *added = item;
}

static bool has_event(const struct event_list *list, const struct formula_input *input)
{
    for (size_t i = 0; i < list->count; i++)
        if (hwt_input_names(input, list->events[i].name, list->events[i].quantity))
            return true;
    return false;
}

static void need_input(struct gatherer *gatherer, const struct metric *metric,
                       const struct formula_input *input)
{
    struct event_list *known = &gatherer->known;
    if (input->kind != INPUT_EVENT || has_event(known, input))
        return;

    hwtally_error cause;
    size_t index = known->count;
    int result = hwt_parse_events(known, input->event, &cause);
    if (result == 0 && !has_event(known, input))
        result = FAIL(&cause, EINVAL,
                      "an event that name= renames goes in the list of events, and its new name here");
    if (result == -ENOENT && (hwt_find_metric(gatherer->metrics, input->name) || hwt_find_ratio(input->name)))
        hwt_error_set(&cause, ENOENT, "a formula cannot use a metric; write that one's formula in brackets");
    else if (result == -ENOENT && strchr(input->name, '-'))
        hwt_error_set(&cause, ENOENT, "%s; a minus needs a blank on each side", cause.message);
    if (result < 0) {
        if (gatherer->result == 0)
            gatherer->result = hwt_reject_formula(metric->name, metric->formula.text, input->offset, -result,
                                                  cause.message, gatherer->error);
        return;
    }

    if (hwt_is_core_event(known, &known->events[index]))
        gatherer->needs_hardware = true;
    append(gatherer->pool, &gatherer->group, &gatherer->group_size, input->event);
}

/* The planner keeps a built-in ratio's events together by itself, also where two ratios share one. */
static void end_group(struct gatherer *gatherer, bool needs_braces)
{
    struct pool *pool = gatherer->pool;
    const char *text = hwt_join(pool, gatherer->group, gatherer->group_size, ",");
    if (gatherer->group_size > 1 && needs_braces)
        text = hwt_pool_text(pool, "{%s}:W", text);
    if (gatherer->group_size > 0)
        append(pool, &gatherer->items, &gatherer->item_count, text);

    gatherer->group = nullptr;
    gatherer->group_size = 0;
}

static int gather(struct gatherer *gatherer, const char *base)
{
    const struct metric_list *metrics = gatherer->metrics;
    int result = hwt_parse_events(&gatherer->known, base, gatherer->error);
    append(gatherer->pool, &gatherer->items, &gatherer->item_count, base);

    for (size_t i = 0; i < metrics->count && result == 0; i++) {
        const struct metric *metric = &metrics->items[i];
        for (size_t input = 0; input < metric->formula.input_count; input++)
            need_input(gatherer, metric, &metric->formula.inputs[input]);

        if (i + 1 == metrics->count || !metric[1].joins_previous)
            end_group(gatherer, !metric->ratio);
    }

    hwt_pool_free(&gatherer->known.pool);
    return result;
}

static bool has_built_in(const struct metric_list *metrics)
{
    for (size_t i = 0; i < metrics->count; i++)
        if (metrics->items[i].ratio)
            return true;
    return hwt_has_shares(metrics);
}

int hwt_add_events_for_metrics(struct pool *pool, const struct metric_list *metrics, enum event_choice choice,
                               const char **events, hwtally_error *error)
{
    if (metrics->count == 0)
        return 0;

    struct gatherer gatherer = {.pool = pool, .error = error, .metrics = metrics};
    int result = gather(&gatherer, choice == EVENTS_BY_DEFAULT ? SOFTWARE_DEFAULTS : *events);
    if (result < 0)
        return result;
    if (pool->failed)
        return OUT_OF_MEMORY(error);

    if (choice == EVENTS_BY_DEFAULT && !gatherer.needs_hardware && !has_built_in(metrics))
        gatherer.items[0] = *events;
    const char *joined = hwt_join(pool, gatherer.items, gatherer.item_count, ",");
    if (pool->failed)
        return OUT_OF_MEMORY(error);

    *events = joined;
    return gatherer.result;
}
