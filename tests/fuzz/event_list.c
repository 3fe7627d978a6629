/* The event parser on any bytes. libFuzzer and the seeded property test both call this. */
#include "fuzz.h"

#include "event/event.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct event_list list = {};
    hwtally_error error = {};
    int result = hwt_parse_events(&list, hwt_pool_slice(&list.pool, (const char *)bytes, size), &error);
    if (result < 0 ? error.code != -result || !error.message[0] : list.count - 1 >= EVENT_LIST_MAX_EVENTS)
        abort();
    for (size_t i = 0; result == 0 && i < list.count; i++) {
        const struct event *event = &list.events[i];
        if (!*event->name || !event->unit || !event->description || (!event->part_count && !event->obstacle))
            abort();
    }
    hwt_pool_free(&list.pool);
    return 0;
}
