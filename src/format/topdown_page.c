/* Top-down's shares laid out for people: a tree for each result and core type, with a bar for each share. */
#include "format/figure_text.h"
#include "format/result_view.h"
#include "result/metrics.h"

constexpr int BAR_COLUMNS = 25;

static const char *bar_for(struct pool *pool, const struct figure *share)
{
    static const char full[BAR_COLUMNS + 1] = "#########################";
    if (!hwt_has_value(share))
        return "";
    return hwt_pool_slice(pool, full, (size_t)(share->value * BAR_COLUMNS / 100 + 0.5L));
}

static void add_row(struct page *page, enum tone tone, const char *title, size_t indent,
                    const struct figure *share)
{
    struct pool *pool = &page->pool;
    hwt_page_indented_cell(page, tone, hwt_pool_copy(pool, title), indent);
    hwt_page_cell(page, tone, share ? hwt_figure_text(pool, share) : "");
    hwt_page_cell(page, TONE_FAINT, share ? bar_for(pool, share) : "");
}

/* Its core type is in a row above it. */
static void add_share(struct page *page, const struct figure *share, size_t indent)
{
    const struct metric *metric = share->metric;
    const char *name = metric->core_type ? hwt_after(metric->name, metric->core_type) : nullptr;
    add_row(page, metric->parent ? TONE_FAINT : TONE_PLAIN, name && *name ? name + 1 : metric->name, indent,
            share);
}

static bool is_shown(const struct figure *figure)
{
    return hwt_is_share(figure) && !figure->metric->obstacle;
}

static bool are_equal(const char *one, const char *other)
{
    return one && other ? strcmp(one, other) == 0 : one == other;
}

static bool has_any_value(struct metrics metrics, const char *core_type)
{
    for (const struct figure *share = metrics.items; share < END_OF(metrics.items, metrics.count); share++)
        if (is_shown(share) && hwt_has_value(share) && are_equal(share->metric->core_type, core_type))
            return true;
    return false;
}

/* The notes explain the core types that have no values, so those get no rows. */
static void add_tree(struct page *page, struct metrics metrics, size_t indent)
{
    const struct figure *end = END_OF(metrics.items, metrics.count);
    const char *core_type = nullptr;
    for (const struct figure *share = metrics.items; share < end; share++) {
        if (!is_shown(share) || share->metric->parent || !has_any_value(metrics, share->metric->core_type))
            continue;

        if (share->metric->core_type && !are_equal(share->metric->core_type, core_type))
            add_row(page, TONE_STRONG, share->metric->core_type, indent, nullptr);
        core_type = share->metric->core_type;

        size_t depth = core_type ? indent + 1 : indent;
        add_share(page, share, depth);
        for (const struct figure *part = metrics.items; part < end; part++)
            if (is_shown(part) && are_equal(part->metric->parent, share->name))
                add_share(page, part, depth + 1);
    }
}

static bool has_tree(struct metrics metrics)
{
    for (size_t i = 0; i < metrics.count; i++)
        if (is_shown(&metrics.items[i]) && hwt_has_value(&metrics.items[i]))
            return true;
    return false;
}

static void start_grid(struct page *page)
{
    hwt_page_grid(page);
    hwt_page_column(page, "top-down", ALIGN_LEFT);
    hwt_page_column(page, "share", ALIGN_RIGHT);
    hwt_page_column(page, "", ALIGN_LEFT);
}

void hwt_lay_out_topdown(struct page *page, const struct document *document, const struct result *result)
{
    struct metrics metrics = hwt_metrics_of(&page->pool, document, result);
    if (!has_tree(metrics))
        return;

    start_grid(page);
    add_tree(page, metrics, 0);
}

void hwt_lay_out_topdown_of_rows(struct page *page, const struct document *document)
{
    if (!hwt_has_shares(&document->metrics))
        return;

    bool has_started = false;
    struct result_walk walk = {.document = document, .failures = &page->pool};
    for (const struct result *result = hwt_next_result(&walk); result; result = hwt_next_result(&walk)) {
        struct pool scratch = {};
        struct metrics metrics = hwt_metrics_of(&scratch, document, result);
        if (hwt_is_grid_row(result) && has_tree(metrics)) {
            if (!has_started || hwt_page_draw_if_full(page))
                start_grid(page);
            has_started = true;

            add_row(page, TONE_STRONG, hwt_path_text(&scratch, result), 0, nullptr);
            add_tree(page, metrics, 1);
        }
        hwt_pool_free_scratch(&scratch, &page->pool);
    }
}
