/* A grid has room for only the first few. JSON and YAML have the rest. */
#include "format/functions_page.h"

#include <math.h>

enum { FUNCTIONS_SHOWN = 20, CHANGES_SHOWN = 5 };

static void begin_grid(struct page *page, const char *heading, const char *const *numbers, size_t count)
{
    if (heading)
        hwt_page_heading(page, heading);

    /* A C++ name can be very long, so it comes last. */
    hwt_page_grid(page);
    for (size_t i = 0; i < count; i++)
        hwt_page_column(page, numbers[i], ALIGN_RIGHT);
    hwt_page_column(page, "object", ALIGN_LEFT);
    hwt_page_column(page, "function", ALIGN_LEFT);
}

static void end_row(struct page *page, const char *name, const char *object)
{
    hwt_page_cell(page, TONE_FAINT, hwt_pool_copy(&page->pool, object));
    hwt_page_cell(page, TONE_STRONG, hwt_pool_copy(&page->pool, name));
}

static const char *count_text(struct pool *pool, double count)
{
    return hwt_quantity_text(pool, count, DIMENSION_COUNT, "");
}

void hwt_lay_out_functions(struct page *page, const char *heading, const struct profile *profile)
{
    static const char *const numbers[] = {"instructions", "share"};
    if (!profile || profile->shown == 0)
        return;
    const struct function *functions = hwt_dearest_first(&page->pool, profile);
    if (!functions)
        return;

    double total = 0;
    for (size_t i = 0; i < profile->count; i++)
        total += functions[i].instructions;

    begin_grid(page, heading, numbers, LENGTH(numbers));
    size_t shown = profile->shown == ALL_FUNCTIONS ? FUNCTIONS_SHOWN : profile->shown;
    for (size_t i = 0; i < shown && i < profile->count; i++) {
        double share = total > 0 ? functions[i].instructions / total : 0;
        hwt_page_cell(page, TONE_PLAIN, count_text(&page->pool, functions[i].instructions));
        hwt_page_cell(page, TONE_PLAIN, hwt_pool_text(&page->pool, "%.1f%%", 100 * share));
        end_row(page, functions[i].name, functions[i].object);
    }
}

void hwt_lay_out_changed_functions(struct page *page, const char *heading, struct changed_functions changes)
{
    static const char *const numbers[] = {"old", "new", "change"};
    const double least_share_of_largest = 0.01;
    if (changes.count == 0)
        return;

    begin_grid(page, heading, numbers, LENGTH(numbers));
    double largest = fabs(changes.items[0].after - changes.items[0].before);
    for (size_t i = 0; i < changes.count && i < CHANGES_SHOWN; i++) {
        const struct changed_function *function = &changes.items[i];
        double change = function->after - function->before;
        if (fabs(change) < least_share_of_largest * largest)
            break;

        const char *amount = count_text(&page->pool, fabs(change));
        hwt_page_cell(page, TONE_PLAIN, count_text(&page->pool, function->before));
        hwt_page_cell(page, TONE_PLAIN, count_text(&page->pool, function->after));
        hwt_page_cell(page, change > 0 ? TONE_BAD : TONE_GOOD,
                      hwt_pool_text(&page->pool, "%c%s", change > 0 ? '+' : '-', amount));
        end_row(page, function->name, function->object);
    }
}
