/* The result document: what everything that measures produces, and everything that renders or compares
 * consumes. docs/format.md describes it field by field. Strings are borrowed unless a function says that it
 * copies. */
#ifndef HWT_RESULT_DOCUMENT_H
#define HWT_RESULT_DOCUMENT_H

#include "base/names.h"
#include "base/sim_protocol.h"
#include "event/metric.h"
#include "result/call_times.h"
#include "result/profile.h"
#include "sys/machine.h"

#define FORMAT_NAME "hwtally"
enum { FORMAT_VERSION = 1 };

struct samples {
    double *items;
    size_t count;
};

/* How a figure is divided among workers: the threads, processes or CPUs that it was summed over. */
struct spread {
    uint64_t workers;
    long double sum;
    long double min;
    long double max;
    const char *min_worker;
    const char *max_worker;
};

/* One event's value, a result's duration, or a metric. A long double holds every 64-bit count exactly. A
 * document can have millions of these, so the small fields are together. */
struct figure {
    const char *name;
    const char *unit;
    const char *reason; /* why the value is missing or partial; may be nullptr */
    struct quantity quantity;
    uint8_t status; /* HWTALLY_COUNTED or the like; a lower status is less trustworthy */
    enum mode mode;
    enum source source;
    bool idle; /* not counted only because the target never ran, so it takes nothing from a sum */
    bool has_self;
    bool has_interval;
    bool is_metric;
    bool has_unpaired_inputs; /* a metric's events were not all counted in the same runs */
    float shortest_time_ns;   /* the least time among a metric's inputs, which it varies with; 0 if none */
    float coverage;           /* the fraction of the time for which the event had a counter */
    long double value;
    long double self; /* a region's value without the regions nested in it, if `has_self` */
    uint64_t running_ns;
    double low; /* the ends of the value's 95% interval, if `has_interval` */
    double high;
    struct samples samples;
    struct spread *spread;       /* see hwt_spread_of */
    const struct metric *metric; /* a metric's definition, if it was asked for */
    uint32_t parts;              /* while accumulating: how many parts have had a value or been idle */
    uint32_t last_part;          /* while accumulating: the number of the last part that was added to it */
};

enum result_kind { RESULT_COMMAND, RESULT_SESSION, RESULT_REGION, RESULT_BENCHMARK, RESULT_KINDS };
extern const char *const hwt_result_kind_names[RESULT_KINDS];

/* The first, for VARIATION_NOT_SEEN, is never written. */
extern const char *const hwt_variation_names[VARIATIONS];

struct worker {
    const char *name;
    int pid; /* 0 if it does not apply, as for tid */
    int tid;
};

/* A result's part of each interval that it was in. All of the lists are in step, with NaN for no value. */
struct timeline {
    struct samples intervals; /* indexes into the document's */
    struct samples percentiles_ns[PERCENTILES];
    struct samples *figures; /* as hwt_figure_at numbers them */
    size_t figure_count;
};

/* What was measured of one command, session, region or benchmark. */
struct result {
    struct figure duration;
    const char **path; /* ends with the result's own name */
    size_t depth;
    size_t machine; /* an index into the document's machines */
    uint64_t calls;
    struct figure *figures;
    size_t figure_count;
    enum result_kind kind;
    int exit_status;
    bool has_exit_status;
    uint8_t variation;       /* an enum variation; for a simulated command or benchmark, as is the profile */
    struct profile *profile; /* may be nullptr */
    double *first_half; /* a simulated benchmark's events over the first half of its iterations, or nullptr */
    double items;       /* on the same footing as the figures; 0 if not given, as for bytes */
    double bytes;
    struct call_times *times;  /* a region's, or nullptr if they are not known for all of its calls */
    bool has_lost_times;       /* some of the parts that were added up had them */
    struct timeline *timeline; /* if it was added up from intervals; otherwise nullptr */
    const char *warning;
    const char *skipped;  /* why a benchmark chose not to run; it then has no values */
    struct worker worker; /* if this is one worker's part of a total */
    struct result *workers;
    size_t worker_count;
    uint32_t parts; /* while accumulating: how many have been added */
};

/* Results that are too many to hold, and are made one at a time whenever they are needed. */
struct result_source {
    size_t count;
    struct result (*make)(const void *context, size_t index, struct pool *pool);
    const void *context;
};

struct document {
    struct pool pool;
    struct machine *machines;
    size_t machine_count;
    struct result *results;
    size_t result_count;
    struct result_source further; /* they follow `results`; only the formats look at them */
    struct metric_list metrics;   /* those that were asked for */
    const char **notes;
    size_t note_count;
    double marker_ns;      /* what a region's begin and end cost; 0 if there are no regions */
    double reference_ns;   /* what a fixed piece of work took while benchmarks ran; 0 if it was not timed */
    uint64_t time_ns;      /* the end of the interval, for one of a stream; otherwise 0 */
    bool continues_stream; /* an earlier interval has been written, with any header */
    bool is_flat;          /* its regions are added up by name, and have no paths */

    struct samples interval_ends_ns; /* if it was added up from intervals */
    uint64_t cpu_ns;                 /* of the processes whose regions it has; 0 if that is not known */
    uint64_t cpu_outside_regions_ns;
};

static inline bool hwt_has_value(const struct figure *figure)
{
    return figure->status > HWTALLY_NOT_COUNTED;
}

/* hwt_has_value for a figure that may be nullptr. */
static inline bool hwt_is_measured(const struct figure *figure)
{
    return figure && hwt_has_value(figure);
}

/* nullptr unless the figure is divided among two or more workers. */
static inline const struct spread *hwt_spread_of(const struct figure *figure)
{
    if (figure->spread && figure->spread->workers > 1)
        return figure->spread;
    return nullptr;
}

static inline bool hwt_is_time(const struct figure *figure)
{
    return figure->quantity.dimension == DIMENSION_TIME;
}

static inline bool hwt_is_peak(const struct figure *figure)
{
    return figure->quantity.traits & TRAIT_TAKES_MAXIMUM;
}

static inline bool hwt_is_share(const struct figure *figure)
{
    return figure->metric && figure->metric->is_share;
}

/* A plain count is shown with no unit. */
static inline const char *hwt_unit_to_show(const struct figure *figure)
{
    return figure->quantity.dimension == DIMENSION_COUNT ? "" : figure->unit;
}

/* Commands and benchmarks give their values for each run or iteration; the others give totals. */
static inline bool hwt_is_per_call(const struct result *result)
{
    return result->kind == RESULT_COMMAND || result->kind == RESULT_BENCHMARK;
}

static inline const char *hwt_result_name(const struct result *result)
{
    return result->path[result->depth - 1];
}

/* The duration is figure 0, and the events follow it. */
static inline struct figure *hwt_figure_at(const struct result *result, size_t index)
{
    if (index == 0)
        return (struct figure *)(uintptr_t)&result->duration;
    return &result->figures[index - 1];
}

/* What stands for a result in showing its workers or its own share: the duration, unless only events have
 * values. */
const struct figure *hwt_leading_figure(const struct result *result);

/* Marks the value as a lower bound. A figure that is partial already, or has no value, keeps its reason. */
static inline void hwt_make_partial(struct figure *figure, const char *reason)
{
    if (figure->status <= HWTALLY_PARTIAL)
        return;

    figure->status = HWTALLY_PARTIAL;
    figure->reason = reason;
}

/* A document of this machine with no results yet. Its pool records any failure. */
void hwt_document_begin(struct document *document);
void hwt_document_add(struct document *document, const struct result *result);
/* Adds a list of metrics as a program gave it, which may be nullptr. A fault in it becomes a note. */
void hwt_document_add_metrics(struct document *document, const char *metrics);
/* Copies the note, unless the document has it already. */
void hwt_document_note(struct document *document, const char *note);

/* Both cover `results` and then `further`. A result from `further` is built in the pool, which records any
 * failure. */
size_t hwt_document_size(const struct document *document);
struct result hwt_document_result(const struct document *document, size_t index, struct pool *pool);

/* An iterator over all of a document's results. Set the first two fields, zero the rest, and always go on to
 * the end, which frees its memory. The current result and the one before it are valid, with their strings. */
struct result_walk {
    const struct document *document;
    struct pool *failures; /* marked as failed if a result cannot be built */
    size_t steps;
    struct result results[2];
    struct pool pools[2];
};

/* nullptr at the end. */
const struct result *hwt_next_result(struct result_walk *walk);

/* A result with a path of one name, no figures and no duration. If the pool fails, its name is empty. */
struct result hwt_result_named(struct pool *pool, enum result_kind kind, const char *name);
struct figure hwt_no_duration(void);
struct figure hwt_duration_of(uint64_t nanoseconds);
/* A benchmark's own counter. It has no value until it is given one that a count can have. */
struct figure hwt_own_counter_named(const char *name);
bool hwt_set_own_value(struct figure *figure, double value);
void hwt_result_add_figure(struct pool *pool, struct result *result, struct figure figure);
void hwt_add_sample(struct pool *pool, struct samples *samples, double value);

/* The event of that name and unit, or nullptr. The event at index `hint` is tried first. */
struct figure *hwt_find_figure(const struct result *result, const struct figure *like, size_t hint);
/* The result's counterpart of hwt_figure_at(model, index), or nullptr. */
const struct figure *hwt_counterpart(const struct result *result, const struct result *model, size_t index);
/* The path with " / " between its names. */
const char *hwt_path_text(struct pool *pool, const struct result *result);
/* How far the busiest worker is above the mean, as a fraction of the mean. */
double hwt_imbalance(const struct spread *spread);

#endif
