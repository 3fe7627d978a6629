/* The CSV writer, and the quoting of fields. A view writes its own rows with these functions; one that has no
 * rows of its own gets the first grid of its page. */
#include "format/csv.h"

#include "format/tree.h"

#include <math.h>

/* A spreadsheet would run such text as a formula, unless an apostrophe comes before it. */
static bool looks_like_formula(const char *text)
{
    char first = text[strspn(text, " ")];
    return first && strchr("=+-@\t\r'", first);
}

void hwt_csv_text(struct pool *pool, FILE *stream, const char *text, char end)
{
    text = hwt_valid_utf8(pool, text ? text : "");
    bool like_formula = looks_like_formula(text);
    bool quoted = like_formula || strpbrk(text, ",;\"\r\n\t");

    if (quoted)
        fputc('"', stream);
    if (like_formula)
        fputc('\'', stream);

    for (; *text; text++) {
        if (*text == '"')
            fputc('"', stream);
        fputc(*text, stream);
    }

    if (quoted)
        fputc('"', stream);
    fputc(end, stream);
}

void hwt_csv_number(FILE *stream, long double number, char end)
{
    if (isfinite((double)number)) {
        char text[NUMBER_TEXT_SIZE];
        hwt_number_for_programs(number, text);
        fputs(text, stream);
    }
    fputc(end, stream);
}

void hwt_csv_number_if(FILE *stream, bool present, long double number, char end)
{
    if (present)
        hwt_csv_number(stream, number, end);
    else
        fputc(end, stream);
}

void hwt_csv_value(FILE *stream, const struct figure *figure, char end)
{
    if (hwt_is_measured(figure))
        hwt_csv_number(stream, figure->value, end);
    else
        fputc(end, stream);
}

void hwt_csv_list(struct pool *pool, FILE *stream, const char *const *items, size_t count, char separator,
                  char end)
{
    /* At worst, every character gets a backslash. */
    size_t size = 1;
    for (size_t i = 0; i < count; i++)
        size += 2 * strlen(items[i]) + 1;
    char *list = POOL_ARRAY(pool, char, size);

    char *next = list;
    for (size_t i = 0; list && i < count; i++) {
        if (i > 0)
            *next++ = separator;
        for (const char *letter = items[i]; *letter; letter++) {
            if (*letter == separator || *letter == '\\')
                *next++ = '\\';
            *next++ = *letter;
        }
    }
    hwt_csv_text(pool, stream, list, end);
}

void hwt_csv_identity(struct pool *pool, FILE *stream, const struct result *result)
{
    hwt_csv_text(pool, stream, hwt_result_kind_names[result->kind], ',');
    hwt_csv_text(pool, stream, hwt_result_name(result), ',');
    hwt_csv_list(pool, stream, result->path, result->depth, '/', ',');
}

static char end_of_field(const struct block *grid, size_t index)
{
    return (index + 1) % grid->column_count == 0 ? '\n' : ',';
}

static void draw_first_grid(struct page *page, FILE *stream, const void *)
{
    const struct block *grid = page->blocks;
    while (grid->kind != BLOCK_GRID)
        grid++;
    if (grid->column_count == 0)
        return;

    for (size_t i = 0; i < grid->column_count; i++)
        hwt_csv_text(&page->pool, stream, grid->columns[i].title.text, end_of_field(grid, i));
    for (size_t i = 0; i < grid->cell_count; i++)
        hwt_csv_text(&page->pool, stream, grid->cells[i].text, end_of_field(grid, i));
}

int hwt_write_csv(const struct view *view, FILE *stream, [[maybe_unused]] bool colour)
{
    if (!view->rows)
        return hwt_draw_page(view, stream, draw_first_grid, nullptr);

    struct pool pool = {};
    view->rows(view->subject, &pool, stream);

    int result = pool.failed ? -ENOMEM : 0;
    hwt_pool_free(&pool);
    return result;
}
