#include "format/csv.h"

#include "format/tree.h"

#include <math.h>

void hwt_csv_text(struct pool *pool, FILE *stream, const char *text, char end)
{
    text = hwt_valid_utf8(pool, text ? text : "");
    /* A spreadsheet would run these as formulas; after an apostrophe they are text. */
    const char *start = text + strspn(text, " ");
    bool like_formula = *start && strchr("=+-@\t\r'", *start);
    bool quoted = like_formula || strpbrk(text, ",;\"\r\n\t");
    fputs(quoted ? "\"" : "", stream);
    fputs(like_formula ? "'" : "", stream);
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', stream);
        fputc(*text, stream);
    }
    fputs(quoted ? "\"" : "", stream);
    fputc(end, stream);
}

void hwt_csv_number(FILE *stream, long double number, char end)
{
    char text[NUMBER_TEXT_SIZE] = "";
    if (isfinite((double)number))
        hwt_number_for_programs(number, text);
    fputs(text, stream);
    fputc(end, stream);
}

void hwt_csv_identity(struct pool *pool, FILE *stream, const struct result *result)
{
    char *path = POOL_ARRAY(pool, char, 2 * strlen(hwt_path_text(pool, result)) + 1);
    char *end = path;
    for (size_t i = 0; !pool->failed && path && i < result->depth; i++) {
        if (i)
            *end++ = '/';
        for (const char *letter = result->path[i]; *letter; letter++) {
            if (*letter == '/' || *letter == '\\')
                *end++ = '\\';
            *end++ = *letter;
        }
    }
    hwt_csv_text(pool, stream, hwt_result_kind_names[result->kind], ',');
    hwt_csv_text(pool, stream, hwt_result_name(result), ',');
    hwt_csv_text(pool, stream, path, ',');
}

static void draw_first_grid(struct page *page, FILE *stream, const void *unused)
{
    (void)unused;
    const struct block *grid = page->blocks;
    while (grid->kind != BLOCK_GRID)
        grid++;
    for (size_t i = 0; grid->column_count && i < grid->column_count + grid->cell_count; i++) {
        const struct cell *cell =
            i < grid->column_count ? &grid->columns[i].title : &grid->cells[i - grid->column_count];
        hwt_csv_text(&page->pool, stream, cell->text, (i + 1) % grid->column_count ? ',' : '\n');
    }
}

int hwt_write_csv(const struct view *view, FILE *stream, bool colour)
{
    (void)colour;
    if (!view->rows)
        return hwt_draw_page(view, stream, draw_first_grid, NULL);
    struct pool pool = {0};
    view->rows(view->subject, &pool, stream);
    int result = pool.failed ? -ENOMEM : 0;
    hwt_pool_free(&pool);
    return result;
}
