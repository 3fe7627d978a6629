/* The grammar of a list: events and {groups}, separated by commas or line ends. */
#include "event/length.h"
#include "event/modifiers.h"
#include "event/resolve.h"

struct parser {
    struct event_list *list;
    hwtally_error *error;
    const char *next;
    unsigned groups;
};

static void skip_blanks(struct parser *parser)
{
    parser->next += strspn(parser->next, BLANKS);
}

static const char *take_word(struct parser *parser)
{
    size_t length = hwt_event_length(parser->next);
    const char *word = hwt_trimmed(&parser->list->pool, parser->next, length);
    parser->next += length;
    return word;
}

static int parse_event(struct parser *parser)
{
    const char *text = take_word(parser);
    if (parser->list->pool.failed)
        return OUT_OF_MEMORY(parser->error);

    if (!*text)
        return FAIL(parser->error, EINVAL, "the list of events has an empty name; look for a stray comma");
    if (strlen(text) > EVENT_NAME_MAX_BYTES)
        return FAIL(parser->error, E2BIG, "the event '%.40s...' is longer than %d bytes", text,
                    EVENT_NAME_MAX_BYTES);

    return hwt_resolve(parser->list, text, parser->error);
}

/* Moves to the next item and says whether there must be one. A comma needs an item after it. A line end does
 * not if the list or the group ends there. */
static bool take_separator(struct parser *parser)
{
    parser->next += strspn(parser->next, " \t");
    bool line_ended = *parser->next == '\r' || *parser->next == '\n';
    skip_blanks(parser);

    if (*parser->next == ',') {
        parser->next++;
        return true;
    }
    return line_ended && *parser->next && *parser->next != '}';
}

/* From the opening brace to the closing one. */
static int parse_group_members(struct parser *parser)
{
    parser->next++;

    do {
        skip_blanks(parser);
        if (*parser->next == '{')
            return FAIL(parser->error, EINVAL, "groups of events cannot be nested");
        int result = parse_event(parser);
        if (result < 0)
            return result;
    } while (take_separator(parser));

    if (*parser->next != '}')
        return FAIL(parser->error, EINVAL, "a group of events lacks its closing '}'");
    parser->next++;
    return 0;
}

static int parse_group(struct parser *parser)
{
    size_t first = parser->list->count;
    int result = parse_group_members(parser);
    if (result < 0)
        return result;

    unsigned modifiers = 0;
    const char *suffix = take_word(parser);
    if (*suffix && (*suffix != ':' || !hwt_parse_modifiers(suffix + 1, &modifiers)))
        return FAIL(parser->error, EINVAL, "'%.100s' after a group is not a colon and modifiers (%s)", suffix,
                    hwt_modifier_letters);

    parser->groups++;
    for (size_t i = first; i < parser->list->count; i++) {
        parser->list->events[i].group = parser->groups;
        parser->list->events[i].modifiers |= modifiers;
    }
    return 0;
}

static int parse_items(struct parser *parser)
{
    do {
        skip_blanks(parser);

        int result;
        if (*parser->next == '{')
            result = parse_group(parser);
        else
            result = parse_event(parser);
        if (result != 0)
            return result;
    } while (take_separator(parser));

    return 0;
}

int hwt_parse_events(struct event_list *list, const char *text, hwtally_error *error)
{
    if (!text)
        text = "@default";
    if (strnlen(text, EVENT_LIST_MAX_BYTES + 1) > EVENT_LIST_MAX_BYTES)
        return FAIL(error, E2BIG, "the list of events is longer than %d bytes", EVENT_LIST_MAX_BYTES);

    const char *after_mark = hwt_after(text, BYTE_ORDER_MARK);
    struct parser parser = {.list = list, .error = error, .next = after_mark ? after_mark : text};
    size_t first_added = list->count;
    int result = parse_items(&parser);
    if (list->pool.failed)
        return OUT_OF_MEMORY(error);
    if (result == 0 && *parser.next)
        return FAIL(error, EINVAL, "unexpected '%c' in the list of events", *parser.next);

    /* Only now are names and units final: a PMU's terms and files can change both. */
    for (size_t i = first_added; i < list->count; i++)
        list->events[i].quantity = hwt_quantity_of(list->events[i].name, list->events[i].unit);
    return result;
}
