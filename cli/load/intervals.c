/* The merger does the adding. What it cannot know is that the intervals are parts of one run. */
#include "load/intervals.h"

#include <math.h>

/* A figure that first comes in a later interval has no values before that. */
static void add_figures(struct pool *pool, const struct result *total, const struct result *part)
{
    struct timeline *timeline = total->timeline;
    while (timeline->figure_count <= total->figure_count) {
        struct samples *added = POOL_APPEND(pool, timeline->figures, timeline->figure_count);
        if (!added)
            return;
        for (size_t i = 1; i < timeline->intervals.count; i++)
            hwt_add_sample(pool, added, NAN);
    }

    for (size_t i = 0; i <= total->figure_count; i++) {
        const struct figure *figure = hwt_counterpart(part, total, i);
        hwt_add_sample(pool, &timeline->figures[i], hwt_is_measured(figure) ? (double)figure->value : NAN);
    }
}

static void extend_timeline(struct document *document, struct result *total, const struct result *part)
{
    struct pool *pool = &document->pool;
    if (!total->timeline)
        total->timeline = POOL_ARRAY(pool, struct timeline, 1);
    struct timeline *timeline = total->timeline;
    if (!timeline || pool->failed)
        return;

    hwt_add_sample(pool, &timeline->intervals, (double)(document->interval_ends_ns.count - 1));
    bool has_percentiles = part->times && part->times->has_percentiles;
    for (enum percentile which = 0; which < PERCENTILES; which++)
        hwt_add_sample(pool, &timeline->percentiles_ns[which],
                       has_percentiles ? (double)part->times->percentiles_ns[which] : NAN);
    add_figures(pool, total, part);
}

void hwt_add_interval(struct merger *merger, const struct document *interval)
{
    hwt_add_sample(&merger->document->pool, &merger->document->interval_ends_ns, (double)interval->time_ns);
    merger->after_part = extend_timeline;
    hwt_merge_document(merger, interval, nullptr);
}

static void subtract_from_self(struct figure *figure, const struct figure *nested)
{
    if (hwt_is_measured(nested))
        figure->self = figure->self > nested->value ? figure->self - nested->value : 0;
}

/* An interval that ends in the middle of a call has no `self` for it, but the whole run has. */
static void derive_self(const struct path_node *node)
{
    struct result *total = node->item;
    for (size_t i = 0; i <= total->figure_count; i++) {
        struct figure *figure = hwt_figure_at(total, i);
        if (figure->has_self || !hwt_has_value(figure))
            continue;

        figure->has_self = true;
        figure->self = figure->value;
        for (const struct path_node *child = node->first_child; child; child = child->next) {
            const struct result *nested = child->item;
            if (nested)
                subtract_from_self(figure, hwt_counterpart(nested, total, i));
        }
    }
}

int hwt_finish_intervals(struct merger *merger)
{
    for (const struct path_node *node = merger->paths.first; node; node = hwt_next_path(node)) {
        struct result *total = node->item;
        if (total && total->kind == RESULT_COMMAND)
            total->calls = 1;
        if (total && total->kind == RESULT_REGION && !merger->document->is_flat)
            derive_self(node);
    }
    return hwt_merge_finish(merger);
}
