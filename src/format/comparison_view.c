/* The three forms of a comparison, in this order: a page for people, a tree for JSON and YAML, and CSV. */
#include "format/comparison_view.h"

#include "format/csv.h"
#include "format/figure_text.h"
#include "format/functions_page.h"
#include "format/result_view.h"
#include "format/tree.h"

#include <math.h>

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

/* Whichever side exists, for its kind and path. */
static const struct result *either_result(const struct compared *row)
{
    return row->before ? row->before : row->after;
}

/* Whichever side exists, for its name and unit. */
static const struct figure *either_figure(const struct change *change)
{
    return change->before ? change->before : change->after;
}

static uint32_t status_of(const struct change *change)
{
    if (!change->before || !change->after)
        return HWTALLY_UNAVAILABLE;
    return hwt_weaker(change->before->status, change->after->status);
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

static const char *effect_text(struct pool *pool, const struct change *change)
{
    if (!change->has_effect)
        return "";

    /* A stray context switch or two in millions of iterations is not worth showing as a percentage. */
    bool negligible = !change->before->is_metric && change->before->value < LEAST_COUNT_SHOWN &&
                      change->after->value < LEAST_COUNT_SHOWN;
    if (negligible && change->verdict == VERDICT_NOT_JUDGED)
        return "";
    return percent_text(pool, change->effect);
}

static const char *interval_text(struct pool *pool, const struct change *change)
{
    if (!change->has_interval)
        return "";
    return hwt_pool_text(pool, "%s to %s", percent_text(pool, change->low), percent_text(pool, change->high));
}

static void add_change_row(struct page *page, const struct change *change)
{
    struct pool *pool = &page->pool;
    enum tone name_tone = change->verdict == VERDICT_NOT_JUDGED ? TONE_FAINT : TONE_PLAIN;
    const char *name = either_figure(change)->name;
    if (status_of(change) == HWTALLY_SIMULATED)
        name = hwt_pool_text(pool, "%s (simulated)", name);

    hwt_page_indented_cell(page, name_tone, name, 1);
    hwt_page_cell(page, TONE_PLAIN, hwt_figure_text(pool, change->before));
    hwt_page_cell(page, TONE_PLAIN, hwt_figure_text(pool, change->after));
    hwt_page_cell(page, tones[change->verdict], effect_text(pool, change));
    hwt_page_cell(page, TONE_FAINT, interval_text(pool, change));
    hwt_page_cell(page, tones[change->verdict], verdict_text(change->verdict));
}

/* Two results with different names are in the heading already, so their row gives only their kind. */
static const char *row_title(struct pool *pool, const struct compared *row)
{
    if (row->before && row->after && strcmp(hwt_result_name(row->before), hwt_result_name(row->after)) != 0)
        return hwt_result_kind_names[row->before->kind];
    return hwt_path_text(pool, either_result(row));
}

/* A row for the result, and one for each of its figures. In a suite, only judged figures are shown. */
static void add_rows(struct page *page, const struct compared *row, bool in_suite)
{
    bool is_new = row->verdict == VERDICT_NOT_JUDGED;
    hwt_page_cell(page, TONE_STRONG, row_title(&page->pool, row));
    for (size_t i = 0; i < LENGTH(number_columns); i++)
        hwt_page_cell(page, TONE_PLAIN, "");
    hwt_page_cell(page, tones[row->verdict], is_new ? "new" : verdict_text(row->verdict));

    for (size_t i = 0; i < row->change_count; i++)
        if (row->changes[i].verdict != VERDICT_NOT_JUDGED || !in_suite)
            add_change_row(page, &row->changes[i]);
}

static void add_changed_functions(struct page *page, const struct compared *row, bool in_suite)
{
    if (row->functions.count == 0)
        return;

    const char *heading = "Instructions by function";
    if (in_suite)
        heading = hwt_pool_text(&page->pool, "%s: instructions by function", row_title(&page->pool, row));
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

static void add_row_notes(struct page *page, const struct comparison *comparison)
{
    struct pool *pool = &page->pool;
    struct pending_note pending = {.page = page};

    for (size_t i = 0; i < comparison->row_count; i++) {
        const struct compared *row = &comparison->rows[i];
        const char *about = comparison->row_count > 1 ? hwt_path_text(pool, either_result(row)) : "Note";
        if (row->note)
            queue_note(&pending, about, row->note);

        for (size_t j = 0; j < row->change_count; j++) {
            const struct change *change = &row->changes[j];
            if (!change->reason)
                continue;
            const char *name = either_figure(change)->name;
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
    return hwt_with_details(pool, hwt_pool_text(pool, "Verdict: %s", verdict_text(comparison->verdict)),
                            counts);
}

static void lay_out(const void *subject, struct page *page)
{
    const struct comparison *comparison = subject;
    hwt_page_heading(page, hwt_pool_text(&page->pool, "%s (old) against %s (new)", comparison->labels[0],
                                         comparison->labels[1]));

    hwt_page_grid(page);
    hwt_page_column(page, "", ALIGN_LEFT);
    for (size_t i = 0; i < LENGTH(number_columns); i++)
        hwt_page_column(page, number_columns[i], ALIGN_RIGHT);
    hwt_page_column(page, "verdict", ALIGN_LEFT);
    for (size_t i = 0; i < comparison->row_count; i++)
        add_rows(page, &comparison->rows[i], comparison->row_count > 1);

    for (size_t i = 0; i < comparison->row_count; i++)
        add_changed_functions(page, &comparison->rows[i], comparison->row_count > 1);

    add_row_notes(page, comparison);
    add_machine_note(page, comparison->rules.machine_change);
    if (comparison->row_count == 0)
        hwt_page_note(page, TONE_WARNING, "Neither side has any results.");
    hwt_page_note(page, tones[comparison->verdict], summary_of(&page->pool, comparison));
}

static void put_change(struct tree *tree, json_object *object, const struct change *change)
{
    hwt_put_text(tree, object, "name", either_figure(change)->name);
    hwt_put_unit(tree, object, either_figure(change));
    hwt_put_text(tree, object, "status", hwt_status_names[status_of(change)]);
    hwt_put_value(tree, object, "old", change->before);
    hwt_put_value(tree, object, "new", change->after);

    if (change->has_effect)
        hwt_put_number(tree, object, "effect_percent", 100 * change->effect);
    else
        hwt_put_null(tree, object, "effect_percent");
    if (change->has_interval)
        hwt_put_interval(tree, object, "interval_percent", 100 * change->low, 100 * change->high);

    hwt_put_text(tree, object, "verdict", hwt_verdict_names[change->verdict]);
    hwt_put_text(tree, object, "reason", change->reason);
    if (change->verdict == VERDICT_NOT_JUDGED || change->reason)
        return;

    hwt_put_number(tree, object, "threshold_percent", 100 * change->threshold);
    hwt_put_samples(tree, object, "old_samples", change->before->samples);
    hwt_put_samples(tree, object, "new_samples", change->after->samples);
}

static void put_changed_functions(struct tree *tree, json_object *object, struct changed_functions functions)
{
    json_object *array = hwt_put_array(tree, object, "functions");
    for (size_t i = 0; i < functions.count; i++) {
        json_object *item = hwt_put_object(tree, array, nullptr);
        hwt_put_text(tree, item, "name", functions.items[i].name);
        hwt_put_text(tree, item, "object", functions.items[i].object);
        hwt_put_number(tree, item, "old", functions.items[i].before);
        hwt_put_number(tree, item, "new", functions.items[i].after);
    }
}

static void put_row(const void *subject, size_t index, struct tree *tree, json_object *object)
{
    const struct compared *row = &((const struct comparison *)subject)->rows[index];

    hwt_put_identity(tree, object, either_result(row));
    hwt_put_text(tree, object, "verdict", hwt_verdict_names[row->verdict]);
    hwt_put_text(tree, object, "note", row->note);

    json_object *changes = hwt_put_array(tree, object, "changes");
    for (size_t i = 0; i < row->change_count; i++)
        put_change(tree, hwt_put_object(tree, changes, nullptr), &row->changes[i]);

    if (row->functions.count && !tree->is_for_charts)
        put_changed_functions(tree, object, row->functions);
}

static void put_head(const void *subject, struct tree *tree, json_object *object)
{
    const struct comparison *comparison = subject;

    hwt_put_format(tree, object, FORMAT_NAME "-comparison");
    hwt_put_text(tree, object, "old", comparison->labels[0]);
    hwt_put_text(tree, object, "new", comparison->labels[1]);
    if (comparison->rules.machine_change != 0)
        hwt_put_number(tree, object, "machine_change_percent", 100 * comparison->rules.machine_change);
    hwt_put_text(tree, object, "verdict", hwt_verdict_names[comparison->verdict]);
}

static void write_change_row(struct pool *pool, FILE *stream, const struct compared *row,
                             const struct change *change)
{
    hwt_csv_identity(pool, stream, either_result(row));
    hwt_csv_text(pool, stream, either_figure(change)->name, ',');
    hwt_csv_text(pool, stream, either_figure(change)->unit, ',');
    hwt_csv_text(pool, stream, hwt_status_names[status_of(change)], ',');

    hwt_csv_value(stream, change->before, ',');
    hwt_csv_value(stream, change->after, ',');
    hwt_csv_number_if(stream, change->has_effect, 100 * change->effect, ',');
    hwt_csv_number_if(stream, change->has_interval, 100 * change->low, ',');
    hwt_csv_number_if(stream, change->has_interval, 100 * change->high, ',');

    hwt_csv_text(pool, stream, hwt_verdict_names[change->verdict], ',');
    hwt_csv_text(pool, stream, change->reason, '\n');
}

/* A result's own verdict has a row whose fields from `event` to `high_percent` are empty. */
static void write_verdict_row(struct pool *pool, FILE *stream, const struct compared *row)
{
    hwt_csv_identity(pool, stream, either_result(row));
    fputs(",,,,,,,,", stream);
    hwt_csv_text(pool, stream, hwt_verdict_names[row->verdict], ',');
    hwt_csv_text(pool, stream, row->note, '\n');
}

static void write_rows(const void *subject, struct pool *pool, FILE *stream)
{
    const struct comparison *comparison = subject;
    fputs("kind,name,path,event,unit,status,old,new,effect_percent,low_percent,high_percent,verdict,note\n",
          stream);

    for (size_t i = 0; i < comparison->row_count; i++) {
        const struct compared *row = &comparison->rows[i];
        write_verdict_row(pool, stream, row);
        for (size_t j = 0; j < row->change_count; j++)
            write_change_row(pool, stream, row, &row->changes[j]);
    }
}

struct view hwt_comparison_view(const struct comparison *comparison)
{
    return (struct view){.subject = comparison,
                         .lay_out = lay_out,
                         .has_charts = true,
                         .head = put_head,
                         .list_key = "comparisons",
                         .item_count = comparison->row_count,
                         .item = put_row,
                         .rows = write_rows};
}
