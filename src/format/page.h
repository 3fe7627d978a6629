/* A report laid out for people, before it becomes a terminal table, Markdown or HTML. Text is borrowed.
 * Failures are recorded in the pool, and make the calls that follow do nothing. */
#ifndef HWT_FORMAT_PAGE_H
#define HWT_FORMAT_PAGE_H

#include "base/text.h"
#include "event/quantity.h"

#include <stdio.h>

enum tone { TONE_PLAIN, TONE_FAINT, TONE_GOOD, TONE_BAD, TONE_WARNING, TONE_STRONG };
enum alignment { ALIGN_LEFT, ALIGN_RIGHT };

struct cell {
    const char *text; /* valid UTF-8 without control characters */
    enum tone tone;
    unsigned indent;
};

struct column {
    struct cell title;
    enum alignment alignment;
    bool used; /* a column with nothing in it is left out */
};

enum block_kind { BLOCK_HEADING, BLOCK_GRID, BLOCK_NOTE };

struct block {
    enum block_kind kind;
    struct cell text;
    struct column *columns;
    size_t column_count;
    struct cell *cells; /* row by row */
    size_t cell_count;
};

struct page;
typedef void page_drawer(struct page *page, FILE *stream, const void *context);

struct page {
    struct pool pool;
    struct block *blocks;
    size_t block_count;
    bool continues; /* earlier blocks have been drawn already */
    page_drawer *draw;
    FILE *stream;
    const void *context;
};

/* Draws the blocks so far, and frees them with all else in the pool. */
void hwt_page_draw(struct page *page);
/* The same if the last block is a grid that has grown very long. True if it did. */
bool hwt_page_draw_if_full(struct page *page);

void hwt_page_heading(struct page *page, const char *text);
void hwt_page_note(struct page *page, enum tone tone, const char *text);
/* Starts a grid. Give it all of its columns, and then its cells. */
void hwt_page_grid(struct page *page);
void hwt_page_column(struct page *page, const char *title, enum alignment alignment);
void hwt_page_cell(struct page *page, enum tone tone, const char *text);
void hwt_page_indented_cell(struct page *page, enum tone tone, const char *text, size_t indent);

/* "1,234,567", "12.3 ms", "4.2 Joules". */
const char *hwt_quantity_text(struct pool *pool, long double value, enum dimension dimension,
                              const char *unit);
/* "833 k/s", "1.2 GB/s". The unit is of what comes each second, and is empty for a count. */
const char *hwt_rate_text(struct pool *pool, double per_second, const char *unit);

#endif
