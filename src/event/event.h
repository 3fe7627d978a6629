/* Event descriptions, and the parser that makes them from text. */
#ifndef HWT_EVENT_EVENT_H
#define HWT_EVENT_EVENT_H

#include "base/error.h"
#include "base/text.h"
#include "event/quantity.h"

#include <linux/perf_event.h>

enum { EVENT_LIST_MAX_BYTES = 256 * 1024, EVENT_NAME_MAX_BYTES = 1024, EVENT_LIST_MAX_EVENTS = 4096 };

enum event_kind {
    KIND_HARDWARE,
    KIND_CACHE,
    KIND_SOFTWARE,
    KIND_TRACEPOINT,
    KIND_BREAKPOINT,
    KIND_RAW,
    KIND_PMU,
    KIND_VENDOR,
    KIND_TOOL, /* measured without perf; its config is a usage_item */
    KIND_COUNT
};

extern const char *const hwt_kind_names[KIND_COUNT];

/* What kept a name that may be real from being encoded on this machine. */
enum obstacle {
    OBSTACLE_NONE,
    OBSTACLE_TRACEFS_UNMOUNTED,
    OBSTACLE_TRACEFS_UNREADABLE,
    OBSTACLE_NO_SUCH_TRACEPOINT,
    OBSTACLE_NO_SUCH_PMU,
    OBSTACLE_OTHER_CPU,
    OBSTACLE_NO_LIBPFM,
    OBSTACLE_LIBPFM_LACKS_CPU,
    OBSTACLE_OFFLINE,
    OBSTACLE_GAUGE /* sysfs marks it as a snapshot: it gives a level, and not a count */
};

struct pmu {
    const char *name;
    uint32_t type;
    bool core;          /* it is a CPU's own PMU, whose counters the kernel multiplexes */
    bool whole_machine; /* it has a cpumask, as uncore PMUs do, and cannot count for one task */
    bool is_offline;    /* its list of CPUs is empty */
    const char *cpus;   /* where a core PMU exists or a whole-machine one is opened; nullptr for everywhere */
};

/* What perf_event_attr needs to select an event on one PMU. */
struct encoding {
    uint32_t type;
    uint32_t breakpoint_type;
    uint64_t config[3];
    const struct pmu *pmu; /* nullptr unless one was named */
};

struct event {
    const char *name;
    const char *description;
    const char *unit;
    struct quantity quantity;
    double scale;
    enum event_kind kind;
    enum obstacle obstacle;
    bool names_its_pmu; /* it was written as PMU/TERMS/ */
    unsigned modifiers;
    unsigned group;         /* events in one pair of braces share a nonzero number */
    struct encoding *parts; /* one for each PMU that the name covers; their counts add up */
    size_t part_count;
};

/* A zeroed list is empty. It also keeps what was learnt about the machine while parsing. */
struct event_list {
    struct pool pool;
    struct event *events;
    size_t count;

    struct pmu *pmus;
    size_t pmu_count;
    bool pmus_known;
    const char *cpu; /* its name, or nullptr until that is needed */
    const char *tracefs;
    enum obstacle tracefs_obstacle;
    bool tracefs_known;
};

/* Fills a zeroed list from `text`; nullptr means "@default". The caller frees the pool, also on failure. */
int hwt_parse_events(struct event_list *list, const char *text, hwtally_error *error);

/* A value that changes whenever hwtally_define adds a name. */
const void *hwt_definitions_version(void);

/* The type, configs and modifier bits of one part of an event. */
void hwt_event_attr(const struct event *event, const struct encoding *part, struct perf_event_attr *attr);

/* Called for each name that a source of events knows. */
struct event_callback {
    void (*function)(void *context, const char *name, enum event_kind kind, const char *description);
    void *context;
};

/* Every event that has a name on this machine. */
void hwt_for_each_event(struct event_list *list, const struct event_callback *callback);

#endif
