#include "event/resolve.h"

#include "event/modifiers.h"

const char *const hwt_kind_names[] = {"hardware", "cache", "software", "tracepoint", "breakpoint",
                                      "raw",      "pmu",   "vendor",   "tool"};

int hwt_add_event(const struct request *request, enum event_kind kind, struct event **added)
{
    struct event_list *list = request->list;
    if (list->count == EVENT_LIST_MAX_EVENTS)
        return FAIL(request->error, E2BIG, "the list has more than %d events", EVENT_LIST_MAX_EVENTS);
    *added = POOL_APPEND(&list->pool, list->events, list->count);
    if (!*added)
        return OUT_OF_MEMORY(request->error);
    **added = (struct event){.name = request->text,
                             .description = "",
                             .unit = COUNT_UNIT,
                             .scale = 1,
                             .kind = kind,
                             .modifiers = request->modifiers};
    return 0;
}

int hwt_add_part(const struct request *request, struct event *event, struct encoding encoding)
{
    struct encoding *part = POOL_APPEND(&request->list->pool, event->parts, event->part_count);
    if (!part)
        return OUT_OF_MEMORY(request->error);
    *part = encoding;
    if (encoding.type == PERF_TYPE_SOFTWARE && encoding.config[0] <= PERF_COUNT_SW_TASK_CLOCK)
        event->unit = TIME_UNIT;
    return 0;
}

int hwt_add_encoded(const struct request *request, enum event_kind kind, struct encoding encoding,
                    const char *description)
{
    struct event *event = NULL;
    int result = hwt_add_event(request, kind, &event);
    if (result < 0)
        return result;
    event->description = description;
    if (kind == KIND_TOOL)
        event->unit = TIME_UNIT;
    return hwt_add_part(request, event, encoding);
}

int hwt_add_obstructed(const struct request *request, enum event_kind kind, enum obstacle obstacle)
{
    struct event *event = NULL;
    int result = hwt_add_event(request, kind, &event);
    if (result == 0)
        event->obstacle = obstacle;
    return result;
}

void hwt_event_attr(const struct event *event, const struct encoding *part, struct perf_event_attr *attr)
{
    *attr = (struct perf_event_attr){.type = part->type,
                                     .config = part->config[0],
                                     .config1 = part->config[1],
                                     .config2 = part->config[2],
                                     .bp_type = part->breakpoint_type};
    hwt_apply_modifiers(event->modifiers, attr);
}
