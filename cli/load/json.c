/* JSON documents, one after another. json-c parses every key and value; this file only steps over the
 * punctuation of the document itself and of its list of results. */
#include "load/json.h"

/* The parsing functions give this if the input ends too soon, and otherwise 0 or a negative errno. */
enum { TRUNCATED = 1 };

struct json_parser {
    struct input *input;
    struct collector *collector;
    hwtally_error *error;
    json_tokener *tokener;
};

/* The size so far of a value that goes on over several buffers, for hwt_check_growth. */
struct growth {
    size_t containers;
    size_t bytes;
    bool in_string;
    bool after_backslash;
};

/* Skips blanks, and gives the next byte or EOF. */
static int peek(struct input *input)
{
    while (hwt_input_fill(input)) {
        input->next += strspn(input->buffer + input->next, BLANKS);
        if (input->next < input->end)
            return (unsigned char)input->buffer[input->next];
    }
    return EOF;
}

static bool skip_if(struct input *input, char wanted)
{
    if (peek(input) != wanted)
        return false;

    input->next++;
    return true;
}

/* Skips the comma after an item. False if there is neither that nor the closing bracket. */
static bool end_item(struct input *input, char closing_bracket)
{
    if (skip_if(input, ','))
        return true;
    return peek(input) == closing_bracket;
}

static int reject(const struct json_parser *parser, enum json_tokener_error problem)
{
    if (!hwt_input_fill(parser->input))
        return TRUNCATED;
    return FAIL(parser->error, EINVAL, "it is not valid JSON: %s on line %zu",
                json_tokener_error_desc(problem), hwt_input_line(parser->input));
}

static void measure_growth(struct growth *growth, const char *bytes, size_t length)
{
    growth->bytes += length;

    for (const char *byte = bytes; byte < bytes + length; byte++) {
        if (*byte == '"' && !growth->after_backslash)
            growth->in_string = !growth->in_string;
        growth->after_backslash = *byte == '\\' && !growth->after_backslash;
        if (!growth->in_string && (*byte == '{' || *byte == '['))
            growth->containers++;
    }
}

static int parse_value(const struct json_parser *parser, json_object **value)
{
    struct input *input = parser->input;
    struct growth growth = {};
    json_tokener_reset(parser->tokener);

    while (hwt_input_fill(input)) {
        const char *bytes = input->buffer + input->next;
        size_t length = input->end - input->next;
        *value = json_tokener_parse_ex(parser->tokener, bytes, (int)length);

        enum json_tokener_error problem = json_tokener_get_error(parser->tokener);
        if (problem != json_tokener_continue) {
            input->next += json_tokener_get_parse_end(parser->tokener);
            if (problem != json_tokener_success)
                return reject(parser, problem);
            return 0;
        }

        input->next = input->end;
        measure_growth(&growth, bytes, length);
        int result = hwt_check_growth(growth.containers, growth.bytes, parser->error);
        if (result < 0)
            return result;
    }
    return TRUNCATED;
}

/* Starts after the list's opening bracket. */
static int parse_results(const struct json_parser *parser)
{
    while (!skip_if(parser->input, ']')) {
        json_object *item = nullptr;
        int result = parse_value(parser, &item);
        if (result == 0)
            result = hwt_collector_add_result(parser->collector, item);
        json_object_put(item);
        if (result != 0)
            return result;

        if (!end_item(parser->input, ']'))
            return reject(parser, json_tokener_error_parse_array);
    }
    return 0;
}

/* The results go to the collector, and their value is then an empty list. */
static int parse_results_or_value(const struct json_parser *parser, json_object **value)
{
    if (!skip_if(parser->input, '['))
        return parse_value(parser, value);

    *value = json_object_new_array();
    if (!*value)
        return OUT_OF_MEMORY(parser->error);
    return parse_results(parser);
}

/* Parses what follows a key, and adds it to the head. */
static int parse_after_key(const struct json_parser *parser, json_object *key_object, json_object *head)
{
    if (!json_object_is_type(key_object, json_type_string))
        return reject(parser, json_tokener_error_parse_object_key_name);
    if (!skip_if(parser->input, ':'))
        return reject(parser, json_tokener_error_parse_object_key_sep);

    const char *key = json_object_get_string(key_object);
    bool is_results = hwt_is_results_key(key);
    if (is_results && json_object_object_get_ex(head, key, nullptr))
        return FAIL(parser->error, EINVAL, "\"%s\" is given twice", key);

    json_object *value = nullptr;
    int result = 0;
    if (is_results)
        result = parse_results_or_value(parser, &value);
    else
        result = parse_value(parser, &value);

    if (result == 0 && json_object_object_add(head, key, value) != 0)
        result = OUT_OF_MEMORY(parser->error);
    if (result != 0)
        json_object_put(value);
    return result;
}

/* Starts after the document's opening brace. */
static int parse_members(const struct json_parser *parser, json_object *head)
{
    struct input *input = parser->input;
    size_t start = hwt_input_offset(input);

    for (size_t members = 0; !skip_if(input, '}'); members++) {
        int result = hwt_check_growth(members, hwt_input_offset(input) - start, parser->error);
        if (result < 0)
            return result;

        json_object *key = nullptr;
        result = parse_value(parser, &key);
        if (result == 0)
            result = parse_after_key(parser, key, head);
        json_object_put(key);
        if (result != 0)
            return result;

        if (!end_item(input, '}'))
            return reject(parser, json_tokener_error_parse_object_value_sep);
    }
    return 0;
}

static int parse_document(const struct json_parser *parser)
{
    if (!skip_if(parser->input, '{'))
        return reject(parser, json_tokener_error_parse_unexpected);
    json_object *head = json_object_new_object();
    if (!head)
        return OUT_OF_MEMORY(parser->error);

    int result = parse_members(parser, head);
    if (result == 0)
        result = hwt_collector_end_document(parser->collector, head);

    json_object_put(head);
    return result;
}

int hwt_parse_json(struct input *input, struct collector *collector)
{
    struct json_parser parser = {.input = input, .collector = collector, .error = collector->error};
    parser.tokener = json_tokener_new_ex(DEEPEST_NESTING);
    if (!parser.tokener)
        return OUT_OF_MEMORY(parser.error);

    int result = 0;
    while (result == 0 && peek(input) != EOF)
        result = parse_document(&parser);
    json_tokener_free(parser.tokener);

    if (result == TRUNCATED)
        return hwt_collector_end_truncated(collector, "it is truncated");
    return result;
}
