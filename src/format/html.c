/* A page as one HTML file that needs nothing else. Its script draws the charts from the embedded JSON. */
#include "format/tree.h"

static const unsigned char style[] = {
#embed "page.css" suffix(, 0)
};
static const unsigned char script[] = {
#embed "call_charts.js" suffix(, )
#embed "charts.js" suffix(, 0)
};

static void write_text(FILE *stream, const char *text)
{
    for (const char *letter = text; *letter; letter++) {
        if (strchr("<>&\"'", *letter))
            fprintf(stream, "&#%d;", *letter);
        else
            fputc(*letter, stream);
    }
}

static void write_element(FILE *stream, const char *tag, const struct cell *cell, enum alignment alignment)
{
    static const char *const classes[] = {
        [TONE_PLAIN] = "",  [TONE_FAINT] = "faint",     [TONE_GOOD] = "good",
        [TONE_BAD] = "bad", [TONE_WARNING] = "warning", [TONE_STRONG] = "strong",
    };
    bool is_number = alignment == ALIGN_RIGHT;

    fprintf(stream, "<%s", tag);
    if (cell->tone != TONE_PLAIN || is_number)
        fprintf(stream, " class=\"%s%s\"", classes[cell->tone], is_number ? " number" : "");
    if (cell->indent)
        fprintf(stream, " style=\"padding-left:%u.5em\"", cell->indent);
    fputc('>', stream);

    write_text(stream, cell->text);
    fprintf(stream, "</%s>", tag);
}

static void write_grid(FILE *stream, const struct block *grid)
{
    fputs("<div class=\"grid\"><table><tr>", stream);
    for (size_t i = 0; i < grid->column_count; i++)
        if (grid->columns[i].used)
            write_element(stream, "th", &grid->columns[i].title, grid->columns[i].alignment);

    for (size_t i = 0; grid->column_count && i < grid->cell_count; i++) {
        const struct column *column = &grid->columns[i % grid->column_count];
        if (column == grid->columns)
            fputs("</tr>\n<tr>", stream);
        if (column->used)
            write_element(stream, "td", &grid->cells[i], column->alignment);
    }

    fputs("</tr></table></div>", stream);
}

static void draw(struct page *page, FILE *stream, const void *)
{
    for (size_t i = 0; i < page->block_count; i++) {
        const struct block *block = &page->blocks[i];
        if (block->kind == BLOCK_GRID)
            write_grid(stream, block);
        else if (block->kind == BLOCK_HEADING)
            write_element(stream, "h2", &block->text, ALIGN_LEFT);
        else
            write_element(stream, "p", &block->text, ALIGN_LEFT);
        fputc('\n', stream);
    }
}

int hwt_write_html(const struct view *view, FILE *stream, [[maybe_unused]] bool colour)
{
    fprintf(stream,
            "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
            "<meta name=\"viewport\" content=\"width=device-width\"><title>hwtally</title>\n"
            "<style>\n%s</style></head>\n<body><h1>hwtally</h1><div id=\"charts\"></div>\n",
            (const char *)style);

    int result = hwt_draw_page(view, stream, draw, nullptr);
    if (result == 0 && view->has_charts) {
        fputs("<script id=\"data\" type=\"application/json\">", stream);
        result = hwt_write_json_for_html(view, stream);
        fprintf(stream, "</script>\n<script>\n%s</script>\n", (const char *)script);
    }

    fputs("</body></html>\n", stream);
    return result;
}
