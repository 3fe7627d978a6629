/* The names of the kinds of event, and the perf_event_attr that an event stands for. */
#include "event/event.h"

#include "event/modifiers.h"

const char *const hwt_kind_names[] = {"hardware", "cache", "software", "tracepoint", "breakpoint",
                                      "raw",      "pmu",   "vendor",   "tool"};

void hwt_event_attr(const struct event *event, const struct encoding *part, struct perf_event_attr *attr)
{
    *attr = (struct perf_event_attr){.type = part->type,
                                     .config = part->config[0],
                                     .config1 = part->config[1],
                                     .config2 = part->config[2],
                                     .bp_type = part->breakpoint_type};
    hwt_apply_modifiers(event->modifiers, attr);
}
