/* Neither format names itself, so each is known by its keys. Both list a run's results one after another, and
 * each of those becomes a sample. */
#include "load/foreign.h"

#include "base/units.h"
#include "result/accumulate.h"

#include <search.h>

static struct figure time_named(const char *name, enum source source, long double nanoseconds)
{
    return (struct figure){.name = name,
                           .unit = TIME_UNIT,
                           .quantity = hwt_quantity_of(name, TIME_UNIT),
                           .status = HWTALLY_COUNTED,
                           .source = source,
                           .coverage = 1,
                           .value = nanoseconds};
}

static struct figure duration_of(long double nanoseconds)
{
    struct figure duration = hwt_duration_of(0);
    duration.value = nanoseconds;
    return duration;
}

/* Its CPU times are only means, which show no noise, so they do not get the name that is judged. Its memory
 * figure is left out, since it is the largest of all the commands so far. */
static void read_hyperfine_result(struct document_reader *reader, json_object *object)
{
    struct pool *pool = &reader->document.pool;
    struct result result = hwt_result_named(pool, RESULT_COMMAND, field_text(reader, object, "command"));
    result.duration = duration_of(field_number(reader, object, "mean") * NS_PER_SECOND);
    result.duration.samples = field_numbers(reader, object, "times");
    for (size_t i = 0; i < result.duration.samples.count; i++)
        result.duration.samples.items[i] *= NS_PER_SECOND;
    result.calls = result.duration.samples.count ? result.duration.samples.count : 1;
    result.parts = (uint32_t)result.calls;
    result.duration.parts = result.parts;
    hwt_settle(pool, &result);

    if (field_get(object, "user") && field_get(object, "system")) {
        long double user_ns = field_number(reader, object, "user") * NS_PER_SECOND;
        long double system_ns = field_number(reader, object, "system") * NS_PER_SECOND;
        hwt_result_add_figure(pool, &result, time_named("user_time", SOURCE_RUSAGE, user_ns));
        hwt_result_add_figure(pool, &result, time_named("system_time", SOURCE_RUSAGE, system_ns));
    }

    /* A run that a signal killed has null. */
    json_object *codes = nullptr;
    size_t count = field_list(reader, object, "exit_codes", SIZE_MAX, &codes);
    result.has_exit_status = count > 0;
    for (size_t i = 0; i < count && result.exit_status == 0; i++) {
        json_object *code = json_object_array_get_idx(codes, i);
        int status = code ? json_object_get_int(code) : 1;
        result.exit_status = status >= 0 && status < EXIT_STATUS_LIMIT ? status : 1;
    }
    hwt_document_add(&reader->document, &result);
}

static void add_google_counters(struct pool *pool, json_object *object, struct result *run)
{
    static const char *const not_counters[] = {"family_index",     "per_family_instance_index",
                                               "repetitions",      "repetition_index",
                                               "threads",          "iterations",
                                               "real_time",        "cpu_time",
                                               "items_per_second", "bytes_per_second"};

    json_object_object_foreach(object, key, value)
    {
        bool is_number =
            json_object_is_type(value, json_type_double) || json_object_is_type(value, json_type_int);
        if (!is_number || hwt_word_index(key, not_counters, LENGTH(not_counters)) >= 0 ||
            run->figure_count == EVENT_LIST_MAX_EVENTS)
            continue;

        struct figure counter = hwt_own_counter_named(hwt_pool_copy(pool, key));
        counter.quantity = hwt_quantity_of(counter.name, counter.unit);
        hwt_set_own_value(&counter, json_object_get_double(value));
        hwt_result_add_figure(pool, run, counter);
    }
}

/* What one iteration handles, from a rate. 0 if there is none, or none that makes sense. */
static double amount_of(json_object *object, const char *key, long double iteration_ns)
{
    double amount = json_object_get_double(field_get(object, key)) * (double)(iteration_ns / NS_PER_SECOND);
    return amount > 0 && amount < NUMBER_LIMIT ? amount : 0;
}

static void read_google_figures(struct document_reader *reader, json_object *object, struct pool *pool,
                                struct result *run)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    long double unit_ns = 1;
    for (uint8_t unit = field_word(reader, object, "time_unit", units, LENGTH(units)); unit > 0; unit--)
        unit_ns *= 1000;

    long double wall_ns = field_number(reader, object, "real_time") * unit_ns;
    long double cpu_ns = field_number(reader, object, "cpu_time") * unit_ns;
    run->calls = field_whole_or(reader, object, "iterations", 1, INT64_MAX);
    run->duration = duration_of(wall_ns);
    hwt_result_add_figure(pool, run, time_named("task-clock", SOURCE_PROGRAM, cpu_ns));
    add_google_counters(pool, object, run);

    /* Its rates are for each second of one thread's CPU time, unless the name says otherwise. */
    const char *name = hwt_result_name(run);
    bool is_by_cpu = !strstr(name, "/real_time") && !strstr(name, "/manual_time") &&
                     json_object_get_int(field_get(object, "threads")) <= 1;
    run->items = amount_of(object, "items_per_second", is_by_cpu ? cpu_ns : wall_ns);
    run->bytes = amount_of(object, "bytes_per_second", is_by_cpu ? cpu_ns : wall_ns);
}

static struct result read_google_run(struct document_reader *reader, json_object *object, struct pool *pool,
                                     const char *name)
{
    struct result run = hwt_result_named(pool, RESULT_BENCHMARK, name);
    if (field_is_true(field_get(object, "error_occurred"))) {
        run.has_exit_status = true;
        run.exit_status = 1;
        run.warning =
            hwt_pool_text(pool, "%s failed: %s", name, field_text_or(reader, object, "error_message", ""));
    } else if (field_is_true(field_get(object, "skipped"))) {
        run.skipped = field_text_or(reader, object, "skip_message", "it gave no reason");
    } else {
        read_google_figures(reader, object, pool, &run);
    }
    return run;
}

/* Repetitions are followed by their aggregates, of which only a mean with nothing before it is of use. */
static void read_google_result(struct document_reader *reader, json_object *object)
{
    struct document *document = &reader->document;
    const char *name = field_text(reader, object, field_get(object, "run_name") ? "run_name" : "name");
    if (reader->has_fault) /* it may be no object at all */
        return;

    struct result *total = document->result_count ? &document->results[document->result_count - 1] : nullptr;
    bool has_same_name = total && strcmp(hwt_result_name(total), name) == 0;

    const char *aggregate = field_text_or(reader, object, "aggregate_name", nullptr);
    if (aggregate && (has_same_name || strcmp(aggregate, "mean") != 0))
        return;

    if (!has_same_name || json_object_get_int(field_get(object, "repetition_index")) == 0) {
        struct result fresh = hwt_result_named(&document->pool, RESULT_BENCHMARK, name);
        hwt_document_add(document, &fresh);
    }
    if (document->pool.failed)
        return;

    struct pool scratch = {};
    struct result run = read_google_run(reader, object, &scratch, name);
    if (aggregate)
        run.warning =
            "the file has only the mean of its repetitions; without --benchmark_report_aggregates_only "
            "it would show their noise";
    hwt_accumulate(&document->pool, &document->results[document->result_count - 1], &run,
                   ACCUMULATE_AS_SAMPLE);
    hwt_pool_free_scratch(&scratch, &document->pool);
}

static enum origin origin_of(json_object *object)
{
    if (field_get(object, "kind"))
        return ORIGIN_HWTALLY;
    if (field_get(object, "command"))
        return ORIGIN_HYPERFINE;
    return field_get(object, "run_type") || field_get(object, "real_time") ? ORIGIN_GOOGLE : ORIGIN_HWTALLY;
}

bool hwt_read_foreign_result(struct document_reader *reader, json_object *object)
{
    /* The first result says what all of them must be. */
    if (reader->result_number == 1)
        reader->origin = origin_of(object);

    if (reader->origin == ORIGIN_HYPERFINE)
        read_hyperfine_result(reader, object);
    else if (reader->origin == ORIGIN_GOOGLE)
        read_google_result(reader, object);
    return reader->origin != ORIGIN_HWTALLY;
}

/* Google Benchmark does not name the CPU, but its caches tell most models apart. */
static const char *describe_cpu(struct document_reader *reader, json_object *context)
{
    enum { MOST_CACHES = 16 };
    struct pool *pool = &reader->document.pool;
    json_object *caches = nullptr;
    size_t count = field_list(reader, context, "caches", MOST_CACHES, &caches);

    const char *sizes = "";
    for (size_t i = 0; i < count; i++) {
        int64_t bytes = json_object_get_int64(field_get(json_object_array_get_idx(caches, i), "size"));
        sizes = hwt_pool_text(pool, "%s%s%lld", sizes, i ? "/" : "", (long long)bytes / 1024);
    }
    return count ? hwt_pool_text(pool, "a CPU with caches of %s KiB", sizes) : "an unknown CPU";
}

struct name_count {
    const char *name; /* first, so that a pointer to it leads to the count */
    size_t count;
};

static int compare_names(const void *one, const void *other)
{
    return strcmp(*(const char *const *)one, *(const char *const *)other);
}

/* Both tools let two results have one name, but results are matched on their names. */
static void number_repeated_names(struct document *document)
{
    struct pool *pool = &document->pool;
    struct name_count *counts = POOL_ARRAY(pool, struct name_count, document->result_count);
    void *by_name = nullptr;

    for (size_t i = 0; i < document->result_count && !pool->failed; i++) {
        const char **name = document->results[i].path;
        counts[i].name = *name;
        struct name_count *const *first = tsearch(&counts[i], &by_name, compare_names);
        if (!first)
            pool->failed = true;
        else if (++(*first)->count > 1)
            *name = hwt_pool_text(pool, "%s #%zu", *name, (*first)->count);
    }
    tdestroy(by_name, hwt_leave_to_the_pool);
}

bool hwt_read_foreign_head(struct document_reader *reader, json_object *head)
{
    json_object *context = field_get(head, "context");
    bool is_empty_suite = reader->result_number == 0 && context && field_get(head, GOOGLE_RESULTS_KEY);
    if (reader->origin == ORIGIN_HWTALLY && !is_empty_suite)
        return false;

    struct document *document = &reader->document;
    struct machine *machine = POOL_APPEND(&document->pool, document->machines, document->machine_count);
    if (machine)
        *machine = (struct machine){.cpu = describe_cpu(reader, context),
                                    .kernel = "",
                                    .host = field_text_or(reader, context, "host_name", "")};

    for (size_t i = 0; i < document->result_count && reader->origin == ORIGIN_GOOGLE; i++)
        hwt_settle(&document->pool, &document->results[i]);
    number_repeated_names(document);
    return true;
}
