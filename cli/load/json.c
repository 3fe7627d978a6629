/* JSON documents, one after another. json-c parses every key and value; this file only steps over the
 * punctuation of the document itself and of its list of results. */
#include "load.h"

/* A step's result when the input ends too soon. Otherwise it is 0 or a negative errno. */
enum { CUT_OFF = 1 };

struct json_parser {
    struct loading *loading;
    json_tokener *tokener;
};

/* What is known of a value that goes on over several buffers. */
struct growth {
    size_t containers;
    size_t bytes;
    bool in_text;
    bool escaped;
};

/* The next byte that is not a blank, or EOF. */
static int peek(struct loading *loading)
{
    while (hwt_has_input(loading)) {
        loading->next += strspn(loading->buffer + loading->next, BLANKS);
        if (loading->next < loading->end)
            return (unsigned char)loading->buffer[loading->next];
    }
    return EOF;
}

static bool skip_if(struct loading *loading, char wanted)
{
    bool found = peek(loading) == wanted;
    loading->next += found;
    return found;
}

static int reject(struct loading *loading, enum json_tokener_error problem)
{
    if (!hwt_has_input(loading))
        return CUT_OFF;
    return FAIL(loading->error, EINVAL, "it is not valid JSON: %s on line %zu",
                json_tokener_error_desc(problem), hwt_input_line(loading));
}

static void measure(struct growth *growth, const char *bytes, size_t length)
{
    growth->bytes += length;
    for (const char *byte = bytes; byte < bytes + length; byte++) {
        if (*byte == '"' && !growth->escaped)
            growth->in_text = !growth->in_text;
        growth->escaped = *byte == '\\' && !growth->escaped;
        growth->containers += !growth->in_text && (*byte == '{' || *byte == '[');
    }
}

static int parse_value(const struct json_parser *parser, json_object **value)
{
    struct loading *loading = parser->loading;
    struct growth growth = {0};
    json_tokener_reset(parser->tokener);
    while (hwt_has_input(loading)) {
        const char *bytes = loading->buffer + loading->next;
        size_t length = loading->end - loading->next;
        *value = json_tokener_parse_ex(parser->tokener, bytes, (int)length);
        enum json_tokener_error problem = json_tokener_get_error(parser->tokener);
        if (problem != json_tokener_continue) {
            loading->next += json_tokener_get_parse_end(parser->tokener);
            return problem == json_tokener_success ? 0 : reject(loading, problem);
        }

        loading->next = loading->end;
        measure(&growth, bytes, length);
        int result = hwt_check_growth(loading, growth.containers, growth.bytes);
        if (result < 0)
            return result;
    }
    return CUT_OFF;
}

/* After the list's opening bracket. */
static int parse_results(const struct json_parser *parser)
{
    struct loading *loading = parser->loading;
    while (!skip_if(loading, ']')) {
        json_object *item = NULL;
        int result = parse_value(parser, &item);
        if (result == 0)
            result = hwt_take_result(loading, item);
        json_object_put(item);
        if (result != 0)
            return result;
        if (!skip_if(loading, ',') && peek(loading) != ']')
            return reject(loading, json_tokener_error_parse_array);
    }
    return 0;
}

/* The results leave an empty list in the head. */
static int parse_member(const struct json_parser *parser, const char *key, json_object *head)
{
    struct loading *loading = parser->loading;
    bool is_results = strcmp(key, RESULTS_KEY) == 0;
    if (is_results && json_object_object_get_ex(head, key, NULL))
        return FAIL(loading->error, EINVAL, "\"" RESULTS_KEY "\" is given twice");

    json_object *value = NULL;
    int result = 0;
    if (is_results && skip_if(loading, '[')) {
        value = json_object_new_array();
        result = value ? parse_results(parser) : OUT_OF_MEMORY(loading->error);
    } else {
        result = parse_value(parser, &value);
    }
    if (result == 0 && json_object_object_add(head, key, value) != 0)
        result = OUT_OF_MEMORY(loading->error);
    if (result != 0)
        json_object_put(value);
    return result;
}

static int parse_members(const struct json_parser *parser, json_object *head)
{
    struct loading *loading = parser->loading;
    size_t start = loading->earlier_bytes + loading->next;
    for (size_t members = 0; !skip_if(loading, '}'); members++) {
        json_object *key = NULL;
        int result = hwt_check_growth(loading, members, loading->earlier_bytes + loading->next - start);
        if (result == 0)
            result = parse_value(parser, &key);
        if (result == 0 && !json_object_is_type(key, json_type_string))
            result = reject(loading, json_tokener_error_parse_object_key_name);
        if (result == 0 && !skip_if(loading, ':'))
            result = reject(loading, json_tokener_error_parse_object_key_sep);
        if (result == 0)
            result = parse_member(parser, json_object_get_string(key), head);
        json_object_put(key);
        if (result != 0)
            return result;
        if (!skip_if(loading, ',') && peek(loading) != '}')
            return reject(loading, json_tokener_error_parse_object_value_sep);
    }
    return 0;
}

static int parse_document(const struct json_parser *parser)
{
    struct loading *loading = parser->loading;
    if (!skip_if(loading, '{'))
        return reject(loading, json_tokener_error_parse_unexpected);

    json_object *head = json_object_new_object();
    int result = head ? parse_members(parser, head) : OUT_OF_MEMORY(loading->error);
    if (result == 0)
        result = hwt_take_document(loading, head);
    json_object_put(head);
    return result;
}

int hwt_parse_json(struct loading *loading)
{
    struct json_parser parser = {loading, json_tokener_new_ex(DEEPEST_NESTING)};
    if (!parser.tokener)
        return OUT_OF_MEMORY(loading->error);

    int result = 0;
    while (result == 0 && peek(loading) != EOF)
        result = parse_document(&parser);
    json_tokener_free(parser.tokener);
    return result == CUT_OFF ? hwt_take_truncation(loading, "it is truncated") : result;
}
