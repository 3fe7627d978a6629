/* hwtally list: the events of this machine, and whether this user can count each. */
#include "commands.h"

#include "event/metric.h"
#include "event/modifiers.h"
#include "event/presets.h"
#include "format/tree.h"

enum { OPTION_NAMES = FIRST_OWN_OPTION };

struct listing {
    bool only_names;
    bool with_legend; /* of the presets, modifiers and metrics */
    struct pool *pool;
    hwtally_description *events;
    size_t count;
};

static const char help[] =
    "Usage: hwtally list [OPTION...] [PATTERN]\n"
    "Lists the events, and tries each for this user. PATTERN is a glob, a part of a name, or a kind:\n"
    "hardware, cache, software, tracepoint, pmu, vendor or tool.\n\n"
    "      --names             only the names, one a line, presets included\n" OUTPUT_HELP;

static const struct option words[] = {{"names", no_argument, nullptr, OPTION_NAMES}, OUTPUT_OPTIONS, {}};

static int take_option(void *state, int option, [[maybe_unused]] const char *value, struct options *)
{
    struct listing *listing = state;
    if (option == OPTION_NAMES)
        listing->only_names = true;
    return 0;
}

static int keep_event(const hwtally_description *event, void *context)
{
    struct listing *listing = context;
    hwtally_description *kept = POOL_APPEND(listing->pool, listing->events, listing->count);
    if (!kept)
        return -ENOMEM;

    *kept = *event;
    kept->name = hwt_pool_copy(listing->pool, event->name);
    kept->description = hwt_pool_copy(listing->pool, event->description);
    kept->unit = hwt_pool_copy(listing->pool, event->unit);
    kept->reason = hwt_pool_copy(listing->pool, event->reason);
    return 0;
}

/* Reasons are long and few, so each is given once, under a number. */
struct footnotes {
    const char **reasons;
    size_t count;
};

/* Counted from 1. A new reason is added. */
static size_t footnote_number(struct pool *pool, struct footnotes *notes, const char *reason)
{
    int index = hwt_word_index(reason, notes->reasons, notes->count);
    if (index >= 0)
        return (size_t)index + 1;

    const char **added = POOL_APPEND(pool, notes->reasons, notes->count);
    if (added)
        *added = reason;
    return notes->count;
}

static const char *availability(struct pool *pool, struct footnotes *notes, const hwtally_description *event)
{
    if (event->reason)
        return hwt_pool_text(pool, "no [%zu]", footnote_number(pool, notes, event->reason));
    if (strcmp(event->source, "rusage") == 0)
        return "yes, getrusage";
    if (strcmp(event->mode, "user") == 0)
        return "yes, user only";
    return "yes";
}

static void start_legend(struct page *page, const char *title)
{
    hwt_page_grid(page);
    hwt_page_column(page, title, ALIGN_LEFT);
    hwt_page_column(page, "meaning", ALIGN_LEFT);
}

struct meaning {
    const char *name;
    const char *text;
};

/* Top-down's levels, and then the ratios. */
static struct meaning metric_at(struct pool *pool, size_t index)
{
    static const char *const levels[TOPDOWN_LEVELS] = {
        "what share of the issue slots retired work, and what the rest waited for",
        "the same, with the parts of each share"};
    if (index < TOPDOWN_LEVELS)
        return (struct meaning){hwt_topdown_names[index], levels[index]};

    const struct ratio *ratio = &hwt_ratios[index - TOPDOWN_LEVELS];
    return (struct meaning){ratio->name, hwt_ratio_formula_text(pool, ratio)};
}

static void lay_out_legend(struct page *page)
{
    start_legend(page, "preset");
    for (size_t i = 0; i < PRESET_COUNT; i++) {
        hwt_page_cell(page, TONE_PLAIN, hwt_presets[i].name);
        hwt_page_cell(page, TONE_PLAIN, hwt_presets[i].description);
    }

    start_legend(page, "modifier");
    for (size_t i = 0; i < MODIFIER_COUNT; i++) {
        hwt_page_cell(page, TONE_PLAIN, hwt_pool_text(&page->pool, ":%c", hwt_modifier_letters[i]));
        hwt_page_cell(page, TONE_PLAIN, hwt_modifier_meanings[i]);
    }

    start_legend(page, "metric");
    for (size_t i = 0; i < TOPDOWN_LEVELS + RATIO_COUNT; i++) {
        struct meaning metric = metric_at(&page->pool, i);
        hwt_page_cell(page, TONE_PLAIN, metric.name);
        hwt_page_cell(page, TONE_PLAIN, metric.text);
    }

    hwt_page_note(
        page, TONE_PLAIN,
        "Also: rHEX for a raw code, PMU/TERM=VALUE,.../, mem:ADDRESS[/LENGTH][:rwx], and {A,B} for a group.");
}

static void lay_out(const void *subject, struct page *page)
{
    static const char *const titles[] = {"event", "kind", "available", "description"};
    const struct listing *listing = subject;
    struct footnotes notes = {};

    hwt_page_grid(page);
    for (size_t i = 0; i < LENGTH(titles); i++)
        hwt_page_column(page, titles[i], ALIGN_LEFT);

    for (size_t i = 0; i < listing->count; i++) {
        const hwtally_description *event = &listing->events[i];
        hwt_page_cell(page, TONE_PLAIN, event->name);
        hwt_page_cell(page, TONE_FAINT, event->kind);
        hwt_page_cell(page, event->reason ? TONE_WARNING : TONE_GOOD,
                      availability(&page->pool, &notes, event));
        hwt_page_cell(page, TONE_PLAIN, event->description);
    }

    for (size_t i = 0; i < notes.count; i++)
        hwt_page_note(page, TONE_WARNING, hwt_pool_text(&page->pool, "[%zu] %s.", i + 1, notes.reasons[i]));
    if (listing->with_legend)
        lay_out_legend(page);
}

static void put_meaning(struct tree *tree, json_object *list, const char *name, const char *meaning)
{
    json_object *object = hwt_put_object(tree, list, nullptr);
    hwt_put_text(tree, object, "name", name);
    hwt_put_text(tree, object, "description", meaning);
}

static void put_head([[maybe_unused]] const void *subject, struct tree *tree, json_object *object)
{
    hwt_put_format(tree, object, "hwtally-list");

    json_object *presets = hwt_put_array(tree, object, "presets");
    for (size_t i = 0; i < PRESET_COUNT; i++)
        put_meaning(tree, presets, hwt_presets[i].name, hwt_presets[i].description);

    json_object *modifiers = hwt_put_array(tree, object, "modifiers");
    for (size_t i = 0; i < MODIFIER_COUNT; i++)
        put_meaning(tree, modifiers, (const char[]){hwt_modifier_letters[i], '\0'}, hwt_modifier_meanings[i]);

    json_object *metrics = hwt_put_array(tree, object, "metrics");
    for (size_t i = 0; i < TOPDOWN_LEVELS + RATIO_COUNT; i++) {
        struct meaning metric = metric_at(&tree->pool, i);
        put_meaning(tree, metrics, metric.name, metric.text);
    }
}

static void put_event(const void *subject, size_t index, struct tree *tree, json_object *object)
{
    const hwtally_description *event = &((const struct listing *)subject)->events[index];
    hwt_put_text(tree, object, "name", event->name);
    hwt_put_text(tree, object, "kind", event->kind);
    hwt_put_text(tree, object, "description", event->description);
    hwt_put_text(tree, object, "unit", event->unit);

    bool is_available = !event->reason;
    hwt_put_flag(tree, object, "available", is_available);
    if (is_available) {
        hwt_put_text(tree, object, "mode", event->mode);
        hwt_put_text(tree, object, "source", event->source);
    } else {
        hwt_put_text(tree, object, "reason", event->reason);
    }
}

static void print_name(void *stream, const char *name, [[maybe_unused]] enum event_kind kind,
                       [[maybe_unused]] const char *description)
{
    fprintf(stream, "%s\n", name);
}

/* For shell completion, which cannot wait for each event to be tried. */
static int write_names(const struct view *, FILE *stream, [[maybe_unused]] bool colour)
{
    for (size_t i = 0; i < PRESET_COUNT; i++)
        fprintf(stream, "%s\n", hwt_presets[i].name);

    struct event_list list = {};
    hwt_for_each_event(&list, &(struct event_callback){print_name, stream});
    int result = list.pool.failed ? -ENOMEM : 0;
    hwt_pool_free(&list.pool);
    return result;
}

/* The pattern may be nullptr. */
static int find_events(struct listing *listing, const char *pattern, hwtally_error *error)
{
    if (hwtally_list(pattern, keep_event, listing) < 0 || listing->pool->failed)
        return OUT_OF_MEMORY(error);
    if (pattern && listing->count == 0)
        return FAIL(error, ENOENT, "no event matches '%.200s'", pattern);
    return 0;
}

static int run(void *state, struct options *options, char **operands, size_t count)
{
    struct listing *listing = state;
    size_t most_operands = listing->only_names ? 0 : 1;
    if (count > most_operands)
        return FAIL(&options->error, EINVAL, "list takes one pattern, and none with --names; quote a glob");

    const char *pattern = count > 0 ? operands[0] : nullptr;
    listing->pool = &options->pool;
    listing->with_legend = !pattern;
    if (listing->only_names) {
        options->output.write = write_names;
    } else {
        int result = find_events(listing, pattern, &options->error);
        if (result < 0)
            return result;
    }

    struct view view = {.subject = listing,
                        .lay_out = lay_out,
                        .head = put_head,
                        .list_key = "events",
                        .item_count = listing->count,
                        .item = put_event};
    return hwt_output_write(&options->output, &view, &options->error);
}

const struct subcommand list_command = {
    .name = "list",
    .summary = "the events, and which of them this user can count",
    .syntax = {.letters = ":o:h", .words = words, .help = help, .take = take_option},
    .state_size = sizeof(struct listing),
    .failure_status = EXIT_TROUBLE,
    .run = run,
};
