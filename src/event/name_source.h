/* The interface of the sources of event names: built-in names, hwtally_define, numbers, sysfs, tracefs and
 * libpfm4. Each has a file of its own, and resolve.c asks them in turn. Private to this folder. */
#ifndef HWT_EVENT_NAME_SOURCE_H
#define HWT_EVENT_NAME_SOURCE_H

#include "event/event.h"

/* An unknown name that is this near to a known one is taken for a misspelling of it. */
enum { MOST_EDITS_IN_A_TYPO = 2 };

/* One name that is to be resolved. */
struct request {
    struct event_list *list;
    hwtally_error *error;
    const char *text;   /* as it was written: "cycles:u" */
    const char *name;   /* without its modifiers: "cycles" */
    const char *suffix; /* ":u", or "" */
    unsigned modifiers;
};

/* A resolver adds one or more events and returns 0, fails with a negative errno, or returns this if the name
 * is none of its own. */
enum { NOT_MINE = 1 };

int hwt_resolve_builtin(const struct request *request);
int hwt_resolve_defined(const struct request *request);
int hwt_resolve_raw(const struct request *request);
int hwt_resolve_breakpoint(const struct request *request);
int hwt_resolve_pmu_terms(const struct request *request);
int hwt_resolve_pmu_alias(const struct request *request);
int hwt_resolve_tracepoint(const struct request *request);
int hwt_resolve_vendor(const struct request *request);

/* Each calls back with every name that its source knows. */
void hwt_walk_builtin(struct event_list *list, const struct event_callback *callback);
void hwt_walk_defined(const struct event_callback *callback);
void hwt_walk_pmu_aliases(struct event_list *list, const struct event_callback *callback);
void hwt_walk_tracepoints(struct event_list *list, const struct event_callback *callback);
void hwt_walk_vendor(const struct event_callback *callback);

/* True if the name has the form of a tracepoint, and tracefs is not there to say whether it is one. */
bool hwt_tracepoint_uncheckable(const struct request *request);

/* Adds an event with no encoding yet. `*added` is good until the next event is added. */
int hwt_add_event(const struct request *request, enum event_kind kind, struct event **added);
/* Gives such an event its encoding for one PMU. */
int hwt_add_part(const struct request *request, struct event *event, struct encoding encoding);
/* Both of those steps, for an event with a single encoding. */
int hwt_add_encoded(const struct request *request, enum event_kind kind, struct encoding encoding,
                    const char *description);
/* Adds an event that may be real but cannot be encoded on this machine, so that it is reported as unavailable
 * rather than as misspelt. */
int hwt_add_unavailable(const struct request *request, enum event_kind kind, enum obstacle obstacle);

#endif
