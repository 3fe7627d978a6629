/* What a parser hands its json-c trees to, and the limits that both parsers keep. A tree takes ten times the
 * memory of its text, so a parser hands over each result as soon as it is whole, and the document's head
 * (everything but the results) last. */
#ifndef HWT_CLI_LOAD_COLLECTOR_H
#define HWT_CLI_LOAD_COLLECTOR_H

#include "load/tree.h"
#include "merge.h"

enum { DEEPEST_NESTING = 16 };

/* Set the first three fields, and zero the rest. */
struct collector {
    struct document *document;
    hwtally_error *error;
    bool flattens; /* adds each document's regions up by name */

    struct document_reader reader; /* of the document that is being parsed */
    size_t skipped_results;        /* those that came after a fault */
    size_t document_count;
    bool has_intervals;      /* the file is a stream of intervals, and at least one was whole */
    struct merger intervals; /* adds them up in `document` */
};

/* A parser calls these as it goes, and stops if one fails. They do not keep the tree. */
int hwt_collector_add_result(struct collector *collector, json_object *result);
int hwt_collector_end_document(struct collector *collector, json_object *head);
/* For input that ends inside a document. It fails with `complaint`, unless whole intervals came before. */
int hwt_collector_end_truncated(struct collector *collector, const char *complaint);

/* Call it after the parser, also after one that failed. Gives 0 or -ENOMEM, and leaves the error alone. */
int hwt_collector_finish(struct collector *collector);

/* Limits the memory of a value that is still being parsed, and so far has this many objects and lists in
 * this many bytes. An empty object takes 250 times the memory of its text, so a great many are refused
 * unless they have as much text as a result's would. */
int hwt_check_growth(size_t containers, size_t bytes, hwtally_error *error);

#endif
