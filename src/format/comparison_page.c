/* Each layout is a grid of some of the rows, and then their functions and notes. */
#include "format/comparison_page.h"

#include "format/figure_text.h"
#include "format/functions_page.h"

#include <math.h>
#include <stdlib.h>

static const enum tone tones[VERDICT_COUNT] = {
    [VERDICT_NOT_JUDGED] = TONE_FAINT,
    [VERDICT_SAME] = TONE_PLAIN,
    [VERDICT_FASTER] = TONE_GOOD,
    [VERDICT_INCONCLUSIVE] = TONE_WARNING,
    [VERDICT_CANNOT_COMPARE] = TONE_WARNING,
    [VERDICT_SLOWER] = TONE_BAD,
};

/* The columns between a figure's name and its verdict. */
static const char *const number_columns[] = {"old", "new", "change", "95% interval"};

const struct result *hwt_result_of_row(const struct comparison *comparison, const struct compared *row)
{
    if (!row->before || (row->after && comparison->row_count > 1))
        return row->after;
    return row->before;
}

static const char *verdict_text(enum verdict verdict)
{
    if (verdict == VERDICT_NOT_JUDGED)
        return "";
    if (verdict == VERDICT_CANNOT_COMPARE)
        return "cannot compare";
    return hwt_verdict_names[verdict];
}

static const char *percent_text(struct pool *pool, double fraction)
{
    if (isnan(fraction))
        return "";
    if (isinf(fraction))
        return "from 0";

    int decimals = fabs(fraction) < 0.1 ? 2 : 1;
    return hwt_pool_text(pool, "%+.*f%%", decimals, 100 * fraction);
}

static const char *effect_text(struct pool *pool, const struct change *change, const struct estimate *effect)
{
    if (change->reason)
        return "";

    /* A stray context switch or two in millions of iterations is not worth showing as a percentage. */
    bool negligible = !change->before->is_metric && change->before->value < LEAST_COUNT_SHOWN &&
                      change->after->value < LEAST_COUNT_SHOWN;
    if (negligible && change->verdict == VERDICT_NOT_JUDGED)
        return "";
    return percent_text(pool, effect->middle);
}

static const char *interval_text(struct pool *pool, const struct estimate *effect)
{
    if (!effect->is_interval)
        return "";

    const char *high =
        isinf(effect->high) && !isinf(effect->middle) ? "any" : percent_text(pool, effect->high);
    return hwt_pool_text(pool, "%s to %s", percent_text(pool, effect->low), high);
}

/* The cells after a change's name. The verdict stands beside the centre that it rests on. */
static void add_numbers(struct page *page, const struct change *change, enum centre centre)
{
    struct pool *pool = &page->pool;
    const struct figure *figures[SIDES] = {change->before, change->after};
    enum verdict verdict = centre == change->decided_by ? change->verdict : VERDICT_NOT_JUDGED;

    for (enum side side = 0; side < SIDES; side++) {
        const char *text = hwt_figure_text(pool, figures[side]);
        if (change->has_centres) {
            struct figure at_centre = *figures[side];
            at_centre.value = change->centres[centre][side];
            text = hwt_figure_text(pool, &at_centre);
        }
        hwt_page_cell(page, TONE_PLAIN, text);
    }

    hwt_page_cell(page, tones[verdict], effect_text(pool, change, &change->effects[centre]));
    hwt_page_cell(page, TONE_FAINT, interval_text(pool, &change->effects[centre]));
    hwt_page_cell(page, tones[verdict], verdict_text(verdict));
}

static bool has_tail(const struct change *change)
{
    for (enum side side = 0; side < SIDES && change->has_centres; side++)
        if (change->centres[CENTRE_MEAN][side] > (1 + STALLS_EFFECT) * change->centres[CENTRE_MEDIAN][side])
            return true;
    return change->decided_by == CENTRE_MEAN;
}

/* One line, or two where the typical run and the mean tell different stories. */
static void add_change_lines(struct page *page, const struct change *change)
{
    static const char *const centre_names[CENTRES] = {"typical", "mean"};
    struct pool *pool = &page->pool;
    enum tone tone = change->verdict == VERDICT_NOT_JUDGED ? TONE_FAINT : TONE_PLAIN;
    const char *name = hwt_either_figure(change)->name;

    for (enum centre centre = 0; centre < (has_tail(change) ? CENTRES : 1); centre++) {
        const char *details = has_tail(change) ? centre_names[centre] : "";
        if (hwt_status_of_change(change) == HWTALLY_SIMULATED)
            details = hwt_comma_joined(pool, details, "simulated");

        hwt_page_indented_cell(page, tone, hwt_with_details(pool, name, details), 1);
        add_numbers(page, change, centre);
    }
}

/* Some of a comparison's rows, in the order in which they are shown. */
struct selection {
    const struct comparison *comparison;
    const struct compared **rows;
    size_t count;
    bool is_brief; /* a row shows only its first judged figure, on one line */
};

static bool is_suite(const struct selection *selection)
{
    return selection->comparison->row_count > 1;
}

/* Two results with different names are in the heading already, so their row gives only their kind. */
static const char *row_title(struct pool *pool, const struct selection *selection, const struct compared *row)
{
    if (!is_suite(selection) && row->before && row->after &&
        strcmp(hwt_result_name(row->before), hwt_result_name(row->after)) != 0)
        return hwt_result_kind_names[row->before->kind];
    return hwt_path_text(pool, hwt_result_of_row(selection->comparison, row));
}

static const char *row_verdict_text(const struct compared *row)
{
    if (row->verdict != VERDICT_NOT_JUDGED)
        return verdict_text(row->verdict);
    if ((row->before && row->before->skipped && !row->after) || (row->after && row->after->skipped))
        return "skipped";
    return row->after ? "new" : "removed";
}

/* A line for the result, and one for each of its figures. In a suite, only judged figures are shown. */
static void add_row(struct page *page, const struct selection *selection, const struct compared *row)
{
    hwt_page_cell(page, TONE_STRONG, row_title(&page->pool, selection, row));
    for (size_t i = 0; i < row->change_count && selection->is_brief; i++) {
        if (row->changes[i].verdict == row->verdict) {
            add_numbers(page, &row->changes[i], row->changes[i].decided_by);
            return;
        }
    }

    for (size_t i = 0; i < LENGTH(number_columns); i++)
        hwt_page_cell(page, TONE_PLAIN, "");
    hwt_page_cell(page, tones[row->verdict], row_verdict_text(row));

    for (size_t i = 0; i < row->change_count; i++)
        if (row->changes[i].verdict != VERDICT_NOT_JUDGED || !is_suite(selection))
            add_change_lines(page, &row->changes[i]);
}

static void add_changed_functions(struct page *page, const struct selection *selection,
                                  const struct compared *row)
{
    if (row->functions.count == 0)
        return;

    const char *heading = "Instructions by function";
    if (is_suite(selection))
        heading = hwt_pool_text(&page->pool, "%s: instructions by function",
                                row_title(&page->pool, selection, row));
    hwt_lay_out_changed_functions(page, heading, row->functions);
}

/* A note waits until a different one comes, so that a run of equal notes is shown once, with a count. */
struct pending_note {
    struct page *page;
    const char *about;
    const char *text; /* nullptr before the first note */
    size_t repeats;
};

static void flush_note(const struct pending_note *note)
{
    if (!note->text)
        return;

    struct pool *pool = &note->page->pool;
    const char *others = "";
    if (note->repeats)
        others = hwt_pool_text(pool, " and %zu more", note->repeats);
    hwt_page_note(note->page, TONE_WARNING,
                  hwt_pool_text(pool, "%s%s: %s.", note->about, others, note->text));
}

static void queue_note(struct pending_note *pending, const char *about, const char *text)
{
    if (pending->text && strcmp(text, pending->text) == 0) {
        pending->repeats++;
        return;
    }

    flush_note(pending);
    *pending = (struct pending_note){.page = pending->page, .about = about, .text = text};
}

static void add_row_notes(struct page *page, const struct selection *selection)
{
    struct pool *pool = &page->pool;
    struct pending_note pending = {.page = page};

    for (size_t i = 0; i < selection->count; i++) {
        const struct compared *row = selection->rows[i];
        const char *about = is_suite(selection) ? row_title(pool, selection, row) : "Note";
        if (row->note)
            queue_note(&pending, about, row->note);

        for (size_t j = 0; j < row->change_count; j++) {
            const struct change *change = &row->changes[j];
            if (!change->reason)
                continue;
            const char *name = hwt_either_figure(change)->name;
            queue_note(&pending, about,
                       hwt_pool_text(pool, "%s is not compared, since %s", name, change->reason));
        }
    }

    flush_note(&pending);
}

static void add_machine_note(struct page *page, double machine_change)
{
    const double least_worth_noting = 0.01;
    if (fabs(machine_change) < least_worth_noting)
        return;

    const char *text = hwt_pool_text(&page->pool,
                                     "The machine's own speed changed: fixed reference work took %s in the "
                                     "new run. The verdicts on time allow for that.",
                                     percent_text(&page->pool, machine_change));
    hwt_page_note(page, TONE_FAINT, text);
}

/* Such as "1 slower, 7 same", the most serious first. */
static const char *verdict_counts_text(struct pool *pool, const struct comparison *comparison)
{
    const char *text = "";
    for (enum verdict verdict = VERDICT_SLOWER; verdict > VERDICT_NOT_JUDGED; verdict--) {
        size_t count = 0;
        for (size_t i = 0; i < comparison->row_count; i++)
            if (comparison->rows[i].verdict == verdict)
                count++;

        if (count)
            text = hwt_comma_joined(pool, text, hwt_pool_text(pool, "%zu %s", count, verdict_text(verdict)));
    }
    return text;
}

static const char *summary_of(struct pool *pool, const struct comparison *comparison)
{
    const char *counts = comparison->row_count > 1 ? verdict_counts_text(pool, comparison) : "";
    return hwt_with_details(
        pool, hwt_pool_text(pool, "Verdict: %s", verdict_text(hwt_verdict_of(comparison))), counts);
}

static const char *heading_of(struct pool *pool, const struct comparison *comparison)
{
    return hwt_pool_text(pool, "%s (old) against %s (new)", comparison->labels[SIDE_OLD],
                         comparison->labels[SIDE_NEW]);
}

static void add_selection(struct page *page, const struct selection *selection)
{
    if (selection->count == 0)
        return;

    hwt_page_grid(page);
    hwt_page_column(page, "", ALIGN_LEFT);
    for (size_t i = 0; i < LENGTH(number_columns); i++)
        hwt_page_column(page, number_columns[i], ALIGN_RIGHT);
    hwt_page_column(page, "verdict", ALIGN_LEFT);
    for (size_t i = 0; i < selection->count; i++)
        add_row(page, selection, selection->rows[i]);

    for (size_t i = 0; i < selection->count; i++)
        add_changed_functions(page, selection, selection->rows[i]);
    add_row_notes(page, selection);
}

static void add_general_notes(struct page *page, const struct comparison *comparison)
{
    add_machine_note(page, comparison->rules.machine_change);
    if (comparison->failure)
        hwt_page_note(page, TONE_WARNING, hwt_pool_text(&page->pool, "Cut short: %s.", comparison->failure));
    else if (comparison->row_count == 0)
        hwt_page_note(page, TONE_WARNING, "Neither side has any results.");
}

enum wanted_rows { ROWS_SAME = 1 << 0, ROWS_NOT_SAME = 1 << 1 };

static struct selection select_rows(struct pool *pool, const struct comparison *comparison, unsigned wanted)
{
    struct selection selection = {.comparison = comparison};
    for (size_t i = 0; i < comparison->row_count; i++) {
        const struct compared *row = &comparison->rows[i];
        if (!(wanted & (row->verdict == VERDICT_SAME ? ROWS_SAME : ROWS_NOT_SAME)))
            continue;

        const struct compared **added = POOL_APPEND(pool, selection.rows, selection.count);
        if (added)
            *added = row;
    }
    return selection;
}

/* The largest effect among the figures that gave a row its verdict. */
static double size_of_change(const struct compared *row)
{
    double size = 0;
    for (size_t i = 0; i < row->change_count; i++)
        if (row->changes[i].verdict == row->verdict)
            size = fmax(size, fabs(hwt_deciding_effect(&row->changes[i])->middle));
    return size;
}

/* Clear changes come before what is in doubt, and then the larger before the smaller. */
static int by_size_of_change(const void *one, const void *other)
{
    static const int ranks[VERDICT_COUNT] = {
        [VERDICT_CANNOT_COMPARE] = 1, [VERDICT_INCONCLUSIVE] = 2, [VERDICT_NOT_JUDGED] = 3};
    const struct compared *first = *(const struct compared *const *)one;
    const struct compared *second = *(const struct compared *const *)other;

    if (ranks[first->verdict] != ranks[second->verdict])
        return ranks[first->verdict] - ranks[second->verdict];
    if (size_of_change(first) != size_of_change(second))
        return size_of_change(first) > size_of_change(second) ? -1 : 1;
    return first < second ? -1 : first > second;
}

void hwt_lay_out_comparison(const void *subject, struct page *page)
{
    const struct comparison *comparison = subject;
    struct selection all = select_rows(&page->pool, comparison, ROWS_SAME | ROWS_NOT_SAME);

    hwt_page_heading(page, heading_of(&page->pool, comparison));
    add_selection(page, &all);
    add_general_notes(page, comparison);
    hwt_page_note(page, tones[hwt_verdict_of(comparison)], summary_of(&page->pool, comparison));
}

void hwt_lay_out_what_changed(const void *subject, struct page *page)
{
    const struct comparison *comparison = subject;
    struct selection changed = select_rows(&page->pool, comparison, ROWS_NOT_SAME);
    if (changed.count)
        qsort(changed.rows, changed.count, sizeof *changed.rows, by_size_of_change);

    hwt_page_heading(page, summary_of(&page->pool, comparison));
    hwt_page_note(page, TONE_PLAIN, heading_of(&page->pool, comparison));
    add_selection(page, &changed);

    /* What a lone "same" may have missed is part of the verdict. */
    if (changed.count == 0 && comparison->row_count == 1)
        add_row_notes(
            page, &(struct selection){comparison, &(const struct compared *){comparison->rows}, 1, false});
    add_general_notes(page, comparison);
}

void hwt_lay_out_for_review(const void *subject, struct page *page)
{
    hwt_lay_out_what_changed(subject, page);

    struct selection same = select_rows(&page->pool, subject, ROWS_SAME);
    same.is_brief = is_suite(&same);
    if (same.count)
        hwt_page_fold(page, hwt_pool_text(&page->pool, "%zu unchanged", same.count));
    add_selection(page, &same);
}
