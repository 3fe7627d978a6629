/* How the parser asks each source of names about one event. Private to this folder. */
#ifndef HWT_EVENT_RESOLVE_H
#define HWT_EVENT_RESOLVE_H

#include "event/event.h"
#include "event/vendor.h"

struct request {
    struct event_list *list;
    hwtally_error *error;
    const char *text;   /* as it was written: "cycles:u" */
    const char *name;   /* without its modifiers: "cycles" */
    const char *suffix; /* ":u", or "" */
    unsigned modifiers;
};

/* A resolver adds one or more events and returns 0, fails with a negative errno, or returns this. */
enum { NOT_MINE = 1 };

int hwt_resolve(struct event_list *list, const char *text, hwtally_error *error);
int hwt_resolve_builtin(const struct request *request);
int hwt_resolve_defined(const struct request *request);
int hwt_resolve_raw(const struct request *request);
int hwt_resolve_breakpoint(const struct request *request);
int hwt_resolve_pmu_terms(const struct request *request);
int hwt_resolve_pmu_alias(const struct request *request);
int hwt_resolve_tracepoint(const struct request *request);
int hwt_resolve_vendor(const struct request *request);

void hwt_walk_builtin(const struct event_callback *callback);
void hwt_walk_defined(const struct event_callback *callback);
void hwt_walk_pmu_aliases(struct event_list *list, const struct event_callback *callback);
void hwt_walk_tracepoints(struct event_list *list, const struct event_callback *callback);
void hwt_walk_vendor(const struct event_callback *callback);

/* True if the name has the form of a tracepoint, and tracefs is not there to say whether it is one. */
bool hwt_tracepoint_uncheckable(const struct request *request);

/* `*added` is good until the next event is added. */
int hwt_add_event(const struct request *request, enum event_kind kind, struct event **added);
int hwt_add_part(const struct request *request, struct event *event, struct encoding encoding);
int hwt_add_encoded(const struct request *request, enum event_kind kind, struct encoding encoding,
                    const char *description);
int hwt_add_obstructed(const struct request *request, enum event_kind kind, enum obstacle obstacle);

#endif
