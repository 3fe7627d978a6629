/* A view as JSON, with each item of its list on a line of its own. */
#include "format/tree.h"

struct json_writer {
    const struct view *view;
    FILE *stream;
};

static void write_text(const struct json_writer *json, const char *text, size_t length)
{
    while (length) {
        size_t plain = json->view->is_for_charts ? strcspn(text, "<") : length;
        if (plain >= length) {
            fwrite(text, 1, length, json->stream);
            return;
        }
        fprintf(json->stream, "%.*s\\u003c", (int)plain, text);
        text += plain + 1;
        length -= plain + 1;
    }
}

static bool write_object(json_object *object, long index, void *context)
{
    const struct json_writer *json = context;
    size_t length = 0;
    const char *text = json_object_to_json_string_length(object, JSON_C_TO_STRING_NOSLASHESCAPE, &length);
    if (!text)
        return false;
    if (index < 0) {
        /* The list goes in before the head's closing brace. */
        write_text(json, text, length - 1);
        fprintf(json->stream, ",\"%s\":[", json->view->list_key);
        return true;
    }
    fprintf(json->stream, "%s%s", index ? "," : "", json->view->on_one_line ? "" : "\n");
    write_text(json, text, length);
    return true;
}

static int write_view(const struct view *view, FILE *stream)
{
    int result = hwt_walk_view(view, write_object, &(struct json_writer){view, stream});
    fputs(view->on_one_line ? "]}\n" : "\n]}\n", stream);
    return result;
}

int hwt_write_json(const struct view *view, FILE *stream, bool colour)
{
    (void)colour;
    return write_view(view, stream);
}

int hwt_write_json_for_html(const struct view *view, FILE *stream)
{
    struct view for_charts = *view;
    for_charts.is_for_charts = true;
    return write_view(&for_charts, stream);
}
