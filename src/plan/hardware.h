/* Planning the events of the cores' own PMUs. */
#ifndef HWT_PLAN_HARDWARE_H
#define HWT_PLAN_HARDWARE_H

#include "plan/contents.h"

bool hwt_is_core_event(struct plan *plan, const struct event *event);
/* Plans all of those events. Fails only for want of memory or descriptors. */
int hwt_plan_hardware(struct plan *plan);

#endif
