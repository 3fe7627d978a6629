/* A page as aligned text of at most 100 columns. Long cells wrap, and a grid that is too wide is shown in
 * bands. */
#include "format/view.h"

#include <locale.h>
#include <wchar.h>

enum { PAGE_WIDTH = 100, GAP = 2, INDENT = 2, WIDEST_FIRST_COLUMN = 50, NARROWEST_WRAPPED_COLUMN = 20 };

struct printer {
    FILE *stream;
    bool colour;
    size_t owed_spaces; /* written only if something follows them on the line */
    locale_t unicode;
};

/* A cell, and how much of it is still to be printed. */
struct flow {
    const struct cell *cell;
    const char *rest;
    size_t width;
    enum alignment alignment;
};

static size_t character_width(struct printer *printer, uint32_t code_point)
{
    if (code_point < 0x80)
        return 1;
    if (!printer->unicode)
        printer->unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    locale_t before = uselocale(printer->unicode);
    int width = wcwidth((wchar_t)code_point);
    uselocale(before);
    return width < 0 ? 1 : (size_t)width;
}

/* The bytes at the start of the text that fit in `room` columns, up to a space if there is one. */
static size_t fit(struct printer *printer, const char *text, size_t room, size_t *width)
{
    size_t bytes = 0;
    size_t bytes_at_space = 0;
    size_t width_at_space = 0;
    for (*width = 0; text[bytes];) {
        if (text[bytes] == ' ') {
            bytes_at_space = bytes;
            width_at_space = *width;
        }
        uint32_t code_point = 0;
        size_t length = hwt_decode_utf8(text + bytes, &code_point);
        size_t needed = character_width(printer, code_point);
        if (*width + needed > room && bytes > 0) {
            *width = bytes_at_space ? width_at_space : *width;
            return bytes_at_space ? bytes_at_space : bytes;
        }
        *width += needed;
        bytes += length;
    }
    return bytes;
}

static void print_line_of(struct printer *printer, struct flow *flow)
{
    static const char *const colours[] = {"", "\033[2m", "\033[32m", "\033[31m", "\033[33m", "\033[1m"};
    size_t indent = (size_t)flow->cell->indent * INDENT;
    size_t room = flow->width > indent ? flow->width - indent : 1;
    size_t width = 0;
    size_t bytes = fit(printer, flow->rest, room, &width);
    size_t spare = room > width ? room - width : 0;
    printer->owed_spaces += indent + (flow->alignment == ALIGN_RIGHT ? spare : 0);
    if (bytes) {
        bool coloured = printer->colour && flow->cell->tone != TONE_PLAIN;
        fprintf(printer->stream, "%*s%s%.*s%s", (int)printer->owed_spaces, "",
                coloured ? colours[flow->cell->tone] : "", (int)bytes, flow->rest, coloured ? "\033[0m" : "");
        printer->owed_spaces = 0;
    }
    printer->owed_spaces += GAP + (flow->alignment == ALIGN_LEFT ? spare : 0);
    flow->rest += bytes + (flow->rest[bytes] == ' ');
}

static void print_row(struct printer *printer, struct flow *flows, size_t count)
{
    for (bool more = true; more;) {
        more = false;
        printer->owed_spaces = 0;
        for (struct flow *flow = flows; flow < flows + count; flow++) {
            print_line_of(printer, flow);
            more |= *flow->rest != '\0';
        }
        fputc('\n', printer->stream);
    }
}

static size_t cell_width(struct printer *printer, const struct cell *cell)
{
    size_t width = 0;
    fit(printer, cell->text, SIZE_MAX, &width);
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

static void print_band(struct printer *printer, const struct block *grid, struct flow *flows,
                       const size_t *columns, size_t count)
{
    for (size_t row = 0; row <= grid->cell_count / grid->column_count; row++) {
        for (size_t i = 0; i < count; i++) {
            flows[i].cell = row ? &grid->cells[(row - 1) * grid->column_count + columns[i]]
                                : &grid->columns[columns[i]].title;
            flows[i].rest = flows[i].cell->text;
            flows[i].alignment = grid->columns[columns[i]].alignment;
        }
        print_row(printer, flows, count);
    }
}

/* Every band starts with the first column. */
static void print_grid(struct printer *printer, const struct block *grid)
{
    struct flow flows[PAGE_WIDTH / (1 + GAP) + 1];
    size_t columns[LENGTH(flows)] = {0};
    size_t first_width = column_width(printer, grid, 0);
    flows[0].width = first_width < WIDEST_FIRST_COLUMN ? first_width : WIDEST_FIRST_COLUMN;
    size_t count = 1;
    size_t left = PAGE_WIDTH - flows[0].width;
    for (size_t column = 1; column < grid->column_count; column++) {
        if (!grid->columns[column].used)
            continue;
        size_t width = column_width(printer, grid, column);
        bool may_wrap =
            grid->columns[column].alignment == ALIGN_LEFT && left >= GAP + NARROWEST_WRAPPED_COLUMN;
        if (GAP + width > left && count > 1 && !may_wrap) {
            print_band(printer, grid, flows, columns, count);
            fputc('\n', printer->stream);
            count = 1;
            left = PAGE_WIDTH - flows[0].width;
        }
        flows[count].width = GAP + width <= left ? width : left - GAP;
        left -= GAP + flows[count].width;
        columns[count++] = column;
    }
    print_band(printer, grid, flows, columns, count);
}

static void draw(struct page *page, FILE *stream, const void *colour)
{
    struct printer printer = {.stream = stream, .colour = *(const bool *)colour};
    for (const struct block *block = page->blocks; block != END_OF(page->blocks, page->block_count);
         block++) {
        if (block > page->blocks || page->continues)
            fputc('\n', stream);
        if (block->kind == BLOCK_GRID)
            print_grid(&printer, block);
        else
            print_row(&printer, &(struct flow){&block->text, block->text.text, PAGE_WIDTH, ALIGN_LEFT}, 1);
    }
    if (printer.unicode)
        freelocale(printer.unicode);
}

int hwt_write_table(const struct view *view, FILE *stream, bool colour)
{
    return hwt_draw_page(view, stream, draw, &colour);
}
