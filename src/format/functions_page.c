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

/* Is the sign at that place part of an operator's name, as in operator<< or operator->? */
static bool is_in_operator(const char *name, size_t at)
{
    static const char word[] = "operator";
    for (int signs = 0; signs < 2 && at > 0 && strchr("<>=-", name[at - 1]); signs++)
        at--;
    return at >= sizeof word - 1 && strncmp(name + at - (sizeof word - 1), word, sizeof word - 1) == 0;
}

/* Writes "<...>" for the arguments of each template that is nested in `kept` others. */
static const char *without_deep_templates(struct pool *pool, const char *name, unsigned kept)
{
    static const char dots[] = "<...";
    char *copy = POOL_ARRAY(pool, char, strlen(name) * sizeof dots + 1);
    if (!copy)
        return "";

    char *end = copy;
    unsigned depth = 0;
    for (size_t at = 0; name[at]; at++) {
        bool is_bracket = (name[at] == '<' || name[at] == '>') && !is_in_operator(name, at);
        if (is_bracket && name[at] == '>' && depth > 0)
            depth--;

        if (is_bracket && name[at] == '<' && depth++ == kept)
            end = stpcpy(end, dots);
        else if (depth <= kept)
            *end++ = name[at];
    }
    return copy;
}

/* The name of a C++ template can fill pages. */
static const char *short_name(struct pool *pool, const char *name)
{
    enum { LONGEST_NAME = 120, MOST_LEVELS_KEPT = 2 };
    const char *shortened = hwt_pool_copy(pool, name);
    for (unsigned kept = MOST_LEVELS_KEPT + 1; kept-- > 0 && strlen(shortened) > LONGEST_NAME;)
        shortened = without_deep_templates(pool, shortened, kept);
    return shortened;
}

static void end_row(struct page *page, const char *name, const char *object)
{
    hwt_page_cell(page, TONE_FAINT, hwt_pool_copy(&page->pool, object));
    hwt_page_cell(page, TONE_STRONG, short_name(&page->pool, name));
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
