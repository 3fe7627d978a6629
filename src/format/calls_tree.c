/* A region's single calls, and a result's course over time, as parts of the document's tree. */
#include "format/result_view.h"
#include "format/tree.h"

static void put_histogram(struct tree *tree, json_object *object, const struct call_times *times)
{
    json_object *from = hwt_put_array(tree, object, "from_ns");
    json_object *calls = hwt_put_array(tree, object, "calls");
    for (size_t i = 0; i < times->bucket_count; i++) {
        hwt_put_number(tree, from, nullptr, hwt_bucket_least_ns(times->buckets[i].index));
        hwt_put_number(tree, calls, nullptr, times->buckets[i].calls);
    }
}

static void put_slow_call(struct tree *tree, json_object *object, const struct slow_call *call)
{
    hwt_put_number(tree, object, "at_ns", call->at_ns);
    hwt_put_number(tree, object, "duration_ns", call->duration_ns);
    hwt_put_text(tree, object, "worker", call->worker);
    hwt_put_number(tree, object, "call", call->number);

    json_object *events = hwt_put_array(tree, object, "events");
    for (size_t i = 0; i < call->event_count; i++) {
        const struct call_event *event = &call->events[i];
        json_object *item = hwt_put_object(tree, events, nullptr);
        hwt_put_text(tree, item, "name", event->name);
        hwt_put_value(tree, item, "value", &(struct figure){.status = event->status, .value = event->value});
        hwt_put_text(tree, item, "status", hwt_status_names[event->status]);
    }
}

void hwt_put_call_times(struct tree *tree, json_object *object, const struct call_times *times)
{
    if (times->has_percentiles) {
        json_object *per_call = hwt_put_object(tree, object, "per_call");
        for (enum percentile which = 0; which < PERCENTILES; which++)
            hwt_put_number(tree, per_call, hwt_percentile_keys[which], times->percentiles_ns[which]);
    }
    if (!times->is_summary)
        put_histogram(tree, hwt_put_object(tree, object, "histogram"), times);
    if (times->is_summary && times->slow_count == 0)
        return;

    json_object *slowest = hwt_put_array(tree, object, "slowest");
    for (size_t i = 0; i < times->slow_count; i++)
        put_slow_call(tree, hwt_put_object(tree, slowest, nullptr), &times->slowest[i]);
}

void hwt_put_timeline(struct tree *tree, json_object *object, const struct timeline *timeline)
{
    json_object *over_time = hwt_put_object(tree, object, "over_time");
    hwt_put_samples(tree, over_time, "intervals", timeline->intervals);
    for (enum percentile which = 0; which < PERCENTILES; which++)
        hwt_put_samples(tree, over_time, hwt_percentile_keys[which], timeline->percentiles_ns[which]);

    json_object *figures = hwt_put_array(tree, over_time, "figures");
    for (size_t i = 0; i < timeline->figure_count; i++)
        hwt_put_samples(tree, figures, nullptr, timeline->figures[i]);
}
