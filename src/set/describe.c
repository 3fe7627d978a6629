/* What a set holds. */
#include "set/describe.h"

#include "event/builtin.h"

#include <stdlib.h>

int hwtally_size(const hwtally_counters *counters)
{
    int result = hwt_check_handle(counters);
    return result < 0 ? result : (int)counters->size;
}

int hwtally_find(const hwtally_counters *counters, const char *name)
{
    int result = hwt_check_handle(counters);
    if (result < 0 || !name)
        return result < 0 ? result : -EINVAL;
    const struct event *events = counters->plan->events.events;
    for (size_t slot = 0; slot < counters->size; slot++)
        if (strcmp(events[slot].name, name) == 0)
            return (int)slot;
    for (size_t slot = 0; slot < counters->size; slot++)
        if (hwt_same_event_name(events[slot].name, name))
            return (int)slot;
    return -ENOENT;
}

bool hwt_set_has_tracepoints(const hwtally_counters *set)
{
    for (const struct group *group = set->groups; group != END_OF(set->groups, set->group_count); group++)
        for (size_t i = 0; i < group->count; i++)
            if (group->counters[i].member->attr.type == PERF_TYPE_TRACEPOINT)
                return true;
    return false;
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
    hwtally_value *values = calloc(set->size, sizeof *values);
    if (!values)
        return -ENOMEM;
    hwtally_read(set, values, set->size);
    *reason = hwt_value_reason(&set->outcomes[slot].scaling, &values[slot], *reason);
    free(values);
    return 0;
}

int hwtally_describe(hwtally_counters *counters, size_t index, hwtally_description *description)
{
    int result = hwt_check_handle(counters);
    if (result < 0)
        return result;
    if (!description || description->size < offsetof(hwtally_description, kind))
        return -EINVAL;
    if (index >= counters->size)
        return -ERANGE;
    hwtally_description whole =
        hwt_describe(&counters->plan->events.events[index], &counters->outcomes[index]);
    if (!(LOAD(counters->outcomes[index].scaling.flags) & SCALING_UNAVAILABLE))
        result = reason_for_present_value(counters, index, &whole.reason);
    if (description->size < whole.size)
        whole.size = description->size;
    if (result == 0)
        memcpy(description, &whole, whole.size);
    return result;
}

int hwt_set_check(const hwtally_counters *set)
{
    return hwt_check_handle(set);
}

size_t hwt_set_size(const hwtally_counters *set)
{
    return set->size;
}

const struct event *hwt_set_event(const hwtally_counters *set, size_t slot)
{
    return &set->plan->events.events[slot];
}

const struct outcome *hwt_set_outcome(const hwtally_counters *set, size_t slot)
{
    return &set->outcomes[slot];
}

const struct plan *hwt_set_plan(const hwtally_counters *set)
{
    return set->plan;
}

struct pool *hwt_set_pool(hwtally_counters *set)
{
    return &set->pool;
}

int hwt_set_opener_thread(const hwtally_counters *set)
{
    return set->opener_thread;
}

bool hwt_set_is_running(const hwtally_counters *set)
{
    return LOAD(set->state) & STATE_RUNNING;
}

bool hwt_set_uses_perf(const hwtally_counters *set)
{
    return set->group_count > 0;
}
