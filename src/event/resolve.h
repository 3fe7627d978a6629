/* Turning one item of a list, such as "cycles:u" or "@cache", into events. Private to this folder. */
#ifndef HWT_EVENT_RESOLVE_H
#define HWT_EVENT_RESOLVE_H

#include "event/event.h"

/* Adds one event to the list, or several for a preset or a glob. Gives 0 or a negative errno. */
int hwt_resolve(struct event_list *list, const char *text, hwtally_error *error);

#endif
