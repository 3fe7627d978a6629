/* The public calls that say what a set holds: hwtally_size, hwtally_find and hwtally_describe. */
#include "set/describe.h"

#include "event/builtin.h"
#include "read/value.h"
#include "set/set.h"

#include <stdlib.h>

int hwtally_size(const hwtally_counters *counters)
{
    int result = hwt_set_check(counters);
    if (result < 0)
        return result;
    return (int)hwt_set_size(counters);
}

int hwtally_find(const hwtally_counters *counters, const char *name)
{
    int result = hwt_set_check(counters);
    if (result < 0)
        return result;
    if (!name)
        return -EINVAL;

    /* The name as it was typed comes before any other spelling. */
    size_t size = hwt_set_size(counters);
    for (size_t slot = 0; slot < size; slot++)
        if (strcmp(hwt_set_event(counters, slot)->name, name) == 0)
            return (int)slot;
    for (size_t slot = 0; slot < size; slot++)
        if (hwt_same_event_name(hwt_set_event(counters, slot)->name, name))
            return (int)slot;
    return -ENOENT;
}

hwtally_description hwt_describe(const struct event *event, const struct outcome *outcome)
{
    return (hwtally_description){.size = sizeof(hwtally_description),
                                 .name = event->name,
                                 .kind = hwt_kind_names[event->kind],
                                 .description = event->description,
                                 .unit = event->unit,
                                 .mode = hwt_mode_names[outcome->mode],
                                 .source = hwt_source_names[outcome->source],
                                 .reason = outcome->diagnosis.reason};
}

static int reason_for_present_value(hwtally_counters *set, size_t slot, const char **reason)
{
    size_t size = hwt_set_size(set);
    hwtally_value *values = calloc(size, sizeof *values);
    if (!values)
        return -ENOMEM;

    hwtally_read(set, values, size);
    *reason = hwt_value_reason(&hwt_set_outcome(set, slot)->scaling, &values[slot], *reason);
    free(values);
    return 0;
}

int hwtally_describe(hwtally_counters *counters, size_t index, hwtally_description *description)
{
    int result = hwt_set_check(counters);
    if (result < 0)
        return result;
    if (!description || description->size < offsetof(hwtally_description, kind))
        return -EINVAL;
    if (index >= hwt_set_size(counters))
        return -ERANGE;

    const struct outcome *outcome = hwt_set_outcome(counters, index);
    hwtally_description whole = hwt_describe(hwt_set_event(counters, index), outcome);
    if (hwt_is_available(outcome))
        result = reason_for_present_value(counters, index, &whole.reason);
    if (result < 0)
        return result;

    /* The caller's struct may be an older, shorter one. */
    if (description->size < whole.size)
        whole.size = description->size;
    memcpy(description, &whole, whole.size);
    return 0;
}
