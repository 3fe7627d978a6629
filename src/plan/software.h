/* Planning the events that the kernel counts in software: software events, tracepoints and tool events. */
#ifndef HWT_PLAN_SOFTWARE_H
#define HWT_PLAN_SOFTWARE_H

#include "plan/contents.h"

/* For a software event or a tracepoint. If perf may not count it, another source stands in where one can. */
void hwt_plan_software(struct plan *plan, struct member *member);
/* For duration_time, user_time and system_time. */
void hwt_plan_tool_event(struct plan *plan, uint32_t slot);

#endif
