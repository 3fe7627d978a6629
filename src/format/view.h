/* A view is something that can be written in any format: a result document, a comparison, or a listing. It
 * offers its subject in three forms, and each format's writer takes the form that suits it. */
#ifndef HWT_FORMAT_VIEW_H
#define HWT_FORMAT_VIEW_H

#include "base/error.h"
#include "format/page.h"
#include "sys/publish.h"

struct tree;
struct json_object;

struct view {
    const void *subject;

    /* A page, for the table, Markdown and HTML. */
    void (*lay_out)(const void *subject, struct page *page);
    void (*lay_out_for_review)(const void *subject, struct page *page); /* for Markdown, if it differs */
    bool has_charts;
    bool is_for_charts; /* set while it is written as the data of an HTML page */

    /* A tree, for JSON and YAML. It is one object: `head` puts its first keys, and its last key is a list
     * that is built and written one item at a time. */
    void (*head)(const void *subject, struct tree *tree, struct json_object *object);
    const char *list_key;
    size_t item_count;
    void (*item)(const void *subject, size_t index, struct tree *tree, struct json_object *object);
    bool on_one_line;

    /* Rows, for CSV. If it is nullptr, the page's first grid is written instead. */
    void (*rows)(const void *subject, struct pool *pool, FILE *stream);
};

/* Each format has a writer, and a row in output.c. A writer gives 0 or -ENOMEM, and leaves errors of the
 * stream to its caller. */
typedef int writer(const struct view *view, FILE *stream, bool colour);

writer hwt_write_table;
writer hwt_write_json;
writer hwt_write_yaml;
writer hwt_write_csv;
writer hwt_write_markdown;
writer hwt_write_html;

/* Lays the view out and hands the page to `draw`. */
int hwt_draw_page(const struct view *view, FILE *stream, page_drawer *draw, const void *context);

/* Both write in the C locale, whatever the host's is, and give 0 or a negative errno. */
int hwt_write_to_stream(writer *write, const struct view *view, FILE *stream);
int hwt_write_to_file(writer *write, const struct view *view, const char *path,
                      const struct clash_rule *rule);

#endif
