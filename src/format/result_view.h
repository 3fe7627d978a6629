/* The result document as a view. result_page.c, calls_page.c, topdown_page.c and result_notes.c make its
 * page, result_tree.c and calls_tree.c its tree, and result_rows.c its CSV. */
#ifndef HWT_FORMAT_RESULT_VIEW_H
#define HWT_FORMAT_RESULT_VIEW_H

#include "format/view.h"
#include "result/document.h"

struct view hwt_result_view(const struct document *document);

/* The parts of that view, whose subject is the document. The first needs nothing beyond libc. */
void hwt_lay_out_results(const void *subject, struct page *page);
void hwt_result_rows(const void *subject, struct pool *pool, FILE *stream);

/* The keys "kind", "name" and "path". */
void hwt_put_identity(struct tree *tree, struct json_object *object, const struct result *result);

/* The keys "per_call", "histogram" and "slowest"; and "over_time", which only the charts get. */
void hwt_put_call_times(struct tree *tree, struct json_object *object, const struct call_times *times);
void hwt_put_timeline(struct tree *tree, struct json_object *object, const struct timeline *timeline);

/* Reads a set into a document of its own, and writes the view that `view_of` makes of it. */
int hwt_print_set(hwtally_counters *set, FILE *stream, writer *write,
                  struct view (*view_of)(const struct document *));

/* A region or a benchmark is one row of a grid. A command or a session gets a list of its own. */
static inline bool hwt_is_grid_row(const struct result *result)
{
    return result->kind == RESULT_REGION || result->kind == RESULT_BENCHMARK;
}

/* Top-down's tree for a command or a session, and those of all of a document's regions and benchmarks. */
void hwt_lay_out_topdown(struct page *page, const struct document *document, const struct result *result);
void hwt_lay_out_topdown_of_rows(struct page *page, const struct document *document);
/* Adds one note for each cause of missing or partial values, and the document's own notes. */
void hwt_lay_out_notes(const struct document *document, struct page *page);

#endif
