/* A comparison for people, for programs and for spreadsheets. */
#include "format/comparison_view.h"

#include "format/csv.h"
#include "format/result_view.h"
#include "format/tree.h"

#include <math.h>

static const enum tone tones[VERDICT_COUNT] = {TONE_FAINT,   TONE_PLAIN,   TONE_GOOD,
                                               TONE_WARNING, TONE_WARNING, TONE_BAD};

static const struct result *subject_of(const struct compared *row)
{
    return row->before ? row->before : row->after;
}

static const struct figure *labels_of(const struct change *change)
{
    return change->before ? change->before : change->after;
}

static long double value_of(const struct figure *figure)
{
    return figure && hwt_has_value(figure) ? figure->value : NAN;
}

static uint32_t status_of(const struct change *change)
{
    return change->before && change->after ? hwt_weaker(change->before->status, change->after->status)
                                           : (uint32_t)HWTALLY_UNAVAILABLE;
}

static const char *verdict_text(enum verdict verdict)
{
    if (verdict == VERDICT_NOT_JUDGED)
        return "";
    return verdict == VERDICT_CANNOT_COMPARE ? "cannot compare" : hwt_verdict_names[verdict];
}

static const char *percent_text(struct pool *pool, double share)
{
    if (!isfinite(share))
        return isnan(share) ? "" : "from 0";
    return hwt_pool_text(pool, "%+.*f%%", fabs(share) < 0.1 ? 2 : 1, 100 * share);
}

static void add_change_row(struct page *page, const struct change *change)
{
    struct pool *pool = &page->pool;
    const struct figure *labels = labels_of(change);
    const char *name = status_of(change) == HWTALLY_SIMULATED
                           ? hwt_pool_text(pool, "%s (simulated)", labels->name)
                           : labels->name;
    hwt_page_indented_cell(page, change->verdict ? TONE_PLAIN : TONE_FAINT, name, 1);
    hwt_page_cell(page, TONE_PLAIN, hwt_figure_text(pool, change->before));
    hwt_page_cell(page, TONE_PLAIN, hwt_figure_text(pool, change->after));
    /* A stray switch or two in millions of iterations is no change to speak of. */
    bool negligible =
        !change->verdict && value_of(change->before) < 0.001L && value_of(change->after) < 0.001L;
    hwt_page_cell(page, tones[change->verdict], negligible ? "" : percent_text(pool, change->effect));
    hwt_page_cell(page, TONE_FAINT,
                  change->has_interval ? hwt_pool_text(pool, "%s to %s", percent_text(pool, change->low),
                                                       percent_text(pool, change->high))
                                       : "");
    hwt_page_cell(page, tones[change->verdict], verdict_text(change->verdict));
}

/* In a suite, only what was judged is shown. */
static void add_rows(struct page *page, const struct compared *row, bool in_suite)
{
    const struct result *result = subject_of(row);
    bool two_names =
        row->before && row->after && strcmp(hwt_result_name(row->before), hwt_result_name(row->after)) != 0;
    hwt_page_cell(page, TONE_STRONG,
                  two_names ? hwt_result_kind_names[result->kind] : hwt_path_text(&page->pool, result));
    for (int blank = 0; blank < 4; blank++)
        hwt_page_cell(page, TONE_PLAIN, "");
    hwt_page_cell(page, tones[row->verdict], row->verdict ? verdict_text(row->verdict) : "new");
    for (const struct change *change = row->changes; change != END_OF(row->changes, row->change_count);
         change++)
        if (change->verdict || !in_suite)
            add_change_row(page, change);
}

/* A remark that follows one like it is only counted. */
struct remarks {
    struct page *page;
    const char *about;
    const char *text;
    size_t repeats;
};

static void remark(struct remarks *remarks, const char *about, const char *text)
{
    struct pool *pool = &remarks->page->pool;
    if (text && remarks->text && strcmp(text, remarks->text) == 0) {
        remarks->repeats++;
        return;
    }
    if (remarks->text)
        hwt_page_note(
            remarks->page, TONE_WARNING,
            hwt_pool_text(pool, "%s%s: %s.", remarks->about,
                          remarks->repeats ? hwt_pool_text(pool, " and %zu more", remarks->repeats) : "",
                          remarks->text));
    *remarks = (struct remarks){remarks->page, about, text, 0};
}

static void add_remarks(struct page *page, const struct comparison *comparison)
{
    struct remarks remarks = {.page = page};
    for (const struct compared *row = comparison->rows;
         row != END_OF(comparison->rows, comparison->row_count); row++) {
        const char *about = comparison->row_count > 1 ? hwt_path_text(&page->pool, subject_of(row)) : "Note";
        if (row->note)
            remark(&remarks, about, row->note);
        for (const struct change *change = row->changes; change != END_OF(row->changes, row->change_count);
             change++)
            if (change->reason)
                remark(&remarks, about,
                       hwt_pool_text(&page->pool, "%s is not compared, since %s", labels_of(change)->name,
                                     change->reason));
    }
    remark(&remarks, NULL, NULL);
}

static const char *summary_of(struct pool *pool, const struct comparison *comparison)
{
    const char *tally = "";
    for (enum verdict verdict = VERDICT_SLOWER; verdict > VERDICT_NOT_JUDGED && comparison->row_count > 1;
         verdict--) {
        size_t count = 0;
        for (size_t i = 0; i < comparison->row_count; i++)
            count += comparison->rows[i].verdict == verdict;
        if (count)
            tally =
                hwt_pool_text(pool, "%s%s%zu %s", tally, *tally ? ", " : " (", count, verdict_text(verdict));
    }
    return hwt_pool_text(pool, "Verdict: %s%s%s", verdict_text(comparison->verdict), tally,
                         *tally ? ")" : "");
}

static void lay_out(const void *subject, struct page *page)
{
    static const char *const numbers[] = {"old", "new", "change", "95% interval"};
    const struct comparison *comparison = subject;
    hwt_page_heading(page, hwt_pool_text(&page->pool, "%s (old) against %s (new)", comparison->labels[0],
                                         comparison->labels[1]));
    hwt_page_grid(page);
    hwt_page_column(page, "", ALIGN_LEFT);
    for (size_t i = 0; i < LENGTH(numbers); i++)
        hwt_page_column(page, numbers[i], ALIGN_RIGHT);
    hwt_page_column(page, "verdict", ALIGN_LEFT);
    for (size_t i = 0; i < comparison->row_count; i++)
        add_rows(page, &comparison->rows[i], comparison->row_count > 1);
    add_remarks(page, comparison);
    if (fabs(comparison->rules.machine_change) >= 0.01)
        hwt_page_note(
            page, TONE_FAINT,
            hwt_pool_text(&page->pool,
                          "The machine's own speed changed: fixed reference work took %s in the new run. The "
                          "verdicts on time allow for that.",
                          percent_text(&page->pool, comparison->rules.machine_change)));
    if (comparison->row_count == 0)
        hwt_page_note(page, TONE_WARNING, "Neither side has any results.");
    hwt_page_note(page, tones[comparison->verdict], summary_of(&page->pool, comparison));
}

static void put_samples(struct tree *tree, json_object *object, const char *key, const struct figure *figure)
{
    if (figure->samples.count)
        hwt_put_numbers(tree, object, key, figure->samples.items, figure->samples.count);
}

static void put_change(struct tree *tree, json_object *object, const struct change *change)
{
    hwt_put_text(tree, object, "name", labels_of(change)->name);
    hwt_put_unit(tree, object, labels_of(change));
    hwt_put_text(tree, object, "status", hwt_status_names[status_of(change)]);
    hwt_put_number(tree, object, "old", value_of(change->before));
    hwt_put_number(tree, object, "new", value_of(change->after));
    hwt_put_number(tree, object, "effect_percent", 100 * change->effect);
    if (change->has_interval)
        hwt_put_numbers(tree, object, "interval_percent",
                        (const double[]){100 * change->low, 100 * change->high}, 2);
    hwt_put_text(tree, object, "verdict", hwt_verdict_names[change->verdict]);
    hwt_put_text(tree, object, "reason", change->reason);
    if (!change->verdict || change->reason)
        return;
    hwt_put_number(tree, object, "threshold_percent", 100 * change->threshold);
    put_samples(tree, object, "old_samples", change->before);
    put_samples(tree, object, "new_samples", change->after);
}

static void put_row(const void *subject, size_t index, struct tree *tree, json_object *object)
{
    const struct compared *row = &((const struct comparison *)subject)->rows[index];
    hwt_put_identity(tree, object, subject_of(row));
    hwt_put_text(tree, object, "verdict", hwt_verdict_names[row->verdict]);
    hwt_put_text(tree, object, "note", row->note);
    json_object *changes = hwt_put_array(tree, object, "changes");
    for (size_t i = 0; i < row->change_count; i++)
        put_change(tree, hwt_put_object(tree, changes, NULL), &row->changes[i]);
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

static void write_change(struct pool *pool, FILE *stream, const struct change *change)
{
    hwt_csv_text(pool, stream, labels_of(change)->name, ',');
    hwt_csv_text(pool, stream, labels_of(change)->unit, ',');
    hwt_csv_text(pool, stream, hwt_status_names[status_of(change)], ',');
    hwt_csv_number(stream, value_of(change->before), ',');
    hwt_csv_number(stream, value_of(change->after), ',');
    hwt_csv_number(stream, 100 * change->effect, ',');
    hwt_csv_number(stream, change->has_interval ? 100 * change->low : NAN, ',');
    hwt_csv_number(stream, change->has_interval ? 100 * change->high : NAN, ',');
}

/* Each result has a row with no event, for its own verdict. */
static void write_rows(const void *subject, struct pool *pool, FILE *stream)
{
    const struct comparison *comparison = subject;
    fputs("kind,name,path,event,unit,status,old,new,effect_percent,low_percent,high_percent,verdict,note\n",
          stream);
    for (const struct compared *row = comparison->rows;
         row != END_OF(comparison->rows, comparison->row_count); row++) {
        for (size_t i = 0; i <= row->change_count; i++) {
            const struct change *change = i ? &row->changes[i - 1] : NULL;
            hwt_csv_identity(pool, stream, subject_of(row));
            if (change)
                write_change(pool, stream, change);
            else
                fputs(",,,,,,,,", stream);
            hwt_csv_text(pool, stream, hwt_verdict_names[change ? change->verdict : row->verdict], ',');
            hwt_csv_text(pool, stream, change ? change->reason : row->note, '\n');
        }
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
