/* A comparison as a tree for JSON and YAML, and as CSV. comparison_page.c has its page. */
#include "format/comparison_view.h"

#include "format/comparison_page.h"
#include "format/csv.h"
#include "format/result_view.h"
#include "format/tree.h"

static void put_effect(struct tree *tree, json_object *object, const struct estimate *effect)
{
    hwt_put_number(tree, object, "effect_percent", 100 * effect->middle);
    if (effect->is_interval)
        hwt_put_interval(tree, object, "interval_percent", 100 * effect->low, 100 * effect->high);
}

static void put_centres(struct tree *tree, json_object *object, const struct change *change)
{
    static const char *const keys[CENTRES] = {"typical", "mean"};
    for (enum centre centre = 0; centre < CENTRES; centre++) {
        json_object *fields = hwt_put_object(tree, object, keys[centre]);
        hwt_put_number(tree, fields, "old", change->centres[centre][SIDE_OLD]);
        hwt_put_number(tree, fields, "new", change->centres[centre][SIDE_NEW]);
        put_effect(tree, fields, &change->effects[centre]);
    }
}

static void put_change(struct tree *tree, json_object *object, const struct change *change)
{
    hwt_put_text(tree, object, "name", hwt_either_figure(change)->name);
    hwt_put_unit(tree, object, hwt_either_figure(change));
    hwt_put_text(tree, object, "status", hwt_status_names[hwt_status_of_change(change)]);
    hwt_put_value(tree, object, "old", change->before);
    hwt_put_value(tree, object, "new", change->after);

    if (change->reason)
        hwt_put_null(tree, object, "effect_percent");
    else
        put_effect(tree, object, hwt_deciding_effect(change));

    hwt_put_text(tree, object, "verdict", hwt_verdict_names[change->verdict]);
    hwt_put_text(tree, object, "reason", change->reason);
    if (change->verdict == VERDICT_NOT_JUDGED || change->reason)
        return;

    hwt_put_number(tree, object, "threshold_percent", 100 * change->threshold);
    if (change->has_centres)
        put_centres(tree, object, change);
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
    const struct comparison *comparison = subject;
    const struct compared *row = &comparison->rows[index];

    hwt_put_identity(tree, object, hwt_result_of_row(comparison, row));
    hwt_put_text(tree, object, "verdict", hwt_verdict_names[row->verdict]);
    if (row->only_tail)
        hwt_put_flag(tree, object, "only_tail", true);
    if (row->unseen_tail > 0)
        hwt_put_number(tree, object, "unseen_tail_percent", 100 * row->unseen_tail);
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
    hwt_put_text(tree, object, "verdict", hwt_verdict_names[hwt_verdict_of(comparison)]);
    hwt_put_text(tree, object, "note", comparison->failure);
}

static void write_change_row(struct pool *pool, FILE *stream, const struct result *identity,
                             const struct change *change)
{
    const struct estimate *effect = hwt_deciding_effect(change);
    hwt_csv_identity(pool, stream, identity);
    hwt_csv_text(pool, stream, hwt_either_figure(change)->name, ',');
    hwt_csv_text(pool, stream, hwt_either_figure(change)->unit, ',');
    hwt_csv_text(pool, stream, hwt_status_names[hwt_status_of_change(change)], ',');

    hwt_csv_value(stream, change->before, ',');
    hwt_csv_value(stream, change->after, ',');
    hwt_csv_number_if(stream, !change->reason, 100 * effect->middle, ',');
    hwt_csv_number_if(stream, effect->is_interval, 100 * effect->low, ',');
    hwt_csv_number_if(stream, effect->is_interval, 100 * effect->high, ',');

    hwt_csv_text(pool, stream, hwt_verdict_names[change->verdict], ',');
    hwt_csv_text(pool, stream, change->reason, '\n');
}

/* A result's own verdict has a row whose fields from `event` to `high_percent` are empty. */
static void write_verdict_row(struct pool *pool, FILE *stream, const struct result *identity,
                              const struct compared *row)
{
    hwt_csv_identity(pool, stream, identity);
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
        const struct result *identity = hwt_result_of_row(comparison, row);
        write_verdict_row(pool, stream, identity, row);
        for (size_t j = 0; j < row->change_count; j++)
            write_change_row(pool, stream, identity, &row->changes[j]);
    }
}

struct view hwt_comparison_view(const struct comparison *comparison)
{
    return (struct view){.subject = comparison,
                         .lay_out = hwt_lay_out_comparison,
                         .lay_out_for_review = hwt_lay_out_for_review,
                         .has_charts = true,
                         .head = put_head,
                         .list_key = "comparisons",
                         .item_count = comparison->row_count,
                         .item = put_row,
                         .rows = write_rows};
}
