/* The notes under a table of results: one for each cause, however many events it affects. */
#include "format/result_view.h"
#include "result/metrics.h"

/* With the limit on a note's names, this keeps the work linear even if every reason differs. */
enum { MOST_NOTES = 64 };
/* For a note that names benchmarks in place of events. */
enum { STATUS_SKIPPED = STATUS_COUNT };

struct note {
    bool is_warning; /* about a whole result, so that it has no status and no names */
    uint32_t status;
    const char *reason;
    const char **names; /* of the events that have this status for this reason */
    size_t name_count;
};

struct notes {
    struct pool *pool;
    struct note *items;
    size_t count;
    bool has_estimate_in_grid; /* where "~" has no explanation beside it, as it does in a list */
};

/* nullptr if there is no room for another. */
static struct note *find_or_add_note(struct notes *notes, struct note wanted)
{
    for (size_t i = 0; i < notes->count; i++) {
        struct note *note = &notes->items[i];
        if (note->is_warning == wanted.is_warning && note->status == wanted.status &&
            strcmp(note->reason, wanted.reason) == 0)
            return note;
    }
    if (notes->count == MOST_NOTES)
        return nullptr;

    struct note *added = POOL_APPEND(notes->pool, notes->items, notes->count);
    if (!added)
        return nullptr;

    *added = wanted;
    added->reason = hwt_pool_copy(notes->pool, wanted.reason);
    return added;
}

static void add_name(struct pool *pool, struct note *note, const char *name)
{
    if (note->name_count > EVENT_LIST_MAX_EVENTS)
        return;
    for (size_t i = 0; i < note->name_count; i++)
        if (strcmp(note->names[i], name) == 0)
            return;

    const char **added = POOL_APPEND(pool, note->names, note->name_count);
    if (added)
        *added = hwt_pool_copy(pool, name);
}

static void add_named_note(struct notes *notes, struct note wanted, const char *name)
{
    struct note *note = find_or_add_note(notes, wanted);
    if (note)
        add_name(notes->pool, note, name);
}

static bool needs_note(const struct document *document, const struct figure *figure)
{
    /* In a stream of intervals, only the first says what is unavailable. */
    if (figure->status == HWTALLY_UNAVAILABLE)
        return !document->continues_stream;

    /* A peak comes with the last interval, and those before it lack nothing. */
    if (figure->idle && hwt_is_peak(figure))
        return false;
    return figure->status <= HWTALLY_PARTIAL;
}

static void gather_note(struct notes *notes, const struct document *document, const struct figure *figure)
{
    if (!needs_note(document, figure))
        return;

    const char *reason = figure->reason ? figure->reason : "not recorded";
    add_named_note(notes, (struct note){.status = figure->status, .reason = reason}, figure->name);
}

/* A partial metric is no lower bound, and its event has a note already. */
static void gather_notes_of_metrics(struct notes *notes, const struct document *document,
                                    const struct result *result)
{
    struct pool scratch = {};
    struct metrics metrics = hwt_metrics_of(&scratch, document, result);
    for (size_t i = 0; i < metrics.count; i++)
        if (!hwt_has_value(&metrics.items[i]))
            gather_note(notes, document, &metrics.items[i]);
    hwt_pool_free_scratch(&scratch, notes->pool);
}

static void gather_notes(struct notes *notes, const struct document *document, const struct result *result)
{
    if (result->warning)
        find_or_add_note(notes, (struct note){.is_warning = true, .reason = result->warning});
    if (result->skipped)
        add_named_note(notes, (struct note){.status = STATUS_SKIPPED, .reason = result->skipped},
                       hwt_result_name(result));

    for (size_t i = 0; i < result->figure_count; i++) {
        if (result->figures[i].status == HWTALLY_ESTIMATED && hwt_is_grid_row(result))
            notes->has_estimate_in_grid = true;
        gather_note(notes, document, &result->figures[i]);
    }
    if (document->metrics.count)
        gather_notes_of_metrics(notes, document, result);
}

static void lay_out_note(struct page *page, const struct note *note)
{
    static const char *const titles[] = {[HWTALLY_UNAVAILABLE] = "Unavailable",
                                         [HWTALLY_NOT_COUNTED] = "Not counted",
                                         [HWTALLY_PARTIAL] = "Partial (>=)",
                                         [STATUS_SKIPPED] = "Skipped"};
    struct pool *pool = &page->pool;

    if (note->is_warning) {
        hwt_page_note(page, TONE_WARNING, hwt_pool_text(pool, "(!) %s.", note->reason));
        return;
    }

    enum tone tone = note->status == HWTALLY_UNAVAILABLE ? TONE_FAINT : TONE_WARNING;
    const char *names = hwt_join(pool, note->names, note->name_count, ", ");
    hwt_page_note(page, tone,
                  hwt_pool_text(pool, "%s: %s. Cause: %s.", titles[note->status], names, note->reason));
}

static void lay_out_cpu_outside_regions(const struct document *document, struct page *page)
{
    struct pool *pool = &page->pool;
    double share = (double)document->cpu_outside_regions_ns / (double)document->cpu_ns;
    const char *text =
        hwt_pool_text(pool, "No region saw %s of the program's %s of CPU time (%.0f%%).",
                      hwt_quantity_text(pool, document->cpu_outside_regions_ns, DIMENSION_TIME, TIME_UNIT),
                      hwt_quantity_text(pool, document->cpu_ns, DIMENSION_TIME, TIME_UNIT), 100 * share);

    if (share < 0.5)
        hwt_page_note(page, TONE_FAINT, text);
    else
        hwt_page_note(page, TONE_WARNING,
                      hwt_pool_text(pool, "%s A region counts only the thread that marks it.", text));
}

void hwt_lay_out_notes(const struct document *document, struct page *page)
{
    struct pool *pool = &page->pool;
    struct notes notes = {.pool = pool};
    struct result_walk walk = {.document = document, .failures = pool};
    for (const struct result *result = hwt_next_result(&walk); result; result = hwt_next_result(&walk))
        gather_notes(&notes, document, result);

    for (size_t i = 0; i < notes.count; i++)
        lay_out_note(page, &notes.items[i]);
    if (notes.has_estimate_in_grid)
        hwt_page_note(page, TONE_WARNING,
                      "Estimated (~): the events took turns on the counters, and were scaled up.");

    if (document->cpu_ns)
        lay_out_cpu_outside_regions(document, page);
    if (document->marker_ns > 0 && !document->continues_stream)
        hwt_page_note(
            page, TONE_FAINT,
            hwt_pool_text(pool, "A region's begin and end cost about %.0f ns.", document->marker_ns));
    for (size_t i = 0; i < document->note_count; i++)
        hwt_page_note(page, TONE_WARNING, document->notes[i]);
}
