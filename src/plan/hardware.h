/* Planning the events of the cores' own PMUs. */
#ifndef HWT_PLAN_HARDWARE_H
#define HWT_PLAN_HARDWARE_H

#include "plan/contents.h"

/* Plans all of those events. Fails only for want of memory or descriptors. */
int hwt_plan_hardware(struct plan *plan);

#endif
