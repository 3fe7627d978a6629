/* Dealing one core type's events into groups that will run. */
#ifndef HWT_PLAN_PACK_H
#define HWT_PLAN_PACK_H

#include "plan/contents.h"

/* `core` is nullptr unless the CPU is hybrid. Fails only for want of memory or descriptors. */
int hwt_pack(struct plan *plan, const struct pmu *core, uint8_t core_type, const struct members *members);

#endif
