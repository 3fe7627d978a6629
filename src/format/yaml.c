/* A view as YAML: the same tree as the JSON. Every string is quoted, so that "no" and "1e3" stay text. */
#include "format/tree.h"

#include <yaml.h>

struct yaml_writer {
    const struct view *view;
    yaml_emitter_t emitter;
    yaml_event_t event;
};

/* `made` is the result of initialising the writer's event. */
static bool emit(struct yaml_writer *yaml, int made)
{
    return made && yaml_emitter_emit(&yaml->emitter, &yaml->event);
}

static bool emit_scalar(struct yaml_writer *yaml, const char *text, bool quoted)
{
    return emit(yaml, yaml_scalar_event_initialize(
                          &yaml->event, NULL, NULL, (const yaml_char_t *)text, -1, !quoted, quoted,
                          quoted ? YAML_DOUBLE_QUOTED_SCALAR_STYLE : YAML_PLAIN_SCALAR_STYLE));
}

static bool start_mapping(struct yaml_writer *yaml)
{
    return emit(yaml,
                yaml_mapping_start_event_initialize(&yaml->event, NULL, NULL, 1, YAML_BLOCK_MAPPING_STYLE));
}

static bool start_sequence(struct yaml_writer *yaml, bool inline_style)
{
    return emit(yaml, yaml_sequence_start_event_initialize(&yaml->event, NULL, NULL, 1,
                                                           inline_style ? YAML_FLOW_SEQUENCE_STYLE
                                                                        : YAML_BLOCK_SEQUENCE_STYLE));
}

static bool emit_value(struct yaml_writer *yaml, json_object *value);

static bool emit_pairs(struct yaml_writer *yaml, json_object *object)
{
    struct json_object_iterator end = json_object_iter_end(object);
    for (struct json_object_iterator pair = json_object_iter_begin(object);
         !json_object_iter_equal(&pair, &end); json_object_iter_next(&pair))
        if (!emit_scalar(yaml, json_object_iter_peek_name(&pair), false) ||
            !emit_value(yaml, json_object_iter_peek_value(&pair)))
            return false;
    return true;
}

static bool emit_value(struct yaml_writer *yaml, json_object *value)
{
    if (json_object_is_type(value, json_type_object))
        return start_mapping(yaml) && emit_pairs(yaml, value) &&
               emit(yaml, yaml_mapping_end_event_initialize(&yaml->event));
    if (!json_object_is_type(value, json_type_array)) {
        const char *text = value ? json_object_get_string(value) : "null";
        return text && emit_scalar(yaml, text, json_object_is_type(value, json_type_string));
    }
    bool written =
        start_sequence(yaml, !json_object_is_type(json_object_array_get_idx(value, 0), json_type_object));
    for (size_t i = 0; written && i < json_object_array_length(value); i++)
        written = emit_value(yaml, json_object_array_get_idx(value, i));
    return written && emit(yaml, yaml_sequence_end_event_initialize(&yaml->event));
}

static bool emit_part(json_object *object, long index, void *context)
{
    struct yaml_writer *yaml = context;
    if (index >= 0)
        return emit_value(yaml, object);
    return emit(yaml, yaml_stream_start_event_initialize(&yaml->event, YAML_UTF8_ENCODING)) &&
           emit(yaml, yaml_document_start_event_initialize(&yaml->event, NULL, NULL, NULL, 0)) &&
           start_mapping(yaml) && emit_pairs(yaml, object) &&
           emit_scalar(yaml, yaml->view->list_key, false) && start_sequence(yaml, false);
}

int hwt_write_yaml(const struct view *view, FILE *stream, bool colour)
{
    (void)colour;
    struct yaml_writer yaml = {.view = view};
    if (!yaml_emitter_initialize(&yaml.emitter))
        return -ENOMEM;
    yaml_emitter_set_output_file(&yaml.emitter, stream);
    yaml_emitter_set_unicode(&yaml.emitter, 1);
    yaml_emitter_set_width(&yaml.emitter, -1);
    /* The closing "..." is what tells a whole file from one cut off between two lines. */
    bool written = hwt_walk_view(view, emit_part, &yaml) == 0 &&
                   emit(&yaml, yaml_sequence_end_event_initialize(&yaml.event)) &&
                   emit(&yaml, yaml_mapping_end_event_initialize(&yaml.event)) &&
                   emit(&yaml, yaml_document_end_event_initialize(&yaml.event, 0)) &&
                   emit(&yaml, yaml_stream_end_event_initialize(&yaml.event));
    yaml_emitter_delete(&yaml.emitter);
    return written ? 0 : -ENOMEM;
}
