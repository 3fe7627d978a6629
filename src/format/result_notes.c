/* The notes under a table of results: one for each cause, however many events it affects. */
#include "format/result_view.h"

struct cause_note {
    uint32_t status;
    const char *reason; /* or a result's warning, with a status of HWTALLY_COUNTED */
    const char **names;
    size_t name_count;
};

struct notes {
    struct pool *pool;
    struct cause_note *items;
    size_t count;
};

/* The limits keep the work linear for a document in which every reason differs. */
static void add(struct notes *notes, uint32_t status, const char *reason, const char *name)
{
    enum { MOST_NOTES = 64 };
    struct cause_note *note = NULL;
    for (size_t i = 0; i < notes->count && !note; i++)
        if (notes->items[i].status == status && strcmp(notes->items[i].reason, reason) == 0)
            note = &notes->items[i];
    if (!note && notes->count < MOST_NOTES)
        note = POOL_APPEND(notes->pool, notes->items, notes->count);
    if (!note)
        return;
    if (!note->reason)
        *note = (struct cause_note){.status = status, .reason = hwt_pool_copy(notes->pool, reason)};
    for (size_t i = 0; name && i < note->name_count; i++)
        if (i == EVENT_LIST_MAX_EVENTS || strcmp(note->names[i], name) == 0)
            return;
    const char **added = name ? POOL_APPEND(notes->pool, note->names, note->name_count) : NULL;
    if (added)
        *added = hwt_pool_copy(notes->pool, name);
}

static const char *note_text(struct pool *pool, const struct cause_note *note)
{
    static const char *const titles[] = {"Unavailable", "Not counted", "Partial (>=)"};
    if (note->status == HWTALLY_COUNTED)
        return hwt_pool_text(pool, "(!) %s.", note->reason);
    return hwt_pool_text(pool, "%s: %s. Cause: %s.", titles[note->status],
                         hwt_join(pool, note->names, note->name_count, ", "), note->reason);
}

void hwt_lay_out_notes(const struct document *document, struct page *page)
{
    struct notes notes = {.pool = &page->pool};
    bool estimated_in_grid = false;
    struct result_walk walk = {.document = document, .failures = &page->pool};
    for (const struct result *result; (result = hwt_next_result(&walk));) {
        if (result->warning)
            add(&notes, HWTALLY_COUNTED, result->warning, NULL);
        for (const struct figure *figure = result->figures;
             figure != END_OF(result->figures, result->figure_count); figure++) {
            /* In a stream, what is unavailable is said once. */
            if (figure->status <= HWTALLY_PARTIAL && (figure->status || !document->continues_stream))
                add(&notes, figure->status, figure->reason ? figure->reason : "not recorded", figure->name);
            estimated_in_grid |= figure->status == HWTALLY_ESTIMATED && result->kind >= RESULT_REGION;
        }
    }
    for (size_t i = 0; i < notes.count; i++)
        hwt_page_note(page, notes.items[i].status == HWTALLY_UNAVAILABLE ? TONE_FAINT : TONE_WARNING,
                      note_text(&page->pool, &notes.items[i]));
    if (estimated_in_grid)
        hwt_page_note(page, TONE_WARNING,
                      "Estimated (~): the events took turns on the counters, and were scaled up.");
    if (document->marker_ns > 0)
        hwt_page_note(
            page, TONE_FAINT,
            hwt_pool_text(&page->pool, "A region's begin and end cost about %.0f ns.", document->marker_ns));
    for (size_t i = 0; i < document->note_count; i++)
        hwt_page_note(page, TONE_WARNING, document->notes[i]);
}
