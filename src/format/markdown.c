/* A page as GitHub's Markdown. */
#include "format/view.h"

/* A backslash does not stop GitHub from making a mention of @name or a link of #1, but a word joiner does. */
static void write_text(FILE *stream, const char *text)
{
    for (const char *letter = text; *letter; letter++) {
        bool starts_link = (*letter == ':' && letter[1] == '/') ||
                           (*letter == '.' && letter - text >= 3 && hwt_after(letter - 3, "www"));
        if (*letter == '<' || *letter == '>' || *letter == '&') {
            fprintf(stream, "&%s;", *letter == '&' ? "amp" : *letter == '<' ? "lt" : "gt");
            continue;
        }
        if (strchr("\\`*_[]|~#$!", *letter) || starts_link)
            fputc('\\', stream);
        fputc(*letter, stream);
        if (*letter == '@' || *letter == '#')
            fputs("&#8288;", stream);
    }
}

static void write_cell(FILE *stream, const struct cell *cell)
{
    const char *emphasis = *cell->text && cell->tone == TONE_BAD ? "**" : "";
    fputs("| ", stream);
    for (unsigned i = 0; i < cell->indent; i++)
        fputs("&emsp;", stream);
    fputs(emphasis, stream);
    write_text(stream, cell->text);
    fprintf(stream, "%s ", emphasis);
}

static void write_grid(FILE *stream, const struct block *grid)
{
    for (size_t i = 0; i < grid->column_count; i++)
        if (grid->columns[i].used)
            write_cell(stream, &grid->columns[i].title);
    fputs("|\n", stream);
    for (size_t i = 0; i < grid->column_count; i++)
        if (grid->columns[i].used)
            fputs(grid->columns[i].alignment == ALIGN_RIGHT ? "|--:" : "|:--", stream);
    fputs("|\n", stream);
    for (size_t i = 0; grid->column_count && i < grid->cell_count; i++) {
        if (grid->columns[i % grid->column_count].used)
            write_cell(stream, &grid->cells[i]);
        if ((i + 1) % grid->column_count == 0)
            fputs("|\n", stream);
    }
}

static void draw(struct page *page, FILE *stream, const void *unused)
{
    (void)unused;
    for (const struct block *block = page->blocks; block != END_OF(page->blocks, page->block_count);
         block++) {
        if (block > page->blocks || page->continues)
            fputc('\n', stream);
        if (block->kind == BLOCK_GRID) {
            write_grid(stream, block);
            continue;
        }
        /* The joiner keeps a note that starts with a name such as "- x" or "1. x" from becoming a list. */
        if (block->kind == BLOCK_HEADING || strchr(" -+=0123456789", *block->text.text))
            fputs(block->kind == BLOCK_HEADING ? "### " : "&#8288;", stream);
        write_text(stream, block->text.text);
        fputc('\n', stream);
    }
}

int hwt_write_markdown(const struct view *view, FILE *stream, bool colour)
{
    (void)colour;
    return hwt_draw_page(view, stream, draw, NULL);
}
