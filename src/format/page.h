/* A report laid out for people, before it becomes a terminal table, Markdown or HTML. Text is borrowed.
 * Failures are recorded in the pool, and make the calls that follow do nothing. */
#ifndef HWT_FORMAT_PAGE_H
#define HWT_FORMAT_PAGE_H

#include "base/text.h"
#include "event/quantity.h"

#include <stdio.h>

/* The emphasis of a piece of text, which each format turns into its own colours or bold type. */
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

/* A page is a sequence of blocks. A grid is a table of cells, and a note is a paragraph. A fold hides
 * all the blocks after it, in Markdown; elsewhere it is a note. */
enum block_kind { BLOCK_HEADING, BLOCK_GRID, BLOCK_NOTE, BLOCK_FOLD };

struct block {
    enum block_kind kind;
    struct cell text; /* of a heading or a note */
    struct column *columns;
    size_t column_count;
    struct cell *cells; /* row by row */
    size_t cell_count;
};

struct page;
/* Writes out a page's blocks in one format. It may be called several times, each with the next blocks. */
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
/* The title must be text of our own. */
void hwt_page_fold(struct page *page, const char *title);
/* Starts a grid. Give it all of its columns, and then its cells. */
void hwt_page_grid(struct page *page);
void hwt_page_column(struct page *page, const char *title, enum alignment alignment);
void hwt_page_cell(struct page *page, enum tone tone, const char *text);
void hwt_page_indented_cell(struct page *page, enum tone tone, const char *text, size_t indent);

/* "LIST, ITEM", or only the item if the list is empty. */
const char *hwt_comma_joined(struct pool *pool, const char *list, const char *item);
/* "TEXT (DETAILS)", or only the text if the details are empty. Neither function copies in that case. */
const char *hwt_with_details(struct pool *pool, const char *text, const char *details);

/* A smaller count, as one for each iteration may be, is shown as "<0.001". */
#define LEAST_COUNT_SHOWN 0.001L

/* "1,234,567", "0.01234". */
const char *hwt_number_text(struct pool *pool, long double value);
/* "1,234,567", "12.3 ms", "4.2 Joules". */
const char *hwt_quantity_text(struct pool *pool, long double value, enum dimension dimension,
                              const char *unit);
/* "833 k/s", "1.2 GB/s". The unit is of what comes each second, and is empty for a count. */
const char *hwt_rate_text(struct pool *pool, double per_second, const char *unit);

#endif
