/* From a parsed tree to a document, checking every field. Metrics and rates are not read, but derived again.
 */
#include "load.h"

#include <math.h>

/* Every getter gives something harmless after a fault. */
static void reject(struct reader *reader, const char *key, const char *fault)
{
    if (reader->result == 0 && reader->position)
        reader->result =
            FAIL(&reader->error, EINVAL, "in result %zu, \"%s\" %s", reader->position, key, fault);
    else if (reader->result == 0)
        reader->result = FAIL(&reader->error, EINVAL, "\"%s\" %s", key, fault);
}

static json_object *get(json_object *object, const char *key)
{
    return json_object_object_get(object, key);
}

static const char *borrow_text(struct reader *reader, json_object *value, const char *key)
{
    if (json_object_is_type(value, json_type_string) &&
        strlen(json_object_get_string(value)) == (size_t)json_object_get_string_len(value))
        return json_object_get_string(value);
    reject(reader, key, value ? "is not text" : "is missing");
    return "";
}

static const char *text_of(struct reader *reader, json_object *object, const char *key)
{
    return hwt_pool_label(&reader->document.pool, borrow_text(reader, get(object, key), key));
}

static const char *text_or(struct reader *reader, json_object *object, const char *key, const char *otherwise)
{
    return get(object, key) ? text_of(reader, object, key) : otherwise;
}

/* json-c turns a whole number that is too large into the largest there is, without a word. */
static long double as_number(struct reader *reader, json_object *value, const char *key)
{
    long double number = NAN;
    if (json_object_is_type(value, json_type_double))
        number = json_object_get_double(value);
    else if (json_object_is_type(value, json_type_int) && json_object_get_int64(value) >= 0)
        number =
            json_object_get_uint64(value) == UINT64_MAX ? (long double)NAN : json_object_get_uint64(value);
    if (number >= 0 && number < 1e100)
        return number;
    reject(reader, key, value ? "is not a number in range" : "is missing");
    return 0;
}

static long double number_or(struct reader *reader, json_object *object, const char *key,
                             long double otherwise)
{
    json_object *value = get(object, key);
    return value ? as_number(reader, value, key) : otherwise;
}

static uint64_t whole_or(struct reader *reader, json_object *object, const char *key, uint64_t otherwise,
                         uint64_t limit)
{
    long double number = number_or(reader, object, key, otherwise);
    if (number < (long double)limit && number == (long double)(uint64_t)number)
        return (uint64_t)number;
    reject(reader, key, "is not a whole number in range");
    return 0;
}

static unsigned word_of(struct reader *reader, json_object *object, const char *key, const char *const *words,
                        size_t count)
{
    int index = hwt_word_index(borrow_text(reader, get(object, key), key), words, count);
    if (index < 0)
        reject(reader, key, "has an unknown value");
    return index < 0 ? 0 : (unsigned)index;
}

/* Two units have a meaning of their own, and are known in any letter case. */
static const char *unit_of(struct reader *reader, json_object *object)
{
    static const char *const known[] = {COUNT_UNIT, TIME_UNIT};
    const char *text = borrow_text(reader, get(object, "unit"), "unit");
    int index = hwt_word_index(text, known, LENGTH(known));
    if (index >= 0)
        return known[index];
    const char *unit = hwt_trimmed(&reader->document.pool, text, strlen(text));
    index = hwt_word_index(unit, known, LENGTH(known));
    return index < 0 ? unit : known[index];
}

/* The length of a list, which is 0 if it is absent. */
static size_t list_of(struct reader *reader, json_object *object, const char *key, size_t limit,
                      json_object **list)
{
    *list = get(object, key);
    if (json_object_is_type(*list, json_type_array) && json_object_array_length(*list) <= limit)
        return json_object_array_length(*list);
    if (*list)
        reject(reader, key, json_object_is_type(*list, json_type_array) ? "is too long" : "is not a list");
    return 0;
}

static struct samples numbers_of(struct reader *reader, json_object *object, const char *key)
{
    json_object *list = NULL;
    size_t count = list_of(reader, object, key, SIZE_MAX, &list);
    struct samples samples = {count ? POOL_ARRAY(&reader->document.pool, double, count) : NULL, 0};
    for (; samples.items && samples.count < count; samples.count++)
        samples.items[samples.count] =
            (double)as_number(reader, json_object_array_get_idx(list, samples.count), key);
    return samples;
}

static void read_distribution(struct reader *reader, json_object *object, struct figure *figure)
{
    figure->samples = numbers_of(reader, object, "samples");
    struct samples interval = numbers_of(reader, object, "interval");
    if (interval.count == 2) {
        figure->has_interval = true;
        figure->low = interval.items[0];
        figure->high = interval.items[1];
    }
    json_object *spread = get(object, "spread");
    figure->spread = spread ? POOL_ARRAY(&reader->document.pool, struct spread, 1) : NULL;
    if (figure->spread)
        *figure->spread = (struct spread){
            whole_or(reader, spread, "workers", 0, INT64_MAX), as_number(reader, get(spread, "sum"), "sum"),
            as_number(reader, get(spread, "min"), "min"),      as_number(reader, get(spread, "max"), "max"),
            text_or(reader, spread, "min_worker", NULL),       text_or(reader, spread, "max_worker", NULL)};
}

static void read_event(struct reader *reader, json_object *object, struct figure *figure)
{
    figure->name = text_of(reader, object, "name");
    figure->unit = unit_of(reader, object);
    figure->quantity = hwt_quantity_of(figure->name, figure->unit);
    figure->status = word_of(reader, object, "status", hwt_status_names, STATUS_COUNT);
    figure->reason = text_or(reader, object, "reason", NULL);
    /* From YAML it comes as text. */
    const char *idle = json_object_get_string(get(object, "idle"));
    figure->idle = figure->status == HWTALLY_NOT_COUNTED && idle && hwt_same_word(idle, "true");
    if (!hwt_has_value(figure))
        return;
    figure->value = as_number(reader, get(object, "value"), "value");
    figure->has_self = get(object, "self") != NULL;
    figure->self = number_or(reader, object, "self", 0);
    figure->coverage = (float)fminl(1, number_or(reader, object, "coverage", 1));
    if (get(object, "mode"))
        figure->mode = word_of(reader, object, "mode", hwt_mode_names, MODE_COUNT);
    if (get(object, "source"))
        figure->source = word_of(reader, object, "source", hwt_source_names, SOURCE_COUNT);
    read_distribution(reader, object, figure);
}

static void read_duration(struct reader *reader, json_object *object, struct figure *duration)
{
    if (!get(object, "duration_ns"))
        return;
    *duration = hwt_duration_of(0);
    duration->value = number_or(reader, object, "duration_ns", 0);
    duration->has_self = get(object, "self_ns") != NULL;
    duration->self = number_or(reader, object, "self_ns", 0);
    duration->reason = text_or(reader, object, "duration_partial", NULL);
    if (duration->reason)
        duration->status = HWTALLY_PARTIAL;
    read_distribution(reader, object, duration);
}

static struct result read_identity(struct reader *reader, json_object *object)
{
    json_object *list = NULL;
    enum result_kind kind = word_of(reader, object, "kind", hwt_result_kind_names, RESULT_KINDS);
    size_t depth = list_of(reader, object, "path", DEEPEST_PATH, &list);
    struct result result =
        hwt_result_named(&reader->document.pool, kind, depth ? "" : text_of(reader, object, "name"));
    const char **path = depth ? POOL_ARRAY(&reader->document.pool, const char *, depth) : NULL;
    if (!path)
        return result;
    for (size_t i = 0; i < depth; i++)
        path[i] = hwt_pool_copy(&reader->document.pool,
                                borrow_text(reader, json_object_array_get_idx(list, i), "path"));
    result.path = path;
    result.depth = depth;
    return result;
}

/* What a result and a worker's share of it have in common. */
static void read_measurements(struct reader *reader, json_object *object, struct result *result)
{
    result->machine = (size_t)whole_or(reader, object, "machine", 0, INT32_MAX);
    if (result->machine > reader->highest_machine) {
        reader->highest_machine = result->machine;
        reader->position_of_highest = reader->position;
    }
    result->calls = whole_or(reader, object, "calls", 1, INT64_MAX);
    result->has_exit_status = get(object, "exit_status") != NULL;
    result->exit_status = (int)whole_or(reader, object, "exit_status", 0, 256);
    result->warning = text_or(reader, object, "warning", NULL);
    result->items = (double)number_or(reader, object, "items", 0);
    result->bytes = (double)number_or(reader, object, "bytes", 0);
    read_duration(reader, object, &result->duration);
    json_object *events = NULL;
    size_t count = list_of(reader, object, "events", EVENT_LIST_MAX_EVENTS, &events);
    if (!events)
        reject(reader, "events", "is missing");
    result->figures = POOL_ARRAY(&reader->document.pool, struct figure, count);
    for (; result->figures && result->figure_count < count && reader->result == 0; result->figure_count++)
        read_event(reader, json_object_array_get_idx(events, result->figure_count),
                   &result->figures[result->figure_count]);
}

void hwt_read_result(struct reader *reader, json_object *object)
{
    reader->position++;
    struct result result = read_identity(reader, object);
    struct result blank = result;
    read_measurements(reader, object, &result);
    json_object *workers = NULL;
    size_t count = list_of(reader, object, "workers", SIZE_MAX, &workers);
    result.workers = count ? POOL_ARRAY(&reader->document.pool, struct result, count) : NULL;
    while (result.workers && result.worker_count < count && reader->result == 0) {
        json_object *share = json_object_array_get_idx(workers, result.worker_count);
        struct result *worker = &result.workers[result.worker_count++];
        *worker = blank;
        worker->worker = (struct worker){text_or(reader, share, "worker", "worker"),
                                         (int)whole_or(reader, share, "pid", 0, INT32_MAX),
                                         (int)whole_or(reader, share, "tid", 0, INT32_MAX)};
        read_measurements(reader, share, worker);
    }
    hwt_document_add(&reader->document, &result);
}

static void read_head(struct reader *reader, json_object *tree)
{
    struct document *document = &reader->document;
    document->time_ns = whole_or(reader, tree, "time_ns", 0, INT64_MAX);
    document->reference_ns = (double)number_or(reader, tree, "reference_ns", 0);
    document->marker_ns = (double)number_or(reader, tree, "marker_cost_ns", 0);
    json_object *list = NULL;
    size_t count = list_of(reader, tree, "machines", SIZE_MAX, &list);
    if (count == 0)
        reject(reader, "machines", "is missing or empty");
    for (size_t i = 0; i < count && reader->result == 0; i++) {
        json_object *object = json_object_array_get_idx(list, i);
        struct machine *machine =
            POOL_APPEND(&reader->document.pool, document->machines, document->machine_count);
        if (machine)
            *machine = (struct machine){text_of(reader, object, "cpu"), text_or(reader, object, "kernel", ""),
                                        text_or(reader, object, "host", "")};
    }
    count = list_of(reader, tree, "notes", SIZE_MAX, &list);
    for (size_t i = 0; i < count && reader->result == 0; i++)
        hwt_document_note(document, borrow_text(reader, json_object_array_get_idx(list, i), "notes"));
}

static int check_format(struct reader *reader, json_object *tree, hwtally_error *error)
{
    const char *format = borrow_text(reader, get(tree, "format"), "format");
    if (hwt_after(format, FORMAT_NAME "-"))
        return FAIL(error, EINVAL, "it is a %.40s, not a hwtally result", format);
    if (!hwt_same_word(format, FORMAT_NAME))
        return FAIL(error, EINVAL, "it is not a hwtally result: it lacks \"format\": \"" FORMAT_NAME "\"");

    uint64_t version = whole_or(reader, tree, "version", 0, INT32_MAX);
    if (version > FORMAT_VERSION)
        return FAIL(error, ENOTSUP, "it has format version %d, from a newer hwtally; this one reads up to %d",
                    (int)version, FORMAT_VERSION);
    if (version == 0)
        reject(reader, "version", "is missing");
    return 0;
}

int hwt_read_head(struct reader *reader, json_object *tree, hwtally_error *error)
{
    /* A fault of the head comes before one of a result. */
    hwtally_error in_results = reader->error;
    reader->result = 0;
    reader->position = 0;
    int result = check_format(reader, tree, error);
    if (result < 0)
        return result;

    read_head(reader, tree);
    json_object *results = NULL;
    list_of(reader, tree, RESULTS_KEY, SIZE_MAX, &results);
    if (!results)
        reject(reader, RESULTS_KEY, "is missing");
    reader->position = reader->position_of_highest;
    if (reader->highest_machine >= reader->document.machine_count)
        reject(reader, "machine", "is not a whole number in range");

    if (reader->document.pool.failed)
        return OUT_OF_MEMORY(error);
    const hwtally_error *fault = reader->result < 0 ? &reader->error : &in_results;
    return fault->code ? FAIL(error, fault->code, "%s", fault->message) : 0;
}
