/* The helpers with which a source of names adds what it has found to the list of events. */
#include "event/name_source.h"

#include "sys/usage.h"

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

    bool is_clock = encoding.type == PERF_TYPE_SOFTWARE && (encoding.config[0] == PERF_COUNT_SW_CPU_CLOCK ||
                                                            encoding.config[0] == PERF_COUNT_SW_TASK_CLOCK);
    if (is_clock)
        event->unit = TIME_UNIT;
    return 0;
}

int hwt_add_encoded(const struct request *request, enum event_kind kind, struct encoding encoding,
                    const char *description)
{
    struct event *event = nullptr;
    int result = hwt_add_event(request, kind, &event);
    if (result < 0)
        return result;

    event->description = description;
    if (kind == KIND_TOOL)
        event->unit = encoding.config[0] == USAGE_PEAK_BYTES ? BYTES_UNIT : TIME_UNIT;
    return hwt_add_part(request, event, encoding);
}

int hwt_add_unavailable(const struct request *request, enum event_kind kind, enum obstacle obstacle)
{
    struct event *event = nullptr;
    int result = hwt_add_event(request, kind, &event);
    if (result == 0)
        event->obstacle = obstacle;
    return result;
}
