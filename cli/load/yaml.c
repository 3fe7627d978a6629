/* Builds, from libyaml's events, the same json-c trees that the JSON parser gives. */
#include "load/yaml.h"

#include <yaml.h>

#define LACKS_END_MARKER "it is truncated: a YAML result ends with a line of three dots"

/* The number of open containers directly inside the root, and directly inside its list of results. */
enum { DEPTH_IN_ROOT = 1, DEPTH_IN_RESULTS = 2 };

struct builder {
    struct collector *collector;
    json_object *root;
    json_object *open[DEEPEST_NESTING]; /* the containers that have not ended; the first owns the rest */
    size_t depth;
    char *key;            /* one that is waiting for its value */
    json_object *results; /* the root's list of results; each is taken out as soon as it is whole */

    size_t last_result_end; /* its position in the input */
    size_t containers_since_last_result;

    bool root_has_braces; /* so its end shows without the end marker, "..." */
    bool is_truncated;    /* the last document needed that marker and lacked it */
};

/* nullptr outside the root. */
static json_object *innermost_container(const struct builder *builder)
{
    return builder->depth > 0 ? builder->open[builder->depth - 1] : nullptr;
}

static bool means_null(const char *text)
{
    return !*text || strcmp(text, "~") == 0 || hwt_same_word(text, "null");
}

/* A null leaves `*value` alone, since json-c's null is nullptr. */
static int convert_scalar(const yaml_event_t *event, json_object **value)
{
    const char *text = (const char *)event->data.scalar.value;
    bool is_unquoted = event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    if (is_unquoted && means_null(text))
        return 0;

    uint64_t whole = 0;
    double real = 0;
    if (is_unquoted && hwt_parse_integer(text, &whole))
        *value = json_object_new_uint64(whole);
    else if (is_unquoted && hwt_parse_real(text, &real))
        *value = json_object_new_double(real);
    else
        *value = json_object_new_string_len(text, (int)event->data.scalar.length);
    return *value ? 0 : -ENOMEM;
}

static int add_to_container(json_object *container, const char *key, json_object *value)
{
    int status = 0;
    if (json_object_is_type(container, json_type_array))
        status = json_object_array_add(container, value);
    else if (key)
        status = json_object_object_add(container, key, value);
    else
        return -EINVAL;
    return status == 0 ? 0 : -ENOMEM;
}

/* Puts the value into the tree, and frees it if that fails. */
static int attach(struct builder *builder, json_object *value)
{
    json_object *parent = innermost_container(builder);
    int result = 0;
    if (parent)
        result = add_to_container(parent, builder->key, value);
    else
        builder->root = value;

    if (result < 0)
        json_object_put(value);
    free(builder->key);
    builder->key = nullptr;
    return result;
}

static int add_scalar(struct builder *builder, const yaml_event_t *event)
{
    bool is_key = !builder->key && json_object_is_type(innermost_container(builder), json_type_object);
    if (is_key) {
        builder->key = strdup((const char *)event->data.scalar.value);
        return builder->key ? 0 : -ENOMEM;
    }

    json_object *value = nullptr;
    int result = convert_scalar(event, &value);
    if (result < 0)
        return result;
    return attach(builder, value);
}

static int open_container(struct builder *builder, const yaml_event_t *event)
{
    bool is_mapping = event->type == YAML_MAPPING_START_EVENT;
    bool is_results = builder->depth == DEPTH_IN_ROOT && builder->key && hwt_is_results_key(builder->key);
    if (builder->depth == DEEPEST_NESTING)
        return -EINVAL;
    if (is_results && builder->results)
        return -EINVAL;

    json_object *container = is_mapping ? json_object_new_object() : json_object_new_array();
    if (!container)
        return -ENOMEM;
    int result = attach(builder, container);
    if (result < 0)
        return result;

    if (builder->depth == 0)
        builder->root_has_braces = is_mapping && event->data.mapping_start.style == YAML_FLOW_MAPPING_STYLE;
    if (is_results && !is_mapping)
        builder->results = container;
    builder->containers_since_last_result++;
    builder->open[builder->depth++] = container;
    return 0;
}

/* Gives 0, -ENOMEM, or -EINVAL for YAML that no result file has. */
static int add_to_tree(struct builder *builder, const yaml_event_t *event)
{
    switch (event->type) {
    case YAML_SCALAR_EVENT:
        return add_scalar(builder, event);
    case YAML_MAPPING_START_EVENT:
    case YAML_SEQUENCE_START_EVENT:
        return open_container(builder, event);
    case YAML_MAPPING_END_EVENT:
    case YAML_SEQUENCE_END_EVENT:
        builder->depth--;
        return 0;
    case YAML_ALIAS_EVENT:
        return -EINVAL;
    default:
        return 0;
    }
}

static bool has_whole_result(const struct builder *builder)
{
    if (builder->depth != DEPTH_IN_RESULTS || innermost_container(builder) != builder->results)
        return false;
    return json_object_array_length(builder->results) > 0;
}

static int hand_over_result(struct builder *builder, const yaml_event_t *event)
{
    int result = hwt_collector_add_result(builder->collector, json_object_array_get_idx(builder->results, 0));
    json_object_array_del_idx(builder->results, 0, 1);

    builder->containers_since_last_result = 0;
    builder->last_result_end = event->end_mark.index;
    return result;
}

static int continue_document(struct builder *builder, const yaml_event_t *event)
{
    hwtally_error *error = builder->collector->error;
    int result = add_to_tree(builder, event);
    if (result == -ENOMEM)
        return OUT_OF_MEMORY(error);
    if (result < 0)
        return FAIL(error, EINVAL, "it is not a hwtally result: see line %zu", event->start_mark.line + 1);

    if (has_whole_result(builder))
        return hand_over_result(builder, event);
    return hwt_check_growth(builder->containers_since_last_result,
                            event->end_mark.index - builder->last_result_end, error);
}

static bool is_from_hwtally(const struct builder *builder)
{
    if (builder->collector->has_intervals)
        return true;

    json_object *format = json_object_object_get(builder->root, "format");
    return json_object_is_type(format, json_type_string) &&
           hwt_same_word(json_object_get_string(format), FORMAT_NAME);
}

/* YAML that is cut off is often still valid, so a result must show where it ends. */
static int end_document(struct builder *builder, const yaml_event_t *event)
{
    bool shows_its_end = !event->data.document_end.implicit || builder->root_has_braces;
    int result = 0;
    if (!shows_its_end && is_from_hwtally(builder))
        builder->is_truncated = true;
    else
        result = hwt_collector_end_document(builder->collector, builder->root);

    json_object_put(builder->root);
    builder->root = nullptr;
    builder->results = nullptr;
    return result;
}

static int take_event(struct builder *builder, const yaml_event_t *event)
{
    if (builder->is_truncated && event->type == YAML_STREAM_END_EVENT)
        return hwt_collector_end_truncated(builder->collector, LACKS_END_MARKER);
    if (builder->is_truncated)
        return FAIL(builder->collector->error, EINVAL, LACKS_END_MARKER);

    if (event->type == YAML_DOCUMENT_END_EVENT)
        return end_document(builder, event);
    return continue_document(builder, event);
}

/* libyaml's read handler. It always gives 1, for success: the input itself records a failure to read. */
static int read_input(void *context, unsigned char *buffer, size_t size, size_t *length)
{
    struct input *input = context;
    hwt_input_fill(input);

    size_t available = input->end - input->next;
    *length = size < available ? size : available;
    memcpy(buffer, input->buffer + input->next, *length);
    input->next += *length;
    return 1;
}

static bool problem_is_at_end(struct input *input, const yaml_parser_t *parser)
{
    enum { LONGEST_CHARACTER_BYTES = 4 };
    if (hwt_input_fill(input))
        return false;

    /* A fault in the bytes themselves, such as half a character, comes with an offset instead of a line. */
    if (parser->error == YAML_READER_ERROR)
        return parser->problem_offset + LONGEST_CHARACTER_BYTES >= hwt_input_offset(input);
    return parser->problem_mark.line + 1 >= hwt_input_line(input);
}

static int explain_problem(struct input *input, struct collector *collector, const yaml_parser_t *parser)
{
    hwtally_error fault;
    hwt_error_set(&fault, EINVAL,
                  "it is truncated, or is not a hwtally result in JSON or YAML: %s on line %zu",
                  parser->problem ? parser->problem : "out of memory", parser->problem_mark.line + 1);

    if (problem_is_at_end(input, parser))
        return hwt_collector_end_truncated(collector, fault.message);
    return FAIL(collector->error, EINVAL, "%s", fault.message);
}

int hwt_parse_yaml(struct input *input, struct collector *collector)
{
    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser))
        return OUT_OF_MEMORY(collector->error);
    yaml_parser_set_input(&parser, read_input, input);

    struct builder builder = {.collector = collector};
    int result = 0;
    bool has_ended = false;
    while (result == 0 && !has_ended) {
        yaml_event_t event;
        if (!yaml_parser_parse(&parser, &event)) {
            result = explain_problem(input, collector, &parser);
            break;
        }

        has_ended = event.type == YAML_STREAM_END_EVENT;
        result = take_event(&builder, &event);
        yaml_event_delete(&event);
    }

    free(builder.key);
    json_object_put(builder.root);
    yaml_parser_delete(&parser);
    return result;
}
