/* Building a page's blocks, with text made safe to show, and writing numbers for people to read. */
#include "format/page.h"

/* Besides control characters, these are the line separators and the marks that reorder text. With those, one
 * name could pass for another. */
static bool needs_escape(uint32_t code_point)
{
    if (code_point < ' ')
        return true;
    if (code_point >= 0x7f && code_point < 0xa0) /* DEL and the C1 controls */
        return true;
    if (code_point >= 0x2028 && code_point <= 0x202e) /* separators, and bidirectional overrides */
        return true;
    return code_point >= 0x2066 && code_point <= 0x2069; /* bidirectional isolates */
}

/* Copies the text to `escaped`, with \xNN or \uNNNN for each character that needs it, and gives the copy's
 * length. If `escaped` is nullptr, it only measures. */
static size_t escape_text(const char *text, char *escaped)
{
    size_t total = 0;

    while (*text) {
        uint32_t code_point = 0;
        size_t length = hwt_decode_utf8(text, &code_point);

        char escape[16];
        const char *piece = text;
        size_t size = length;
        if (needs_escape(code_point)) {
            piece = escape;
            size = (size_t)snprintf(escape, sizeof escape, code_point <= 0xff ? "\\x%02x" : "\\u%04x",
                                    code_point);
        }

        if (escaped)
            memcpy(escaped + total, piece, size);
        total += size;
        text += length;
    }
    return total;
}

static struct cell make_cell(struct pool *pool, enum tone tone, const char *text)
{
    text = hwt_valid_utf8(pool, text ? text : "");
    size_t length = escape_text(text, nullptr);
    if (length == strlen(text))
        return (struct cell){.text = text, .tone = tone};

    char *escaped = POOL_ARRAY(pool, char, length + 1);
    if (!escaped)
        return (struct cell){.text = "", .tone = tone};

    escape_text(text, escaped);
    return (struct cell){.text = escaped, .tone = tone};
}

static struct block *last_block(const struct page *page)
{
    return &page->blocks[page->block_count - 1];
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
    if (page->block_count)
        page->continues = true;

    bool failed = page->pool.failed;
    hwt_pool_free(&page->pool);
    page->pool.failed = failed;
    page->blocks = nullptr;
    page->block_count = 0;
}

bool hwt_page_draw_if_full(struct page *page)
{
    enum { MOST_CELLS = 250000 };
    if (page->pool.failed || last_block(page)->cell_count < MOST_CELLS)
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

void hwt_page_fold(struct page *page, const char *title)
{
    add_block(page, BLOCK_FOLD, TONE_PLAIN, title);
}

void hwt_page_grid(struct page *page)
{
    add_block(page, BLOCK_GRID, TONE_PLAIN, "");
}

void hwt_page_column(struct page *page, const char *title, enum alignment alignment)
{
    if (page->pool.failed)
        return;

    struct block *grid = last_block(page);
    struct column *column = POOL_APPEND(&page->pool, grid->columns, grid->column_count);
    if (!column)
        return;

    column->title = make_cell(&page->pool, TONE_FAINT, title);
    column->alignment = alignment;
    column->used = grid->column_count == 1; /* the first column is shown even if it stays empty */
}

void hwt_page_indented_cell(struct page *page, enum tone tone, const char *text, size_t indent)
{
    enum { DEEPEST_INDENT = 12 };
    if (page->pool.failed)
        return;

    struct block *grid = last_block(page);
    struct column *column = &grid->columns[grid->cell_count % grid->column_count];
    struct cell *cell = POOL_APPEND(&page->pool, grid->cells, grid->cell_count);
    if (!cell)
        return;

    *cell = make_cell(&page->pool, tone, text);
    cell->indent = indent < DEEPEST_INDENT ? (unsigned)indent : DEEPEST_INDENT;
    if (*cell->text)
        column->used = true;
}

void hwt_page_cell(struct page *page, enum tone tone, const char *text)
{
    hwt_page_indented_cell(page, tone, text, 0);
}

const char *hwt_comma_joined(struct pool *pool, const char *list, const char *item)
{
    if (!*list)
        return item;
    return hwt_pool_text(pool, "%s, %s", list, item);
}

const char *hwt_with_details(struct pool *pool, const char *text, const char *details)
{
    if (!*details)
        return text;
    return hwt_pool_text(pool, "%s (%s)", text, details);
}

static const char *with_thousands_commas(struct pool *pool, uint64_t number)
{
    char text[sizeof "18,446,744,073,709,551,615"];
    char *start = text + sizeof text;
    *--start = '\0';

    int digits = 0;
    do {
        if (digits > 0 && digits % 3 == 0)
            *--start = ',';
        *--start = (char)('0' + number % 10);
        number /= 10;
        digits++;
    } while (number);

    return hwt_pool_copy(pool, start);
}

/* Whole numbers, and all from 1,000 up, are shown in full. Others get four significant digits. */
const char *hwt_number_text(struct pool *pool, long double value)
{
    bool fits_64_bits = value >= 0 && value < 0x1p64L - 1;
    if (fits_64_bits && (value >= 1000 || value == (long double)(uint64_t)value))
        return with_thousands_commas(pool, (uint64_t)(value + 0.5L));
    return hwt_pool_text(pool, "%.4g", (double)value);
}

/* Divides by 1,000 until four digits would show less than 1,000 or the units run out, and gives the index of
 * the unit that it has reached. */
static size_t scale_to_unit(double *value, size_t unit_count)
{
    const double rounds_to_1000 = 999.95;
    size_t unit = 0;

    while (*value >= rounds_to_1000 && unit + 1 < unit_count) {
        *value /= 1000;
        unit++;
    }
    return unit;
}

/* How many decimals make four digits. Each limit is where rounding would add a digit before the point. */
static int decimals_for(double value)
{
    if (value < 9.9995)
        return 3;
    if (value < 99.995)
        return 2;
    return 1;
}

static const char *time_text(struct pool *pool, double nanoseconds)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    double value = nanoseconds;
    size_t unit = scale_to_unit(&value, LENGTH(units));

    return hwt_pool_text(pool, "%.*f %s", decimals_for(value), value, units[unit]);
}

static const char *size_text(struct pool *pool, double bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    size_t unit = 0;
    for (; bytes >= 1024 && unit + 1 < LENGTH(units); unit++)
        bytes /= 1024;
    return hwt_pool_text(pool, "%.4g %s", bytes, units[unit]);
}

const char *hwt_quantity_text(struct pool *pool, long double value, enum dimension dimension,
                              const char *unit)
{
    if (dimension == DIMENSION_TIME)
        return time_text(pool, (double)value);
    if (dimension == DIMENSION_BYTES)
        return size_text(pool, (double)value);
    if (dimension != DIMENSION_COUNT)
        return hwt_pool_text(pool, "%s %s", hwt_number_text(pool, value), unit);

    if (value > 0 && value < LEAST_COUNT_SHOWN)
        return "<0.001";
    return hwt_number_text(pool, value);
}

const char *hwt_rate_text(struct pool *pool, double per_second, const char *unit)
{
    static const char *const prefixes[] = {"", "k", "M", "G", "T"};
    size_t prefix = scale_to_unit(&per_second, LENGTH(prefixes));

    /* A prefix is joined to a symbol, as in "GB/s", but not to a word, as in "G items/s". */
    const char *space = prefix > 0 && strlen(unit) > 1 ? " " : "";
    return hwt_pool_text(pool, "%.4g %s%s%s/s", per_second, prefixes[prefix], space, unit);
}
