/* hwtally: what did this code cost? Linux performance counters for C and C++.
 *
 * Calls return 0 or a negative errno unless they say otherwise. The library never exits, aborts, changes the
 * locale or a limit, or installs a signal handler, and it prints only when asked to.
 * SPDX-License-Identifier: MIT */
#ifndef HWTALLY_H
#define HWTALLY_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define HWTALLY_VERSION "0.1.0"

/* Without a PLT stub a call is quicker, and the dynamic linker's work never lands in a measured interval. */
#if defined(__ELF__) && defined(__GNUC__) && !defined(__clang__)
#define HWTALLY_API __attribute__((visibility("default"), noplt))
#elif defined(__ELF__)
#define HWTALLY_API __attribute__((visibility("default")))
#else
#define HWTALLY_API
#endif

/* Clang has no such attribute. So the calls that bound an interval get a body that is only for inlining, and
 * that calls the library's function through `bound_`, whose value is known once the program is loaded.
 * The library's own files that define these calls leave the bodies out. */
#if defined(__ELF__) && defined(__clang__) && !defined(HWTALLY_DEFINES_CALLS_)
#define HWTALLY_WITHOUT_PLT_(type, name, parameters, statement)                                              \
    extern __inline__ __attribute__((gnu_inline, always_inline)) type name parameters                        \
    {                                                                                                        \
        __typeof__(name) *bound_ = name;                                                                     \
        __asm__("" : "+r"(bound_));                                                                          \
        statement;                                                                                           \
    }
#else
#define HWTALLY_WITHOUT_PLT_(type, name, parameters, statement)
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Values ---- */

/* How a value was obtained, weakest first. */
enum {
    HWTALLY_UNAVAILABLE, /* cannot be counted here; hwtally_describe says why */
    HWTALLY_NOT_COUNTED, /* opened, but never got a counter */
    HWTALLY_PARTIAL,     /* a lower bound; hwtally_describe says what is missing */
    HWTALLY_SIMULATED,   /* under `hwtally stat --sim` */
    HWTALLY_ESTIMATED,   /* multiplexed and scaled */
    HWTALLY_COUNTED      /* counted throughout */
};

#define HWTALLY_NO_COUNT UINT64_MAX

typedef struct {
    uint64_t count;                       /* scaled if multiplexed; HWTALLY_NO_COUNT if there is none */
    uint64_t raw, enabled_ns, running_ns; /* what the kernel gave */
    double value;                         /* count in the event's unit; NaN if there is none */
    float coverage;                       /* running / enabled */
    uint32_t status;
} hwtally_value;

typedef struct {
    int code;          /* an errno, positive */
    char message[508]; /* the cause and the remedy */
} hwtally_error;

/* ---- Counter sets ---- */

typedef struct hwtally_counters hwtally_counters;

typedef enum {
    HWTALLY_THREAD, /* one thread; the caller's own is read without a system call */
    HWTALLY_PROCESS /* every thread present and future, and children started later */
} hwtally_scope;

enum {
    HWTALLY_DESCENDANTS = 1,    /* thread scope: also the threads and children that it starts */
    HWTALLY_NO_DESCENDANTS = 2, /* process scope: its threads, but no child processes */
    HWTALLY_START_AT_EXEC = 4,  /* the set opens started, and counts from the target's next exec */
    HWTALLY_REQUIRE_ALL = 8     /* fail the open with ENOTSUP if an event is unavailable */
};

/* Set `size` to sizeof(hwtally_options). In every other field zero means the default. */
typedef struct {
    size_t size;
    const char *cpus;   /* count all that runs on these CPUs: "0-3,8" or "all" */
    const char *cgroup; /* count a cgroup: its name under the cgroup mount, or its directory */
    int32_t scope;      /* a hwtally_scope */
    int32_t pid;        /* a thread id in thread scope, a process id in process scope; 0 is the caller */
    uint32_t flags;     /* HWTALLY_DESCENDANTS and the like */
    uint32_t max_descriptors; /* the most that the library may hold in all; 0 is half of the limit */
} hwtally_options;

/* Set `size` to sizeof(hwtally_description). The strings live as long as the set. */
typedef struct {
    size_t size;
    const char *name;        /* as it was asked for */
    const char *kind;        /* hardware, cache, software, tracepoint, breakpoint, raw, pmu, vendor, tool */
    const char *description; /* may be empty */
    const char *unit;        /* "count", "ns", or what sysfs says */
    const char *mode;        /* all, user or kernel */
    const char *source;      /* perf or rusage */
    const char *reason;      /* why the value is unavailable, not counted or partial; otherwise NULL */
} hwtally_description;

/* `events` is a list in perf's syntax; NULL means "@default". Returns a paused set that the caller closes, or
 * NULL with `error` (which may be NULL) filled in. A misspelt event fails the open. A real one that cannot be
 * counted here does not: its value is unavailable. */
HWTALLY_API hwtally_counters *hwtally_open(const char *events, hwtally_scope scope, hwtally_error *error);
HWTALLY_API hwtally_counters *hwtally_open_with(const char *events, const hwtally_options *options,
                                                hwtally_error *error);

/* One thread at a time starts, pauses, stops, resets or closes a set. A call out of order changes no total.
 * In a forked child an inherited set can only be closed; every other call gives -ESTALE. */
HWTALLY_API int hwtally_start(hwtally_counters *counters); /* or resume; -EALREADY if it is running */
HWTALLY_API int hwtally_pause(hwtally_counters *counters); /* -EINVAL unless it is running */
HWTALLY_API int hwtally_stop(hwtally_counters *counters);  /* pauses if need be, and frees the hardware */
HWTALLY_API int hwtally_reset(hwtally_counters *counters); /* zeroes the totals; a running set runs on */
HWTALLY_API int hwtally_close(hwtally_counters *counters);

/* The totals so far, in the order asked. Any thread or signal handler may call it. -ERANGE if `capacity` is
 * less than hwtally_size. */
HWTALLY_API int hwtally_read(hwtally_counters *counters, hwtally_value *values, size_t capacity);

HWTALLY_WITHOUT_PLT_(int, hwtally_start, (hwtally_counters * counters), return bound_(counters))
HWTALLY_WITHOUT_PLT_(int, hwtally_pause, (hwtally_counters * counters), return bound_(counters))
HWTALLY_WITHOUT_PLT_(int, hwtally_stop, (hwtally_counters * counters), return bound_(counters))
HWTALLY_WITHOUT_PLT_(int, hwtally_read, (hwtally_counters * counters, hwtally_value *values, size_t capacity),
                     return bound_(counters, values, capacity))

/* What happened between two readings of a set, scaled by the times between them. `difference` may be either
 * of the readings. -EINVAL if `after` is the older one. */
HWTALLY_API int hwtally_subtract(const hwtally_counters *counters, const hwtally_value *after,
                                 const hwtally_value *before, hwtally_value *difference, size_t capacity);

/* The number of events once presets and globs are expanded, or a negative errno. */
HWTALLY_API int hwtally_size(const hwtally_counters *counters);
/* The index of the first event of that name or of another spelling of it, or -ENOENT. */
HWTALLY_API int hwtally_find(const hwtally_counters *counters, const char *name);
HWTALLY_API int hwtally_describe(hwtally_counters *counters, size_t index, hwtally_description *description);

/* Prints the totals as a table; a NULL `stream` is stderr. */
HWTALLY_API int hwtally_print(hwtally_counters *counters, FILE *stream);
/* The same as "table", "json", "yaml", "csv", "markdown" or "html". Not in the core-only build. */
HWTALLY_API int hwtally_print_as(hwtally_counters *counters, FILE *stream, const char *format);

/* ---- Events ---- */

/* Gives a name to a perf_event_attr type and config, for use in every later event list of this process.
 * -EEXIST if the name has another meaning; -EINVAL unless it is made of letters, digits and "-_.". */
HWTALLY_API int hwtally_define(const char *name, uint32_t type, uint64_t config);

/* Adds a metric to this process's later reports, as HWTALLY_METRICS does: "misses", "cache-misses / calls".
 * With a NULL formula it picks a built-in one, such as "ipc" or "topdown". Sessions, regions and benchmarks
 * open the events that it needs if it is defined before they start. -EINVAL for a bad name or formula,
 * -EEXIST if the name has another meaning, -ENOENT if no built-in metric has it, and -E2BIG past a limit.
 * `error` gets the place and the cause. */
HWTALLY_API int hwtally_define_metric(const char *name, const char *formula);
HWTALLY_API int hwtally_define_metric_with(const char *name, const char *formula, hwtally_error *error);

/* Calls `callback` for each event whose name or kind matches `pattern`: a glob, part of a name, or NULL for
 * all. `reason` is NULL for an event that this user can count. If the callback returns anything but 0, the
 * walk ends and that is returned. */
HWTALLY_API int hwtally_list(const char *pattern,
                             int (*callback)(const hwtally_description *event, void *context), void *context);

HWTALLY_API const char *hwtally_status_name(uint32_t status); /* "counted", "not-counted", ... */
HWTALLY_API const char *hwtally_version(void);

/* ---- Sessions and regions (not in the core-only build) ---- */

/* Set `size` to sizeof(hwtally_session_options). A NULL field leaves the choice to the environment. */
typedef struct {
    size_t size;
    const char *events; /* as HWTALLY_EVENTS */
    const char *output; /* as HWTALLY_OUTPUT: a path with %p, %h and %r, or "-" for stderr */
    const char *format; /* table, json, yaml, csv, markdown or html; by default the path's ending says */
} hwtally_session_options;

/* One region's calls that have ended so far, over all workers. Later releases may add fields, and `size` says
 * how many bytes there are. It lasts until the visitor returns, as does all that it points to. */
typedef struct {
    size_t size;
    const char *name;
    size_t depth; /* how many regions are around it */
    uint64_t calls;
    uint64_t wall_ns;
    uint64_t min_ns, median_ns, p90_ns, p99_ns, max_ns; /* of one call; all 0 if they are not known */
    double items, bytes;
    size_t event_count;
    const hwtally_description *descriptions; /* one of each for each event */
    const hwtally_value *values;
} hwtally_region_totals;

#define HWTALLY_JOIN_(a, b) a##b
#define HWTALLY_JOIN(a, b) HWTALLY_JOIN_(a, b)

#ifndef HWTALLY_DISABLE

/* Call it before the session starts (-EBUSY while one is open). An output wakes the regions, as
 * HWTALLY_OUTPUT does. */
HWTALLY_API int hwtally_session_configure(const hwtally_session_options *options, hwtally_error *error);
HWTALLY_API int hwtally_session_start(void); /* counts the whole process; starts again to resume */
HWTALLY_API int hwtally_session_pause(void); /* pauses the total, not the regions */
HWTALLY_API int hwtally_session_end(void);   /* writes the report; exit does it otherwise */

/* Regions nest and count the calling thread. The name is copied. An end closes the thread's innermost call of
 * that name, with any that were left open inside it, or gives -EINVAL if there is none. While regions are
 * dormant both do nothing and return 0. Neither calls malloc, and both may be used in a signal handler, where
 * they give -EBUSY if it interrupted the library. */
HWTALLY_API int hwtally_region_begin(const char *name);
HWTALLY_API int hwtally_region_end(const char *name);

/* These add to the thread's innermost open call, for rates and for events per item. They do nothing if there
 * is none, or if the amount is not between 0 and 2^64. */
HWTALLY_API void hwtally_region_items(double items);
HWTALLY_API void hwtally_region_bytes(double bytes);

/* The totals so far, at any time and from any thread, though not from a signal handler. Neither holds up a
 * marker or changes a report. The first calls `visit` for each region, parents first, and for none while
 * regions are dormant. If `visit` returns anything but 0, the walk ends and that is returned. The second
 * takes the streams and formats of hwtally_print_as. */
HWTALLY_API int hwtally_regions_read(int (*visit)(const hwtally_region_totals *region, void *context),
                                     void *context);
HWTALLY_API int hwtally_regions_print(FILE *stream, const char *format);

/* Adds the totals of a set to the report as one call of a region. Does nothing while regions are dormant. */
HWTALLY_API int hwtally_record(const char *name, hwtally_counters *counters);

#if defined(__GNUC__) && defined(__linux__)
/* The rest of this block serves the macros and is not for direct use. */
extern __attribute__((visibility("default"))) int hwtally_regions_awake_;
HWTALLY_API int hwtally_region_enter_(const char *name);
HWTALLY_API void hwtally_region_leave_(int number);

HWTALLY_WITHOUT_PLT_(int, hwtally_session_pause, (void), return bound_())
HWTALLY_WITHOUT_PLT_(int, hwtally_session_end, (void), return bound_())
HWTALLY_WITHOUT_PLT_(int, hwtally_region_begin, (const char *name), return bound_(name))
HWTALLY_WITHOUT_PLT_(int, hwtally_region_end, (const char *name), return bound_(name))
HWTALLY_WITHOUT_PLT_(int, hwtally_region_enter_, (const char *name), return bound_(name))
HWTALLY_WITHOUT_PLT_(void, hwtally_region_leave_, (int number), bound_(number))
HWTALLY_WITHOUT_PLT_(void, hwtally_region_items, (double items), bound_(items))
HWTALLY_WITHOUT_PLT_(void, hwtally_region_bytes, (double bytes), bound_(bytes))

#ifdef __cplusplus
#define HWTALLY_CAST_(type, value) static_cast<type>(value)
#define HWTALLY_ADDRESS_(pointer) reinterpret_cast<uintptr_t>(pointer)
#else
#define HWTALLY_CAST_(type, value) ((type)(value))
#define HWTALLY_ADDRESS_(pointer) ((uintptr_t)(pointer))
#endif

#define HWTALLY_AWAKE_() __builtin_expect(__atomic_load_n(&hwtally_regions_awake_, __ATOMIC_RELAXED), 0)

static inline int hwtally_begin_if_awake_(const char *name)
{
    return HWTALLY_AWAKE_() ? hwtally_region_begin(name) : 0;
}

static inline int hwtally_end_if_awake_(const char *name)
{
    return HWTALLY_AWAKE_() ? hwtally_region_end(name) : 0;
}

static inline void hwtally_items_if_awake_(double items)
{
    if (HWTALLY_AWAKE_())
        hwtally_region_items(items);
}

static inline void hwtally_bytes_if_awake_(double bytes)
{
    if (HWTALLY_AWAKE_())
        hwtally_region_bytes(bytes);
}

/* A variable holds its call's number mixed with its own address. So if a goto has skipped its initialiser,
 * not even a stray copy of another's number there can end that other call. */
static inline int hwtally_scope_at_(int scope, uintptr_t variable)
{
    return scope ^ HWTALLY_CAST_(int, variable & 0x3ffffffc);
}

static inline int hwtally_enter_if_awake_(const char *name, uintptr_t variable)
{
    const int scope = HWTALLY_AWAKE_() ? hwtally_region_enter_(name) : 0;
    return scope > 0 ? hwtally_scope_at_(scope, variable) : 0;
}

static inline void hwtally_leave_if_entered_(const int *variable)
{
    if (__builtin_expect(*variable > 0, 0))
        hwtally_region_leave_(hwtally_scope_at_(*variable, HWTALLY_ADDRESS_(variable)));
}

#define hwtally_region_begin(name) hwtally_begin_if_awake_(name)
#define hwtally_region_end(name) hwtally_end_if_awake_(name)
#define hwtally_region_items(items) hwtally_items_if_awake_(items)
#define hwtally_region_bytes(bytes) hwtally_bytes_if_awake_(bytes)

/* A region that ends with the enclosing block, however the block is left. Two may share a line, so __LINE__
 * will not do for its variable. Clang's -Wpedantic objects to __COUNTER__. */
#if defined(__clang__)
#define HWTALLY_REGION(name)                                                                                 \
    _Pragma("clang diagnostic push") _Pragma("clang diagnostic ignored \"-Wpedantic\"")                      \
        HWTALLY_REGION_IN_(HWTALLY_JOIN(hwtally_region_, __COUNTER__), name) _Pragma("clang diagnostic pop")
#else
#define HWTALLY_REGION(name) HWTALLY_REGION_IN_(HWTALLY_JOIN(hwtally_region_, __COUNTER__), name)
#endif

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define HWTALLY_REGION_IN_(variable, name)                                                                   \
    __attribute__((cleanup(hwtally_leave_if_entered_), unused)) const int variable =                         \
        hwtally_enter_if_awake_(name, HWTALLY_ADDRESS_(&variable))
/* NOLINTEND(bugprone-macro-parentheses) */
#else
#define HWTALLY_REGION(name) ((void)(name))
#endif

#else /* HWTALLY_DISABLE: nothing is evaluated, and nothing needs the library. */

static inline int hwtally_disabled_(size_t unused)
{
    (void)unused;
    return 0;
}

/* The arguments count as used, and unlike in `!pointer`, an address draws no warning. */
#define HWTALLY_IGNORING_(first, second) hwtally_disabled_(0 ? ((void)(first), (void)(second), 0U) : 0U)

#define hwtally_session_configure(options, error) HWTALLY_IGNORING_(options, error)
#define hwtally_session_start() hwtally_disabled_(0)
#define hwtally_session_pause() hwtally_disabled_(0)
#define hwtally_session_end() hwtally_disabled_(0)
#define hwtally_region_begin(name) hwtally_disabled_(sizeof(*(name)))
#define hwtally_region_end(name) hwtally_disabled_(sizeof(*(name)))
#define hwtally_region_items(items) ((void)sizeof((items) + 0.0))
#define hwtally_region_bytes(bytes) ((void)sizeof((bytes) + 0.0))
#define hwtally_regions_read(visit, context) HWTALLY_IGNORING_(visit, context)
#define hwtally_regions_print(stream, format) HWTALLY_IGNORING_(stream, format)
#define hwtally_record(name, counters) HWTALLY_IGNORING_(name, counters)
#define HWTALLY_REGION(name) ((void)sizeof(*(name)))

#endif

#ifdef __cplusplus
}
#endif

#endif
