/* From parsed json-c trees to a document, checking every field. */
#ifndef HWT_CLI_LOAD_TREE_H
#define HWT_CLI_LOAD_TREE_H

#include "result/document.h"

#include <json-c/json.h>

#define RESULTS_KEY "results"

/* One document, as it is being read. Zero it first, and free the document's pool afterwards. */
struct document_reader {
    struct document document;
    bool has_fault;
    hwtally_error fault; /* the first one */

    bool is_in_result;    /* and not in the head, so a fault says which result */
    size_t result_number; /* from 1 */

    /* The list of machines may come after the results, so the results' indexes into it are checked last. */
    size_t highest_machine;
    size_t result_with_highest_machine;
};

/* Adds a result to the document. A fault is kept in the reader, for hwt_read_head to report. */
void hwt_read_result(struct document_reader *reader, json_object *object);
/* Call it last, with the head: the document without its results. Fails with the most telling fault of the
 * whole document, if it has any. */
int hwt_read_head(struct document_reader *reader, json_object *head, hwtally_error *error);

#endif
