/* A wait gives the peak of the process that it reaps and of all that this had waited for. The command's
 * orphans are reaped here too, and count unless they may be an earlier command's. */
#include "peak.h"

#include "sys/launch.h"
#include "sys/usage.h"

static bool mentions_peak(const char *text)
{
    return text && strcasestr(text, PEAK_NAME);
}

static bool is_asked_for(const struct options *options)
{
    const struct metric_list *metrics = &options->rules.metrics;
    for (size_t i = 0; i < metrics->count; i++)
        if (mentions_peak(metrics->items[i].formula.text))
            return true;
    return mentions_peak(options->events);
}

void hwt_peak_open(struct peak_meter *peak, const struct options *options, bool by_default)
{
    peak->is_default_event = by_default && !options->events;
    if (peak->is_default_event || is_asked_for(options))
        hwt_sys_starter_open(&peak->starter);
}

const char *hwt_peak_add_by_default(const struct peak_meter *peak, struct pool *pool, const char *events)
{
    if (!peak->is_default_event || mentions_peak(events))
        return events;
    return hwt_pool_text(pool, "%s," PEAK_NAME, events ? events : "@default");
}

void hwt_peak_start(struct peak_meter *peak)
{
    if (!peak->starter.pid)
        return;

    peak->had_leftovers = hwt_sys_has_unreaped_children();
    peak->has_ended = false;
    hwt_sys_take_peaks();
}

void hwt_peak_end(struct peak_meter *peak)
{
    if (!peak->starter.pid)
        return;

    struct peaks peaks = hwt_sys_take_peaks();
    peak->has_ended = true;
    peak->bytes = peaks.of_child;
    if (!peak->had_leftovers && peaks.of_orphans > peak->bytes)
        peak->bytes = peaks.of_orphans;

    bool left_some_out = peak->had_leftovers && peaks.of_orphans > peak->bytes;
    peak->is_partial = left_some_out || (!peak->had_leftovers && hwt_sys_has_unreaped_children());
}

static void fill_in_figure(const struct peak_meter *peak, struct figure *figure)
{
    figure->value = peak->bytes;
    figure->coverage = 1;
    figure->status = HWTALLY_COUNTED;
    figure->reason = nullptr;
    figure->idle = !peak->has_ended;

    if (!peak->has_ended) {
        figure->status = HWTALLY_NOT_COUNTED;
        figure->reason = "it is known when the command ends";
    } else if (peak->bytes == 0) {
        figure->status = HWTALLY_NOT_COUNTED;
        figure->reason = "this kernel or sandbox does not record it";
    } else if (peak->is_partial) {
        hwt_make_partial(figure, "a process that the command left running may be larger");
    }
}

void hwt_peak_fill_in(const struct peak_meter *peak, struct result *result)
{
    for (size_t i = 0; i < result->figure_count && peak->starter.pid; i++)
        if (hwt_is_peak(&result->figures[i]) && result->figures[i].source == SOURCE_RUSAGE)
            fill_in_figure(peak, &result->figures[i]);
}

void hwt_peak_close(struct peak_meter *peak)
{
    hwt_sys_starter_close(&peak->starter);
}
