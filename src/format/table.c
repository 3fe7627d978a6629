/* A page as aligned text of at most 100 columns. Long cells wrap. A grid that is too wide is cut into bands,
 * each with as many columns as fit, which are printed one below the other. */
#include "format/view.h"

#include <locale.h>
#include <wchar.h>

enum { PAGE_WIDTH = 100, GAP = 2, INDENT = 2, WIDEST_FIRST_COLUMN = 50, NARROWEST_WRAPPED_COLUMN = 20 };

/* Each column takes at least one character and a gap. */
enum { MOST_COLUMNS_IN_BAND = PAGE_WIDTH / (1 + GAP) + 1 };

struct printer {
    FILE *stream;
    bool colour;
    size_t pending_spaces; /* written only if something follows them on the line */
    locale_t unicode;      /* made on first need */
};

/* A cell that is being printed line by line, and how much of it is left. */
struct cell_cursor {
    const struct cell *cell;
    const char *rest;
    size_t width;
    enum alignment alignment;
};

/* The columns of a grid that are printed side by side. The grid's first column starts every band. */
struct band {
    size_t columns[MOST_COLUMNS_IN_BAND];
    size_t widths[MOST_COLUMNS_IN_BAND];
    size_t count;
    size_t room_left;
};

static size_t character_width(struct printer *printer, uint32_t code_point)
{
    enum { LAST_ASCII = 0x7f };
    if (code_point <= LAST_ASCII)
        return 1;

    if (!printer->unicode)
        printer->unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    locale_t before = uselocale(printer->unicode);
    int width = wcwidth((wchar_t)code_point);
    uselocale(before);

    return width < 0 ? 1 : (size_t)width;
}

/* How many bytes of the text go on a line of `room` columns, and in `*width` how many columns they take. Text
 * that is too long breaks at a space if there is one. The first character is always taken. */
static size_t fit_on_line(struct printer *printer, const char *text, size_t room, size_t *width)
{
    size_t bytes = 0;
    size_t bytes_at_space = 0;
    size_t width_at_space = 0;
    *width = 0;

    while (text[bytes]) {
        if (text[bytes] == ' ') {
            bytes_at_space = bytes;
            width_at_space = *width;
        }

        uint32_t code_point = 0;
        size_t length = hwt_decode_utf8(text + bytes, &code_point);
        size_t needed = character_width(printer, code_point);
        if (*width + needed > room && bytes > 0)
            break;
        *width += needed;
        bytes += length;
    }

    if (text[bytes] && bytes_at_space > 0) {
        *width = width_at_space;
        return bytes_at_space;
    }
    return bytes;
}

static void print_text(struct printer *printer, enum tone tone, const char *text, size_t bytes)
{
    static const char *const colours[] = {
        [TONE_FAINT] = "\033[2m",    [TONE_GOOD] = "\033[32m",  [TONE_BAD] = "\033[31m",
        [TONE_WARNING] = "\033[33m", [TONE_STRONG] = "\033[1m",
    };
    bool coloured = printer->colour && tone != TONE_PLAIN;
    const char *colour = coloured ? colours[tone] : "";
    const char *reset = coloured ? "\033[0m" : "";

    fprintf(printer->stream, "%*s%s%.*s%s", (int)printer->pending_spaces, "", colour, (int)bytes, text,
            reset);
    printer->pending_spaces = 0;
}

static void print_next_line_of(struct printer *printer, struct cell_cursor *cursor)
{
    size_t indent = (size_t)cursor->cell->indent * INDENT;
    size_t room = cursor->width > indent ? cursor->width - indent : 1;
    size_t width = 0;
    size_t bytes = fit_on_line(printer, cursor->rest, room, &width);
    size_t padding = room > width ? room - width : 0;

    printer->pending_spaces += indent;
    if (cursor->alignment == ALIGN_RIGHT)
        printer->pending_spaces += padding;
    if (bytes)
        print_text(printer, cursor->cell->tone, cursor->rest, bytes);
    if (cursor->alignment == ALIGN_LEFT)
        printer->pending_spaces += padding;
    printer->pending_spaces += GAP;

    /* The space at which a line breaks is dropped. */
    cursor->rest += bytes;
    if (*cursor->rest == ' ')
        cursor->rest++;
}

/* A row takes as many lines as its longest cell needs. */
static void print_row(struct printer *printer, struct cell_cursor *cursors, size_t count)
{
    bool has_more;
    do {
        has_more = false;
        printer->pending_spaces = 0;

        for (size_t i = 0; i < count; i++) {
            print_next_line_of(printer, &cursors[i]);
            if (*cursors[i].rest)
                has_more = true;
        }
        fputc('\n', printer->stream);
    } while (has_more);
}

static struct cell_cursor cursor_at_start(const struct cell *cell, size_t width, enum alignment alignment)
{
    return (struct cell_cursor){.cell = cell, .rest = cell->text, .width = width, .alignment = alignment};
}

static size_t cell_width(struct printer *printer, const struct cell *cell)
{
    size_t width = 0;
    fit_on_line(printer, cell->text, SIZE_MAX, &width);
    return width + (size_t)cell->indent * INDENT;
}

/* A title may wrap at its spaces rather than make a column of short numbers wide. */
static size_t column_width(struct printer *printer, const struct block *grid, size_t column)
{
    size_t widest = 1;
    for (const char *word = grid->columns[column].title.text; *word; word += strspn(word, " ")) {
        size_t length = strcspn(word, " ");
        widest = length > widest ? length : widest;
        word += length;
    }

    for (size_t i = column; i < grid->cell_count; i += grid->column_count) {
        size_t width = cell_width(printer, &grid->cells[i]);
        widest = width > widest ? width : widest;
    }
    return widest;
}

static void print_band(struct printer *printer, const struct block *grid, const struct band *band)
{
    struct cell_cursor cursors[MOST_COLUMNS_IN_BAND];

    for (size_t i = 0; i < band->count; i++) {
        const struct column *column = &grid->columns[band->columns[i]];
        cursors[i] = cursor_at_start(&column->title, band->widths[i], column->alignment);
    }
    print_row(printer, cursors, band->count);

    size_t row_length = grid->column_count;
    for (size_t row_start = 0; row_start + row_length <= grid->cell_count; row_start += row_length) {
        const struct cell *cells = &grid->cells[row_start];
        for (size_t i = 0; i < band->count; i++) {
            size_t column = band->columns[i];
            cursors[i] = cursor_at_start(&cells[column], band->widths[i], grid->columns[column].alignment);
        }
        print_row(printer, cursors, band->count);
    }
}

static bool band_has_room(const struct band *band, size_t width, enum alignment alignment)
{
    /* A new band would have no more room than one that has only the first column. */
    if (GAP + width <= band->room_left || band->count == 1)
        return true;

    /* Text may wrap into what room is left, but numbers should not. */
    return alignment == ALIGN_LEFT && band->room_left >= GAP + NARROWEST_WRAPPED_COLUMN;
}

static void add_to_band(struct band *band, size_t column, size_t width)
{
    if (GAP + width > band->room_left)
        width = band->room_left - GAP;

    band->columns[band->count] = column;
    band->widths[band->count] = width;
    band->count++;
    band->room_left -= GAP + width;
}

static void print_grid(struct printer *printer, const struct block *grid)
{
    size_t first_width = column_width(printer, grid, 0);
    if (first_width > WIDEST_FIRST_COLUMN)
        first_width = WIDEST_FIRST_COLUMN;
    const struct band new_band = {
        .columns = {}, .widths = {first_width}, .count = 1, .room_left = PAGE_WIDTH - first_width};

    struct band band = new_band;
    for (size_t column = 1; column < grid->column_count; column++) {
        if (!grid->columns[column].used)
            continue;

        size_t width = column_width(printer, grid, column);
        if (!band_has_room(&band, width, grid->columns[column].alignment)) {
            print_band(printer, grid, &band);
            fputc('\n', printer->stream);
            band = new_band;
        }
        add_to_band(&band, column, width);
    }

    print_band(printer, grid, &band);
}

static void draw(struct page *page, FILE *stream, const void *colour)
{
    struct printer printer = {.stream = stream, .colour = *(const bool *)colour};

    for (size_t i = 0; i < page->block_count; i++) {
        if (i > 0 || page->continues)
            fputc('\n', stream);

        const struct block *block = &page->blocks[i];
        if (block->kind == BLOCK_GRID) {
            print_grid(&printer, block);
        } else {
            struct cell_cursor cursor = cursor_at_start(&block->text, PAGE_WIDTH, ALIGN_LEFT);
            print_row(&printer, &cursor, 1);
        }
    }

    if (printer.unicode)
        freelocale(printer.unicode);
}

int hwt_write_table(const struct view *view, FILE *stream, bool colour)
{
    return hwt_draw_page(view, stream, draw, &colour);
}
