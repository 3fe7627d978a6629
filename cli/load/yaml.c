/* YAML as the same tree that JSON parses to. */
#include "load.h"

#include <yaml.h>

struct builder {
    struct loading *loading;
    json_object *results; /* the root's list of them, which is emptied as it fills */
    size_t containers;    /* since the last result, and where that ended */
    size_t since_offset;
    json_object *open[DEEPEST_NESTING]; /* the containers that have not ended; the first owns the rest */
    size_t depth;
    char *key; /* waiting for its value */
    json_object *root;
    bool bracketed; /* the root is in braces, so that its end shows without a closing "..." */
    bool cut_off;   /* the last document lacked it */
};

static int scalar_from(const yaml_event_t *event, json_object **value)
{
    const char *text = (const char *)event->data.scalar.value;
    bool plain = event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    uint64_t whole = 0;
    double real = 0;
    if (plain && (!*text || strcmp(text, "~") == 0 || hwt_same_word(text, "null")))
        return 0;
    if (plain && hwt_parse_integer(text, &whole))
        *value = json_object_new_uint64(whole);
    else if (plain && hwt_parse_real(text, &real))
        *value = json_object_new_double(real);
    else
        *value = json_object_new_string_len(text, (int)event->data.scalar.length);
    return *value ? 0 : -ENOMEM;
}

static int attach(struct builder *builder, json_object *value)
{
    json_object *parent = builder->depth ? builder->open[builder->depth - 1] : NULL;
    int result = 0;
    if (!parent)
        builder->root = value;
    else if (json_object_is_type(parent, json_type_array))
        result = json_object_array_add(parent, value) == 0 ? 0 : -ENOMEM;
    else if (!builder->key)
        result = -EINVAL;
    else
        result = json_object_object_add(parent, builder->key, value) == 0 ? 0 : -ENOMEM;
    if (result < 0)
        json_object_put(value);
    free(builder->key);
    builder->key = NULL;
    return result;
}

static int add_scalar(struct builder *builder, const yaml_event_t *event)
{
    if (builder->depth && !builder->key &&
        json_object_is_type(builder->open[builder->depth - 1], json_type_object)) {
        builder->key = strdup((const char *)event->data.scalar.value);
        return builder->key ? 0 : -ENOMEM;
    }
    json_object *value = NULL;
    int result = scalar_from(event, &value);
    return result < 0 ? result : attach(builder, value);
}

static int open_container(struct builder *builder, const yaml_event_t *event)
{
    if (builder->depth == DEEPEST_NESTING)
        return -EINVAL;
    bool mapping = event->type == YAML_MAPPING_START_EVENT;
    if (builder->depth == 0)
        builder->bracketed = mapping && event->data.mapping_start.style == YAML_FLOW_MAPPING_STYLE;
    json_object *container = mapping ? json_object_new_object() : json_object_new_array();
    if (builder->depth == 1 && builder->key && strcmp(builder->key, RESULTS_KEY) == 0) {
        if (builder->results) {
            json_object_put(container);
            return -EINVAL;
        }
        builder->results = mapping ? NULL : container;
    }
    builder->containers++;
    int result = container ? attach(builder, container) : -ENOMEM;
    if (result == 0)
        builder->open[builder->depth++] = container;
    return result;
}

static int hand_over_result(struct builder *builder, const yaml_event_t *event)
{
    if (builder->depth != 2 || builder->open[1] != builder->results ||
        !json_object_array_length(builder->results))
        return hwt_check_growth(builder->loading, builder->containers,
                                event->end_mark.index - builder->since_offset);

    int result = hwt_take_result(builder->loading, json_object_array_get_idx(builder->results, 0));
    json_object_array_del_idx(builder->results, 0, 1);
    builder->containers = 0;
    builder->since_offset = event->end_mark.index;
    return result;
}

static int build(struct builder *builder, const yaml_event_t *event)
{
    hwtally_error *error = builder->loading->error;
    int result = 0;
    if (event->type == YAML_SCALAR_EVENT)
        result = add_scalar(builder, event);
    else if (event->type == YAML_MAPPING_START_EVENT || event->type == YAML_SEQUENCE_START_EVENT)
        result = open_container(builder, event);
    else if (event->type == YAML_MAPPING_END_EVENT || event->type == YAML_SEQUENCE_END_EVENT)
        builder->depth--;
    else if (event->type == YAML_ALIAS_EVENT)
        result = -EINVAL;
    if (result == -ENOMEM)
        return OUT_OF_MEMORY(error);
    if (result < 0)
        return FAIL(error, EINVAL, "it is not a hwtally result: see line %zu", event->start_mark.line + 1);
    return hand_over_result(builder, event);
}

static int end_document(struct builder *builder, const yaml_event_t *event)
{
    struct loading *loading = builder->loading;
    json_object *format = json_object_object_get(builder->root, "format");
    bool ours = loading->intervals.document || (json_object_is_type(format, json_type_string) &&
                                                hwt_same_word(json_object_get_string(format), FORMAT_NAME));
    int result = 0;
    if (ours && event->data.document_end.implicit && !builder->bracketed)
        builder->cut_off = true;
    else
        result = hwt_take_document(loading, builder->root);

    json_object_put(builder->root);
    builder->root = NULL;
    builder->results = NULL;
    return result;
}

static int read_input(void *context, unsigned char *buffer, size_t size, size_t *length)
{
    struct loading *loading = context;
    size_t available = hwt_has_input(loading) ? loading->end - loading->next : 0;
    *length = size < available ? size : available;
    memcpy(buffer, loading->buffer + loading->next, *length);
    loading->next += *length;
    return 1;
}

static int explain_problem(struct loading *loading, const yaml_parser_t *parser)
{
    hwtally_error fault;
    size_t line = parser->problem_mark.line + 1;
    hwt_error_set(&fault, EINVAL,
                  "it is truncated, or is not a hwtally result in JSON or YAML: %s on line %zu",
                  parser->problem ? parser->problem : "out of memory", line);

    /* A fault in the bytes themselves, such as half a character, comes with an offset instead of a line. */
    bool at_end = !hwt_has_input(loading) &&
                  (parser->error == YAML_READER_ERROR ? parser->problem_offset + 4 >= loading->earlier_bytes
                                                      : line >= hwt_input_line(loading));
    return at_end ? hwt_take_truncation(loading, fault.message)
                  : FAIL(loading->error, EINVAL, "%s", fault.message);
}

int hwt_parse_yaml(struct loading *loading)
{
    static const char no_dots[] = "it is truncated: a YAML result ends with a line of three dots";
    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser))
        return OUT_OF_MEMORY(loading->error);
    yaml_parser_set_input(&parser, read_input, loading);

    struct builder builder = {.loading = loading};
    int result = 0;
    for (bool ended = false; !ended && result == 0;) {
        yaml_event_t event;
        if (!yaml_parser_parse(&parser, &event)) {
            result = explain_problem(loading, &parser);
            break;
        }
        ended = event.type == YAML_STREAM_END_EVENT;
        if (builder.cut_off)
            result = ended ? hwt_take_truncation(loading, no_dots) : FAIL(loading->error, EINVAL, no_dots);
        else if (event.type == YAML_DOCUMENT_END_EVENT)
            result = end_document(&builder, &event);
        else
            result = build(&builder, &event);
        yaml_event_delete(&event);
    }

    free(builder.key);
    json_object_put(builder.root);
    yaml_parser_delete(&parser);
    return result;
}
