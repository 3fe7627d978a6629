/* A view as JSON, with each item of its list on a line of its own. */
#include "format/tree.h"

struct json_writer {
    const struct view *view;
    FILE *stream;
    bool has_written_item;
};

/* Inside an HTML page every "<" is escaped, so that no name can close the script element. */
static void write_text(const struct json_writer *json, const char *text, size_t length)
{
    while (json->view->is_for_charts) {
        size_t plain = strcspn(text, "<");
        if (plain >= length)
            break;
        fprintf(json->stream, "%.*s\\u003c", (int)plain, text);
        text += plain + 1;
        length -= plain + 1;
    }

    fwrite(text, 1, length, json->stream);
}

/* The text belongs to the object. nullptr if memory runs out. */
static const char *text_of(json_object *object, size_t *length)
{
    return json_object_to_json_string_length(object, JSON_C_TO_STRING_NOSLASHESCAPE, length);
}

static bool write_head(json_object *head, void *context)
{
    const struct json_writer *json = context;
    size_t length = 0;
    const char *text = text_of(head, &length);
    if (!text)
        return false;

    /* Leave off the closing brace, since the list of items is the object's last key. */
    write_text(json, text, length - 1);
    fprintf(json->stream, ",\"%s\":[", json->view->list_key);
    return true;
}

static bool write_item(json_object *item, void *context)
{
    struct json_writer *json = context;
    size_t length = 0;
    const char *text = text_of(item, &length);
    if (!text)
        return false;

    if (json->has_written_item)
        fputc(',', json->stream);
    if (!json->view->on_one_line)
        fputc('\n', json->stream);
    write_text(json, text, length);
    json->has_written_item = true;
    return true;
}

static int write_view(const struct view *view, FILE *stream)
{
    struct json_writer json = {.view = view, .stream = stream};
    int result = hwt_walk_view(view, write_head, write_item, &json);

    fputs(view->on_one_line ? "]}\n" : "\n]}\n", stream);
    return result;
}

int hwt_write_json(const struct view *view, FILE *stream, [[maybe_unused]] bool colour)
{
    return write_view(view, stream);
}

int hwt_write_json_for_html(const struct view *view, FILE *stream)
{
    struct view for_charts = *view;
    for_charts.is_for_charts = true;
    return write_view(&for_charts, stream);
}
