/* Besides the report itself, stderr gets what a reader of a job's log would otherwise not see. */
#include "run/deliver.h"

#include "format/comparison_page.h"
#include "format/comparison_view.h"

/* An event or metric with no value on either side has no row, so a user who asked for it is told why. False
 * if there is no such event. */
static bool explain_missing_events(const struct result *before, const struct result *after, bool only_metrics)
{
    bool has_explained = false;
    for (size_t i = 0; i < after->figure_count; i++) {
        const struct figure *figure = &after->figures[i];
        if (only_metrics && !figure->is_metric)
            continue;
        if (hwt_has_value(figure) || hwt_is_measured(hwt_find_figure(before, figure, i)))
            continue;

        hwtally_error error;
        hwt_error_set(&error, ENOTSUP, "%.150s is left out: %s", figure->name,
                      figure->reason ? figure->reason : "it has no value");
        hwt_complain(&error, 0);
        has_explained = true;
    }
    return has_explained;
}

/* All results have the same events, so the first that lacks any speaks for the rest. */
static void explain_missing_events_once(const struct comparison *comparison, bool only_metrics)
{
    for (size_t i = 0; i < comparison->row_count; i++) {
        const struct compared *row = &comparison->rows[i];
        if (row->before && row->after && explain_missing_events(row->before, row->after, only_metrics))
            return;
    }
}

int hwt_deliver_comparison(struct options *options, const struct comparison *comparison)
{
    int failure = hwt_verdict_exit_status(VERDICT_CANNOT_COMPARE);
    if (comparison->pool.failed)
        return hwt_complain(&(hwtally_error){ENOMEM, "out of memory"}, failure);

    if (options->has_event_option || options->metrics)
        explain_missing_events_once(comparison, !options->has_event_option);

    struct view view = hwt_comparison_view(comparison);
    if (hwt_output_deliver(&options->output, &view) < 0)
        return failure;

    view.lay_out = hwt_lay_out_what_changed;
    if (hwt_output_is_replaced(&options->output) && (comparison->row_count || !comparison->failure))
        hwt_write_to_stream(hwt_write_table, &view, stderr);
    return hwt_verdict_exit_status(hwt_verdict_of(comparison));
}

static bool has_figures(const struct comparison *comparison)
{
    for (size_t i = 0; i < comparison->row_count; i++)
        if (comparison->rows[i].change_count)
            return true;
    return false;
}

int hwt_deliver_failure(struct options *options, struct comparison *comparison)
{
    int status = hwt_complain(&options->error, hwt_verdict_exit_status(VERDICT_CANNOT_COMPARE));
    comparison->failure = options->error.message;
    if (!has_figures(comparison))
        comparison->row_count = 0;

    if (comparison->row_count == 0 && !hwt_output_is_replaced(&options->output))
        return status;
    return hwt_deliver_comparison(options, comparison);
}
