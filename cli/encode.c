/* hwtally encode */
#include "commands.h"

#include "format/tree.h"
#include "plan/diagnosis.h"

#include <inttypes.h>

struct field {
    const char *name;
    uint64_t value;
    bool hexadecimal;
};

enum { MOST_FIELDS = 16 };

/* One part of an event, or an event that has none on this machine. */
struct line {
    const struct event *event;
    const char *pmu;
    struct field fields[MOST_FIELDS];
    size_t field_count;
    const char *reason;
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

static void add_fields(struct line *line, const struct encoding *part)
{
    struct perf_event_attr attr;
    hwt_event_attr(line->event, part, &attr);
    bool breakpoint = attr.type == PERF_TYPE_BREAKPOINT;
    const struct field fields[] = {
        {"type", attr.type, false},
        {"config", attr.config, true},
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
    for (size_t i = 0; i < LENGTH(fields); i++)
        if (i < 2 || fields[i].value)
            line->fields[line->field_count++] = fields[i];
    line->pmu = line->event->part_count > 1 ? part->pmu->name : NULL;
}

static void add_lines(struct encodings *encodings, const struct event *event)
{
    for (size_t i = 0; i == 0 || i < event->part_count; i++) {
        struct line *line = POOL_APPEND(&encodings->list.pool, encodings->lines, encodings->count);
        if (!line)
            return;
        line->event = event;
        if (event->kind == KIND_TOOL)
            line->reason = "it is measured without perf_event_open";
        else if (event->part_count)
            add_fields(line, &event->parts[i]);
        else
            line->reason = hwt_diagnose_obstacle(&encodings->list, event->obstacle, false).reason;
        if (line->reason && event->kind == KIND_TRACEPOINT)
            line->fields[line->field_count++] = (struct field){"type", PERF_TYPE_TRACEPOINT, false};
    }
}

static const char *encoding_text(struct pool *pool, const struct line *line)
{
    const char *text = "";
    for (const struct field *field = line->fields; field != END_OF(line->fields, line->field_count); field++)
        text = field->hexadecimal ? hwt_pool_text(pool, "%s %s=0x%" PRIx64, text, field->name, field->value)
                                  : hwt_pool_text(pool, "%s %s=%" PRIu64, text, field->name, field->value);
    if (line->pmu)
        text = hwt_pool_text(pool, "%s pmu=%s", text, line->pmu);
    if (line->event->scale != 1)
        text = hwt_pool_text(pool, "%s scale=%.17g unit=%s", text, line->event->scale, line->event->unit);
    if (line->reason)
        text = hwt_pool_text(pool, "%s unavailable: %s", text, line->reason);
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

/* A line each, neither aligned nor wrapped, since scripts read them. */
static void draw_lines(struct page *page, FILE *stream, const void *unused)
{
    (void)unused;
    for (size_t i = 0; i < page->blocks->cell_count; i++)
        fprintf(stream, "%s%c", page->blocks->cells[i].text, i % 2 ? '\n' : ' ');
}

static int write_lines(const struct view *view, FILE *stream, bool colour)
{
    (void)colour;
    return hwt_draw_page(view, stream, draw_lines, NULL);
}

static void put_head(const void *subject, struct tree *tree, json_object *object)
{
    (void)subject;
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

static int run(void *state, struct options *options, char **operands, size_t count)
{
    struct encodings *encodings = state;
    int result = count ? 0 : FAIL(&options->error, EINVAL, "encode needs an event, such as cycles:u");
    for (size_t i = 0; i < count && result == 0; i++)
        result = hwt_parse_events(&encodings->list, operands[i], &options->error);
    for (size_t i = 0; i < encodings->list.count && result == 0; i++)
        add_lines(encodings, &encodings->list.events[i]);
    if (hwt_output_writer(&options->output) == hwt_write_table)
        options->output.write = write_lines;
    struct view view = {.subject = encodings,
                        .lay_out = lay_out,
                        .head = put_head,
                        .list_key = "events",
                        .item_count = encodings->count,
                        .item = put_line};
    if (result == 0)
        result = encodings->list.pool.failed ? OUT_OF_MEMORY(&options->error)
                                             : hwt_output_write(&options->output, &view, &options->error);
    for (size_t i = 0; i < encodings->count && result == 0; i++)
        result = encodings->lines[i].reason != NULL;
    hwt_pool_free(&encodings->list.pool);
    return result;
}

const struct subcommand encode_command = {"encode",
                                          "what an event's name means to the kernel",
                                          {":o:h", (const struct option[]){OUTPUT_OPTIONS, {0}}, help, NULL},
                                          sizeof(struct encodings),
                                          EXIT_TROUBLE,
                                          run};
