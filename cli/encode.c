/* hwtally encode: the fields of perf_event_attr that an event's name stands for. */
#include "commands.h"

#include "format/tree.h"
#include "plan/diagnosis.h"

#include <inttypes.h>

struct field {
    const char *name;
    uint64_t value;
    bool hexadecimal;
};

enum { MOST_FIELDS = 16, EXIT_NO_ENCODING = 1 };

/* An event has a line for each PMU that can count it, or one line that says why it has no encoding here. */
struct line {
    const struct event *event;
    const char *pmu; /* nullptr unless the event has several */
    struct field fields[MOST_FIELDS];
    size_t field_count;
    const char *reason; /* nullptr if there is an encoding */
};

struct encodings {
    struct event_list list;
    struct line *lines;
    size_t count;
};

static const char help[] =
    "Usage: hwtally encode [OPTION...] EVENT...\n"
    "Shows what each name means to perf_event_open: its type and config, and any other field that is "
    "set.\n\n" OUTPUT_HELP
    "\nExit status: 0, or 1 if an event has no encoding on this machine, or 2 if one is misspelt.\n";

static const struct option words[] = {OUTPUT_OPTIONS, {}};

static void add_field(struct line *line, struct field field)
{
    line->fields[line->field_count++] = field;
}

static void add_fields(struct line *line, const struct encoding *part)
{
    struct perf_event_attr attr;
    hwt_event_attr(line->event, part, &attr);
    add_field(line, (struct field){"type", attr.type, false});
    add_field(line, (struct field){"config", attr.config, true});

    bool breakpoint = attr.type == PERF_TYPE_BREAKPOINT;
    const struct field shown_if_set[] = {
        {breakpoint ? "bp_addr" : "config1", attr.config1, true},
        {breakpoint ? "bp_len" : "config2", attr.config2, true},
        {"bp_type", attr.bp_type, false},
        {"exclude_user", attr.exclude_user, false},
        {"exclude_kernel", attr.exclude_kernel, false},
        {"exclude_hv", attr.exclude_hv, false},
        {"exclude_idle", attr.exclude_idle, false},
        {"exclude_host", attr.exclude_host, false},
        {"exclude_guest", attr.exclude_guest, false},
        {"pinned", attr.pinned, false},
        {"exclusive", attr.exclusive, false},
    };
    for (size_t i = 0; i < LENGTH(shown_if_set); i++)
        if (shown_if_set[i].value)
            add_field(line, shown_if_set[i]);

    if (line->event->part_count > 1)
        line->pmu = part->pmu->name;
}

static void add_lines(struct encodings *encodings, const struct event *event)
{
    size_t line_count = event->part_count > 0 ? event->part_count : 1;
    for (size_t i = 0; i < line_count; i++) {
        struct line *line = POOL_APPEND(&encodings->list.pool, encodings->lines, encodings->count);
        if (!line)
            return;

        line->event = event;
        if (event->kind == KIND_TOOL)
            line->reason = "it is measured without perf_event_open";
        else if (event->part_count > 0)
            add_fields(line, &event->parts[i]);
        else
            line->reason = hwt_diagnose_obstacle(&encodings->list, event->obstacle, false).reason;

        /* A tracepoint's type is known even if its id cannot be read. */
        if (line->reason && event->kind == KIND_TRACEPOINT)
            add_field(line, (struct field){"type", PERF_TYPE_TRACEPOINT, false});
    }
}

static const char *encoding_text(struct pool *pool, const struct line *line)
{
    const char *text = "";
    for (size_t i = 0; i < line->field_count; i++) {
        const struct field *field = &line->fields[i];
        if (field->hexadecimal)
            text = hwt_pool_text(pool, "%s %s=0x%" PRIx64, text, field->name, field->value);
        else
            text = hwt_pool_text(pool, "%s %s=%" PRIu64, text, field->name, field->value);
    }

    if (line->pmu)
        text = hwt_pool_text(pool, "%s pmu=%s", text, line->pmu);
    if (line->event->scale != 1)
        text = hwt_pool_text(pool, "%s scale=%.17g unit=%s", text, line->event->scale, line->event->unit);
    if (line->reason)
        text = hwt_pool_text(pool, "%s unavailable: %s", text, line->reason);

    /* Leave out the space before the first item. */
    return *text ? text + 1 : text;
}

static void lay_out(const void *subject, struct page *page)
{
    const struct encodings *encodings = subject;
    hwt_page_grid(page);
    hwt_page_column(page, "event", ALIGN_LEFT);
    hwt_page_column(page, "encoding", ALIGN_LEFT);

    for (size_t i = 0; i < encodings->count; i++) {
        hwt_page_cell(page, TONE_PLAIN, encodings->lines[i].event->name);
        hwt_page_cell(page, TONE_PLAIN, encoding_text(&page->pool, &encodings->lines[i]));
    }
}

/* Takes the place of the table. Scripts read the lines, so they are neither aligned nor wrapped. */
static void draw_lines(struct page *page, FILE *stream, const void *)
{
    for (size_t i = 0; i < page->blocks->cell_count; i++) {
        bool ends_row = i % 2 == 1;
        fprintf(stream, "%s%c", page->blocks->cells[i].text, ends_row ? '\n' : ' ');
    }
}

static int write_lines(const struct view *view, FILE *stream, [[maybe_unused]] bool colour)
{
    return hwt_draw_page(view, stream, draw_lines, nullptr);
}

static void put_head([[maybe_unused]] const void *subject, struct tree *tree, json_object *object)
{
    hwt_put_format(tree, object, "hwtally-encode");
}

static void put_line(const void *subject, size_t index, struct tree *tree, json_object *object)
{
    const struct line *line = &((const struct encodings *)subject)->lines[index];
    hwt_put_text(tree, object, "name", line->event->name);
    for (size_t i = 0; i < line->field_count; i++)
        hwt_put_number(tree, object, line->fields[i].name, line->fields[i].value);
    hwt_put_text(tree, object, "pmu", line->pmu);
    hwt_put_text(tree, object, "unit", line->event->unit);
    hwt_put_number(tree, object, "scale", line->event->scale);
    hwt_put_text(tree, object, "reason", line->reason);
}

static int encode_all(struct encodings *encodings, char **operands, size_t count, hwtally_error *error)
{
    for (size_t i = 0; i < count; i++) {
        int result = hwt_parse_events(&encodings->list, operands[i], error);
        if (result < 0)
            return result;
    }

    for (size_t i = 0; i < encodings->list.count; i++)
        add_lines(encodings, &encodings->list.events[i]);
    if (encodings->list.pool.failed)
        return OUT_OF_MEMORY(error);
    return 0;
}

static int write_encodings(const struct encodings *encodings, struct options *options)
{
    if (hwt_output_writer(&options->output) == hwt_write_table)
        options->output.write = write_lines;

    struct view view = {.subject = encodings,
                        .lay_out = lay_out,
                        .head = put_head,
                        .list_key = "events",
                        .item_count = encodings->count,
                        .item = put_line};
    return hwt_output_write(&options->output, &view, &options->error);
}

static int exit_status_for(const struct encodings *encodings)
{
    for (size_t i = 0; i < encodings->count; i++)
        if (encodings->lines[i].reason)
            return EXIT_NO_ENCODING;
    return 0;
}

static int run(void *state, struct options *options, char **operands, size_t count)
{
    struct encodings *encodings = state;
    if (count == 0)
        return FAIL(&options->error, EINVAL, "encode needs an event, such as cycles:u");

    int result = encode_all(encodings, operands, count, &options->error);
    if (result == 0)
        result = write_encodings(encodings, options);
    if (result == 0)
        result = exit_status_for(encodings);

    hwt_pool_free(&encodings->list.pool);
    return result;
}

const struct subcommand encode_command = {
    .name = "encode",
    .summary = "what an event's name means to the kernel",
    .syntax = {.letters = ":o:h", .words = words, .help = help},
    .state_size = sizeof(struct encodings),
    .failure_status = EXIT_TROUBLE,
    .run = run,
};
