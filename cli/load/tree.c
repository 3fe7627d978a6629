/* A function for each part of docs/format.md. Metrics and rates are not read, because they are derived again,
 * the metrics from their formulas. */
#include "load/tree.h"

#include "load/call_times.h"
#include "load/foreign.h"

#include <math.h>

#define RESULTS_KEY "results"
enum { DEEPEST_PATH = 1024 };

bool hwt_is_results_key(const char *key)
{
    return strcmp(key, RESULTS_KEY) == 0 || strcmp(key, GOOGLE_RESULTS_KEY) == 0;
}

/* The units that hwt_quantity_of knows are accepted in any letter case, and given its spelling. */
static const char *unit_of(struct document_reader *reader, json_object *object)
{
    static const char *const known[] = {COUNT_UNIT, TIME_UNIT, BYTES_UNIT};
    const char *text = field_borrow_text(reader, field_get(object, "unit"), "unit");
    int index = hwt_word_index(text, known, LENGTH(known));
    if (index >= 0)
        return known[index];

    /* Trimming makes a copy, so it is left until the usual case has been ruled out. */
    const char *unit = hwt_trimmed(&reader->document.pool, text, strlen(text));
    index = hwt_word_index(unit, known, LENGTH(known));
    return index < 0 ? unit : known[index];
}

static struct spread *read_spread(struct document_reader *reader, json_object *object)
{
    struct spread *spread = POOL_ARRAY(&reader->document.pool, struct spread, 1);
    if (!spread)
        return nullptr;

    spread->workers = field_whole_or(reader, object, "workers", 0, INT64_MAX);
    spread->sum = field_number(reader, object, "sum");
    spread->min = field_number(reader, object, "min");
    spread->max = field_number(reader, object, "max");
    spread->min_worker = field_text_or(reader, object, "min_worker", nullptr);
    spread->max_worker = field_text_or(reader, object, "max_worker", nullptr);
    return spread;
}

static void read_distribution(struct document_reader *reader, json_object *object, struct figure *figure)
{
    figure->samples = field_numbers(reader, object, "samples");

    struct samples interval = field_numbers(reader, object, "interval");
    if (interval.count == 2) {
        figure->has_interval = true;
        figure->low = interval.items[0];
        figure->high = interval.items[1];
    }

    json_object *spread = field_get(object, "spread");
    if (spread)
        figure->spread = read_spread(reader, spread);
}

static void read_event(struct document_reader *reader, json_object *object, struct figure *figure)
{
    figure->name = field_text(reader, object, "name");
    figure->unit = unit_of(reader, object);
    figure->quantity = hwt_quantity_of(figure->name, figure->unit);

    figure->status = field_word(reader, object, "status", hwt_status_names, STATUS_COUNT);
    figure->reason = field_text_or(reader, object, "reason", nullptr);
    figure->idle = figure->status == HWTALLY_NOT_COUNTED && field_is_true(field_get(object, "idle"));
    if (!hwt_has_value(figure))
        return;

    figure->value = field_number(reader, object, "value");
    figure->has_self = field_get(object, "self") != nullptr;
    figure->self = field_number_or(reader, object, "self", 0);
    figure->coverage = (float)fminl(1, field_number_or(reader, object, "coverage", 1));
    if (field_get(object, "mode"))
        figure->mode = field_word(reader, object, "mode", hwt_mode_names, MODE_COUNT);
    if (field_get(object, "source"))
        figure->source = field_word(reader, object, "source", hwt_source_names, SOURCE_COUNT);
    read_distribution(reader, object, figure);
}

/* It is kept only if every event that has a value has one. */
static void read_first_half(struct document_reader *reader, json_object *events, struct result *result)
{
    if (result->kind != RESULT_BENCHMARK)
        return;
    double *values = POOL_ARRAY(&reader->document.pool, double, result->figure_count);

    for (size_t i = 0; values && i < result->figure_count; i++) {
        json_object *value = field_get(json_object_array_get_idx(events, i), "first_half");
        if (value)
            values[i] = (double)field_as_number(reader, value, "first_half");
        else if (hwt_has_value(&result->figures[i]))
            return;
    }
    result->first_half = values;
}

static void read_events(struct document_reader *reader, json_object *object, struct result *result)
{
    json_object *events = nullptr;
    size_t count = field_list(reader, object, "events", EVENT_LIST_MAX_EVENTS, &events);
    if (!events)
        field_reject(reader, "events", "is missing");
    result->figures = POOL_ARRAY(&reader->document.pool, struct figure, count);
    if (!result->figures)
        return;

    for (size_t i = 0; i < count && !reader->has_fault; i++) {
        read_event(reader, json_object_array_get_idx(events, i), &result->figures[i]);
        result->figure_count++;
    }
    read_first_half(reader, events, result);
}

/* Gives how many the list has. */
static size_t read_functions(struct document_reader *reader, json_object *object, const char *key,
                             struct profile *profile)
{
    json_object *list = nullptr;
    size_t count = field_list(reader, object, key, SIM_MOST_FUNCTIONS, &list);
    for (size_t i = 0; i < count && !reader->has_fault; i++) {
        json_object *item = json_object_array_get_idx(list, i);
        struct function function = {.name = field_borrow_text(reader, field_get(item, "name"), "name")};
        function.object = field_borrow_text(reader, field_get(item, "object"), "object");
        function.instructions = (double)field_number(reader, item, "instructions");
        hwt_profile_append(&reader->document.pool, profile, function);
    }
    return count;
}

static void read_profile(struct document_reader *reader, json_object *object, struct result *result)
{
    struct profile profile = {};
    profile.shown = read_functions(reader, object, "functions", &profile);
    if (read_functions(reader, object, "other_functions", &profile) == 0)
        profile.shown = ALL_FUNCTIONS;
    if (profile.count == 0)
        return;

    hwt_profile_tidy(&profile);
    result->profile = POOL_ARRAY(&reader->document.pool, struct profile, 1);
    if (result->profile)
        *result->profile = profile;
}

static void read_duration(struct document_reader *reader, json_object *object, struct figure *duration)
{
    if (!field_get(object, "duration_ns"))
        return;

    *duration = hwt_duration_of(0);
    duration->value = field_number(reader, object, "duration_ns");
    duration->has_self = field_get(object, "self_ns") != nullptr;
    duration->self = field_number_or(reader, object, "self_ns", 0);
    duration->reason = field_text_or(reader, object, "duration_partial", nullptr);
    if (duration->reason)
        duration->status = HWTALLY_PARTIAL;
    read_distribution(reader, object, duration);
}

/* A result with only its kind and path. One that has no path is known by its name. */
static struct result read_identity(struct document_reader *reader, json_object *object)
{
    struct pool *pool = &reader->document.pool;
    enum result_kind kind = field_word(reader, object, "kind", hwt_result_kind_names, RESULT_KINDS);
    json_object *list = nullptr;
    size_t depth = field_list(reader, object, "path", DEEPEST_PATH, &list);
    if (depth == 0)
        return hwt_result_named(pool, kind, field_text(reader, object, "name"));

    struct result result = hwt_result_named(pool, kind, "");
    const char **path = POOL_ARRAY(pool, const char *, depth);
    if (!path)
        return result;

    for (size_t i = 0; i < depth; i++)
        path[i] = hwt_pool_copy(pool, field_borrow_text(reader, json_object_array_get_idx(list, i), "path"));
    result.path = path;
    result.depth = depth;
    return result;
}

/* The fields that a result has in common with each of its workers. */
static void read_measurements(struct document_reader *reader, json_object *object, struct result *result)
{
    result->machine = (size_t)field_whole_or(reader, object, "machine", 0, INT32_MAX);
    if (result->machine > reader->highest_machine) {
        reader->highest_machine = result->machine;
        reader->result_with_highest_machine = reader->result_number;
    }

    result->calls = field_whole_or(reader, object, "calls", 1, INT64_MAX);
    result->has_exit_status = field_get(object, "exit_status") != nullptr;
    result->exit_status = (int)field_whole_or(reader, object, "exit_status", 0, EXIT_STATUS_LIMIT);
    result->warning = field_text_or(reader, object, "warning", nullptr);
    result->skipped = field_text_or(reader, object, "skipped", nullptr);
    result->items = (double)field_number_or(reader, object, "items", 0);
    result->bytes = (double)field_number_or(reader, object, "bytes", 0);

    if (result->kind == RESULT_REGION)
        result->times = hwt_read_call_times(reader, object);

    read_duration(reader, object, &result->duration);
    read_events(reader, object, result);
}

static void read_workers(struct document_reader *reader, json_object *object, const struct result *identity,
                         struct result *result)
{
    json_object *list = nullptr;
    size_t count = field_list(reader, object, "workers", SIZE_MAX, &list);
    if (count == 0)
        return;
    result->workers = POOL_ARRAY(&reader->document.pool, struct result, count);
    if (!result->workers)
        return;

    for (size_t i = 0; i < count && !reader->has_fault; i++) {
        json_object *item = json_object_array_get_idx(list, i);
        struct result *share = &result->workers[i];
        *share = *identity;
        share->worker.name = field_text_or(reader, item, "worker", "worker");
        share->worker.pid = (int)field_whole_or(reader, item, "pid", 0, INT32_MAX);
        share->worker.tid = (int)field_whole_or(reader, item, "tid", 0, INT32_MAX);
        read_measurements(reader, item, share);
        result->worker_count++;
    }
}

void hwt_read_result(struct document_reader *reader, json_object *object)
{
    reader->is_in_result = true;
    reader->result_number++;
    if (hwt_read_foreign_result(reader, object))
        return;

    struct result identity = read_identity(reader, object);
    struct result result = identity;
    read_measurements(reader, object, &result);
    read_workers(reader, object, &identity, &result);
    read_profile(reader, object, &result);
    if (field_get(object, "may_vary_with"))
        result.variation = field_word(reader, object, "may_vary_with", hwt_variation_names, VARIATIONS);
    hwt_document_add(&reader->document, &result);
}

static void read_machines(struct document_reader *reader, json_object *head)
{
    struct document *document = &reader->document;
    json_object *list = nullptr;
    size_t count = field_list(reader, head, "machines", SIZE_MAX, &list);
    if (count == 0)
        field_reject(reader, "machines", "is missing or empty");

    for (size_t i = 0; i < count && !reader->has_fault; i++) {
        struct machine *machine = POOL_APPEND(&document->pool, document->machines, document->machine_count);
        if (!machine)
            return;

        json_object *object = json_object_array_get_idx(list, i);
        machine->cpu = field_text(reader, object, "cpu");
        machine->kernel = field_text_or(reader, object, "kernel", "");
        machine->host = field_text_or(reader, object, "host", "");
    }
}

static void read_notes(struct document_reader *reader, json_object *head)
{
    json_object *list = nullptr;
    size_t count = field_list(reader, head, "notes", SIZE_MAX, &list);
    for (size_t i = 0; i < count && !reader->has_fault; i++)
        hwt_document_note(&reader->document,
                          field_borrow_text(reader, json_object_array_get_idx(list, i), "notes"));
}

static int read_formula(struct document_reader *reader, json_object *object, hwtally_error *error)
{
    struct document *document = &reader->document;
    const char *name = field_text(reader, object, "name");
    if (!field_is_true(field_get(object, "share")))
        return hwt_add_formula(&document->pool, &document->metrics, name,
                               field_text(reader, object, "formula"), error);

    struct metric share = hwt_share_named(name, field_is_true(field_get(object, "more_is_better")));
    share.parent = field_text_or(reader, object, "parent", nullptr);
    share.core_type = field_text_or(reader, object, "core_type", nullptr);
    share.obstacle = field_text_or(reader, object, "reason", nullptr);
    if (!share.obstacle)
        share.formula.text = field_text(reader, object, "formula");
    return hwt_add_metric(&document->pool, &document->metrics, &share, error);
}

static void read_formulas(struct document_reader *reader, json_object *head)
{
    json_object *list = nullptr;
    size_t count = field_list(reader, head, "formulas", METRIC_LIST_MAX_METRICS, &list);
    for (size_t i = 0; i < count && !reader->has_fault; i++) {
        hwtally_error error;
        if (read_formula(reader, json_object_array_get_idx(list, i), &error) < 0)
            field_reject(reader, "formulas",
                         hwt_pool_text(&reader->document.pool, "has a bad one: %s", error.message));
    }
}

static void read_head_fields(struct document_reader *reader, json_object *head)
{
    struct document *document = &reader->document;
    document->time_ns = field_whole_or(reader, head, "time_ns", 0, INT64_MAX);
    document->reference_ns = (double)field_number_or(reader, head, "reference_ns", 0);
    document->marker_ns = (double)field_number_or(reader, head, "marker_cost_ns", 0);
    document->cpu_ns = field_whole_or(reader, head, "cpu_ns", 0, INT64_MAX);
    document->cpu_outside_regions_ns =
        field_whole_or(reader, head, "cpu_outside_regions_ns", 0, document->cpu_ns + 1);
    document->is_flat = field_is_true(field_get(head, "flat"));
    read_machines(reader, head);
    read_notes(reader, head);
    read_formulas(reader, head);

    json_object *results = nullptr;
    field_list(reader, head, RESULTS_KEY, SIZE_MAX, &results);
    if (!results)
        field_reject(reader, RESULTS_KEY, "is missing");
}

static int check_format(struct document_reader *reader, json_object *head, hwtally_error *error)
{
    const char *format = field_borrow_text(reader, field_get(head, "format"), "format");
    if (hwt_after(format, FORMAT_NAME "-"))
        return FAIL(error, EINVAL, "it is a %.40s, not a hwtally result", format);
    if (!hwt_same_word(format, FORMAT_NAME))
        return FAIL(error, EINVAL,
                    "it is not a hwtally result: it lacks \"format\": \"" FORMAT_NAME
                    "\", and is not Google Benchmark's or hyperfine's");

    uint64_t version = field_whole_or(reader, head, "version", 0, INT32_MAX);
    if (version > FORMAT_VERSION)
        return FAIL(error, ENOTSUP, "it has format version %d, from a newer hwtally; this one reads up to %d",
                    (int)version, FORMAT_VERSION);
    if (reader->origin != ORIGIN_HWTALLY)
        return FAIL(error, EINVAL, "in result 1, \"kind\" is missing");
    if (version == 0)
        field_reject(reader, "version", "is missing");
    return 0;
}

static void check_machine_indexes(struct document_reader *reader)
{
    if (reader->highest_machine < reader->document.machine_count)
        return;

    reader->is_in_result = true;
    reader->result_number = reader->result_with_highest_machine;
    field_reject(reader, "machine", "is not a whole number in range");
}

int hwt_read_head(struct document_reader *reader, json_object *head, hwtally_error *error)
{
    /* A fault in the head is reported in preference to one in a result, which is set aside until the end. */
    bool results_have_fault = reader->has_fault;
    hwtally_error fault_in_results = reader->fault;
    reader->has_fault = false;
    reader->is_in_result = false;

    if (field_get(head, "format") || !hwt_read_foreign_head(reader, head)) {
        int result = check_format(reader, head, error);
        if (result < 0)
            return result;
        read_head_fields(reader, head);
        check_machine_indexes(reader);
    }

    if (reader->document.pool.failed)
        return OUT_OF_MEMORY(error);
    if (reader->has_fault)
        return FAIL(error, reader->fault.code, "%s", reader->fault.message);
    if (results_have_fault)
        return FAIL(error, fault_in_results.code, "%s", fault_in_results.message);
    return 0;
}
