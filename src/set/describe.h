/* An event as the public API describes it. */
#ifndef HWT_SET_DESCRIBE_H
#define HWT_SET_DESCRIBE_H

#include "plan/outcome.h"

/* The reason is the event's own, whatever its value; hwt_value_reason says whether it applies. */
hwtally_description hwt_describe(const struct event *event, const struct outcome *outcome);

#endif
