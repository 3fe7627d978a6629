/* A page as GitHub's Markdown. */
#include "format/view.h"

/* An invisible character, for breaking up text to which GitHub would otherwise give a meaning. */
#define WORD_JOINER "&#8288;"

/* nullptr if the character needs none. */
static const char *html_entity(char letter)
{
    switch (letter) {
    case '&':
        return "&amp;";
    case '<':
        return "&lt;";
    case '>':
        return "&gt;";
    default:
        return nullptr;
    }
}

/* True at the colon of ":/" and at the dot of "www.", from which GitHub would make a link. */
static bool makes_link(const char *text, const char *letter)
{
    const ptrdiff_t www_length = sizeof "www" - 1;

    if (*letter == ':')
        return letter[1] == '/';
    return *letter == '.' && letter - text >= www_length && hwt_after(letter - www_length, "www");
}

static void write_text(FILE *stream, const char *text)
{
    for (const char *letter = text; *letter; letter++) {
        const char *entity = html_entity(*letter);
        if (entity) {
            fputs(entity, stream);
            continue;
        }

        if (strchr("\\`*_[]|~#$!", *letter) || makes_link(text, letter))
            fputc('\\', stream);
        fputc(*letter, stream);

        /* A backslash does not stop GitHub from making a mention of @name or a link of #1. */
        if (*letter == '@' || *letter == '#')
            fputs(WORD_JOINER, stream);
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

static void write_paragraph(FILE *stream, const struct block *block)
{
    const char *text = block->text.text;

    /* A note that starts with a name such as "- x" or "1. x" must not become a list. */
    if (block->kind == BLOCK_HEADING)
        fputs("### ", stream);
    else if (strchr(" -+=0123456789", *text))
        fputs(WORD_JOINER, stream);

    write_text(stream, text);
    fputc('\n', stream);
}

static void draw(struct page *page, FILE *stream, const void *)
{
    bool is_folded = false;
    for (size_t i = 0; i < page->block_count; i++) {
        if (i > 0 || page->continues)
            fputc('\n', stream);

        const struct block *block = &page->blocks[i];
        if (block->kind == BLOCK_GRID)
            write_grid(stream, block);
        else if (block->kind == BLOCK_FOLD)
            fprintf(stream, "<details><summary>%s</summary>\n", block->text.text);
        else
            write_paragraph(stream, block);
        is_folded |= block->kind == BLOCK_FOLD;
    }

    if (is_folded)
        fputs("\n</details>\n", stream);
}

int hwt_write_markdown(const struct view *view, FILE *stream, [[maybe_unused]] bool colour)
{
    struct view for_review = *view;
    if (view->lay_out_for_review)
        for_review.lay_out = view->lay_out_for_review;
    return hwt_draw_page(&for_review, stream, draw, nullptr);
}
