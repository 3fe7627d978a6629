/* Copies a counter set's event names, outcomes and values into figures. No other file of this folder depends
 * on counter sets. */
#include "result/from_set.h"

#include "set/set.h"

struct figure hwt_labels_of(const struct event *event, const struct outcome *outcome)
{
    return (struct figure){.name = event->name,
                           .unit = event->unit,
                           .quantity = event->quantity,
                           .reason = outcome->diagnosis.reason,
                           .mode = outcome->mode,
                           .source = outcome->source};
}

struct figure hwt_labels_of_slot(const hwtally_counters *set, size_t slot)
{
    return hwt_labels_of(hwt_set_event(set, slot), hwt_set_outcome(set, slot));
}

struct figure hwt_figure_of(const struct figure *labels, const struct scaling *scaling,
                            const hwtally_value *value)
{
    struct figure figure = *labels;
    figure.status = (uint8_t)value->status;
    figure.reason = hwt_value_reason(scaling, value, labels->reason);
    figure.coverage = value->coverage;
    figure.running_ns = value->running_ns;

    bool read_failed = LOAD(scaling->flags) & (SCALING_LOST | SCALING_INTERRUPTED);
    figure.idle = value->status == HWTALLY_NOT_COUNTED && value->enabled_ns == 0 && !read_failed;

    if (hwt_has_value(&figure))
        figure.value = (long double)value->count * scaling->scale;
    return figure;
}

void hwt_result_add_values(struct pool *pool, struct result *result, const hwtally_counters *set,
                           const hwtally_value *values)
{
    for (size_t slot = 0; slot < hwt_set_size(set); slot++) {
        struct figure labels = hwt_labels_of_slot(set, slot);
        const struct scaling *scaling = &hwt_set_outcome(set, slot)->scaling;
        hwt_result_add_figure(pool, result, hwt_figure_of(&labels, scaling, &values[slot]));
    }
}

int hwt_result_read(struct pool *pool, struct result *result, hwtally_counters *set)
{
    int check = hwt_set_check(set);
    if (check < 0)
        return check;

    hwtally_value *values = POOL_ARRAY(pool, hwtally_value, hwt_set_size(set));
    if (!values)
        return -ENOMEM;

    uint64_t wall_ns = 0;
    hwt_set_read_with_time(set, values, &wall_ns);

    result->calls = 1;
    if (!hwt_set_is_simulated(set))
        result->duration = hwt_duration_of(wall_ns);
    hwt_result_add_values(pool, result, set, values);
    return pool->failed ? -ENOMEM : 0;
}
