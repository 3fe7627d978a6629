/* A view as YAML: the same tree as the JSON. Every string is quoted, so that "no" and "1e3" stay text. */
#include "format/tree.h"

#include <yaml.h>

struct yaml_writer {
    const struct view *view;
    yaml_emitter_t emitter;
    yaml_event_t event;
    bool failed; /* after which nothing more is emitted */
};

/* Emits the writer's event. `initialised` is what libyaml returned on filling that event in. */
static void emit(struct yaml_writer *yaml, int initialised)
{
    if (!initialised) {
        yaml->failed = true;
        return;
    }

    /* The emitter takes over an event that it is given, and any other has to be freed here. */
    if (yaml->failed)
        yaml_event_delete(&yaml->event);
    else if (!yaml_emitter_emit(&yaml->emitter, &yaml->event))
        yaml->failed = true;
}

static void emit_scalar(struct yaml_writer *yaml, const char *text, bool quoted)
{
    const int up_to_the_nul = -1;
    yaml_scalar_style_t style = quoted ? YAML_DOUBLE_QUOTED_SCALAR_STYLE : YAML_PLAIN_SCALAR_STYLE;

    emit(yaml, yaml_scalar_event_initialize(&yaml->event, nullptr, nullptr, (const yaml_char_t *)text,
                                            up_to_the_nul, !quoted, quoted, style));
}

static void start_mapping(struct yaml_writer *yaml)
{
    emit(yaml,
         yaml_mapping_start_event_initialize(&yaml->event, nullptr, nullptr, true, YAML_BLOCK_MAPPING_STYLE));
}

static void start_sequence(struct yaml_writer *yaml, yaml_sequence_style_t style)
{
    emit(yaml, yaml_sequence_start_event_initialize(&yaml->event, nullptr, nullptr, true, style));
}

static void emit_value(struct yaml_writer *yaml, json_object *value);

static void emit_pairs(struct yaml_writer *yaml, json_object *object)
{
    struct json_object_iterator pair = json_object_iter_begin(object);
    struct json_object_iterator end = json_object_iter_end(object);

    while (!yaml->failed && !json_object_iter_equal(&pair, &end)) {
        emit_scalar(yaml, json_object_iter_peek_name(&pair), false);
        emit_value(yaml, json_object_iter_peek_value(&pair));
        json_object_iter_next(&pair);
    }
}

/* An array of objects is a block. Any other goes on one line, in brackets. */
static void emit_array(struct yaml_writer *yaml, json_object *array)
{
    bool has_objects = json_object_is_type(json_object_array_get_idx(array, 0), json_type_object);

    start_sequence(yaml, has_objects ? YAML_BLOCK_SEQUENCE_STYLE : YAML_FLOW_SEQUENCE_STYLE);
    for (size_t i = 0; !yaml->failed && i < json_object_array_length(array); i++)
        emit_value(yaml, json_object_array_get_idx(array, i));
    emit(yaml, yaml_sequence_end_event_initialize(&yaml->event));
}

static void emit_value(struct yaml_writer *yaml, json_object *value)
{
    if (json_object_is_type(value, json_type_object)) {
        start_mapping(yaml);
        emit_pairs(yaml, value);
        emit(yaml, yaml_mapping_end_event_initialize(&yaml->event));
        return;
    }
    if (json_object_is_type(value, json_type_array)) {
        emit_array(yaml, value);
        return;
    }

    const char *text = value ? json_object_get_string(value) : "null";
    if (text)
        emit_scalar(yaml, text, json_object_is_type(value, json_type_string));
    else
        yaml->failed = true;
}

/* Everything up to the first item of the list. */
static bool emit_head(json_object *head, void *context)
{
    struct yaml_writer *yaml = context;
    emit(yaml, yaml_stream_start_event_initialize(&yaml->event, YAML_UTF8_ENCODING));
    emit(yaml, yaml_document_start_event_initialize(&yaml->event, nullptr, nullptr, nullptr, false));

    start_mapping(yaml);
    emit_pairs(yaml, head);
    emit_scalar(yaml, yaml->view->list_key, false);
    start_sequence(yaml, YAML_BLOCK_SEQUENCE_STYLE);
    return !yaml->failed;
}

static bool emit_item(json_object *item, void *context)
{
    struct yaml_writer *yaml = context;
    emit_value(yaml, item);
    return !yaml->failed;
}

/* Closes all that emit_head opened. The document ends with an explicit "...", which is what tells a whole
 * file from one that was cut off between two lines. */
static void emit_end(struct yaml_writer *yaml)
{
    emit(yaml, yaml_sequence_end_event_initialize(&yaml->event));
    emit(yaml, yaml_mapping_end_event_initialize(&yaml->event));
    emit(yaml, yaml_document_end_event_initialize(&yaml->event, false));
    emit(yaml, yaml_stream_end_event_initialize(&yaml->event));
}

int hwt_write_yaml(const struct view *view, FILE *stream, [[maybe_unused]] bool colour)
{
    const int unlimited = -1;
    struct yaml_writer yaml = {.view = view};
    if (!yaml_emitter_initialize(&yaml.emitter))
        return -ENOMEM;

    yaml_emitter_set_output_file(&yaml.emitter, stream);
    yaml_emitter_set_unicode(&yaml.emitter, true);
    yaml_emitter_set_width(&yaml.emitter, unlimited);

    int result = hwt_walk_view(view, emit_head, emit_item, &yaml);
    if (result == 0)
        emit_end(&yaml);

    yaml_emitter_delete(&yaml.emitter);
    return yaml.failed ? -ENOMEM : result;
}
