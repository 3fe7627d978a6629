#include "format/page.h"

/* Also the marks that reorder text, with which one name could pass for another. */
static bool is_control(uint32_t code_point)
{
    return code_point < 0x20 || (code_point >= 0x7f && code_point < 0xa0) ||
           (code_point >= 0x2028 && code_point <= 0x202e) || (code_point >= 0x2066 && code_point <= 0x2069);
}

/* Gives the length of the text with its control characters spelt out, and writes it unless `shown` is NULL.
 */
static size_t spell_out(const char *text, char *shown)
{
    size_t total = 0;
    for (size_t length = 0; *text; text += length) {
        uint32_t code_point = 0;
        length = hwt_decode_utf8(text, &code_point);
        char escape[16];
        const char *piece = text;
        size_t size = length;
        if (is_control(code_point)) {
            size = (size_t)snprintf(escape, sizeof escape, code_point < 0x100 ? "\\x%02x" : "\\u%04x",
                                    code_point);
            piece = escape;
        }
        if (shown)
            memcpy(shown + total, piece, size);
        total += size;
    }
    return total;
}

static struct cell make_cell(struct pool *pool, enum tone tone, const char *text)
{
    text = hwt_valid_utf8(pool, text ? text : "");
    size_t length = spell_out(text, NULL);
    if (length == strlen(text))
        return (struct cell){.text = text, .tone = tone};
    char *shown = POOL_ARRAY(pool, char, length + 1);
    if (shown)
        spell_out(text, shown);
    return (struct cell){.text = shown ? shown : "", .tone = tone};
}

static void add_block(struct page *page, enum block_kind kind, enum tone tone, const char *text)
{
    struct block *block = POOL_APPEND(&page->pool, page->blocks, page->block_count);
    if (block)
        *block = (struct block){.kind = kind, .text = make_cell(&page->pool, tone, text)};
}

void hwt_page_draw(struct page *page)
{
    if (!page->pool.failed && page->block_count)
        page->draw(page, page->stream, page->context);
    page->continues |= page->block_count > 0;

    bool failed = page->pool.failed;
    hwt_pool_free(&page->pool);
    page->pool.failed = failed;
    page->blocks = NULL;
    page->block_count = 0;
}

bool hwt_page_draw_if_full(struct page *page)
{
    enum { MOST_CELLS = 250000 };
    if (page->pool.failed || page->blocks[page->block_count - 1].cell_count < MOST_CELLS)
        return false;
    hwt_page_draw(page);
    return true;
}

void hwt_page_heading(struct page *page, const char *text)
{
    add_block(page, BLOCK_HEADING, TONE_STRONG, text);
}

void hwt_page_note(struct page *page, enum tone tone, const char *text)
{
    add_block(page, BLOCK_NOTE, tone, text);
}

void hwt_page_grid(struct page *page)
{
    add_block(page, BLOCK_GRID, TONE_PLAIN, "");
}

void hwt_page_column(struct page *page, const char *title, enum alignment alignment)
{
    if (page->pool.failed)
        return;
    struct block *grid = &page->blocks[page->block_count - 1];
    struct column *column = POOL_APPEND(&page->pool, grid->columns, grid->column_count);
    if (column)
        *column =
            (struct column){make_cell(&page->pool, TONE_FAINT, title), alignment, grid->column_count == 1};
}

void hwt_page_indented_cell(struct page *page, enum tone tone, const char *text, size_t indent)
{
    enum { DEEPEST_INDENT = 12 };
    if (page->pool.failed)
        return;
    struct block *grid = &page->blocks[page->block_count - 1];
    struct column *column = &grid->columns[grid->cell_count % grid->column_count];
    struct cell *cell = POOL_APPEND(&page->pool, grid->cells, grid->cell_count);
    if (!cell)
        return;
    *cell = make_cell(&page->pool, tone, text);
    cell->indent = indent < DEEPEST_INDENT ? (unsigned)indent : DEEPEST_INDENT;
    column->used |= *cell->text != '\0';
}

void hwt_page_cell(struct page *page, enum tone tone, const char *text)
{
    hwt_page_indented_cell(page, tone, text, 0);
}

static const char *grouped(struct pool *pool, uint64_t number)
{
    char text[32];
    char *start = text + sizeof text;
    *--start = '\0';
    for (int digits = 0; number || !digits; digits++, number /= 10) {
        if (digits && digits % 3 == 0)
            *--start = ',';
        *--start = (char)('0' + number % 10);
    }
    return hwt_pool_copy(pool, start);
}

/* Whole numbers in full, and others to four digits. */
static const char *number_text(struct pool *pool, long double value)
{
    if (value >= 0 && value < 0x1p64L - 1 && (value >= 1000 || value == (long double)(uint64_t)value))
        return grouped(pool, (uint64_t)(value + 0.5L));
    return hwt_pool_text(pool, "%.4g", (double)value);
}

static const char *time_text(struct pool *pool, double nanoseconds)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    size_t unit = 0;
    for (; nanoseconds >= 999.95 && unit + 1 < LENGTH(units); unit++)
        nanoseconds /= 1000;
    int decimals = (nanoseconds < 9.9995) + (nanoseconds < 99.995) + 1;
    return hwt_pool_text(pool, "%.*f %s", decimals, nanoseconds, units[unit]);
}

const char *hwt_quantity_text(struct pool *pool, long double value, enum dimension dimension,
                              const char *unit)
{
    if (dimension == DIMENSION_TIME)
        return time_text(pool, (double)value);
    if (dimension == DIMENSION_COUNT)
        return value > 0 && value < 0.001L ? "<0.001" : number_text(pool, value);
    return hwt_pool_text(pool, "%s %s", number_text(pool, value), unit);
}

const char *hwt_rate_text(struct pool *pool, double per_second, const char *unit)
{
    static const char *const prefixes[] = {"", "k", "M", "G", "T"};
    size_t prefix = 0;
    for (; per_second >= 999.95 && prefix + 1 < LENGTH(prefixes); prefix++)
        per_second /= 1000;
    return hwt_pool_text(pool, "%.4g %s%s%s/s", per_second, prefixes[prefix],
                         prefix && strlen(unit) > 1 ? " " : "", unit);
}
