/* From parsed json-c trees to a document, checking every field. */
#ifndef HWT_CLI_LOAD_TREE_H
#define HWT_CLI_LOAD_TREE_H

#include "load/fields.h"

/* True for the key of a document's list of results, which a parser hands over one at a time. */
bool hwt_is_results_key(const char *key);

/* Adds a result to the document. A fault is kept in the reader, for hwt_read_head to report. */
void hwt_read_result(struct document_reader *reader, json_object *object);
/* Call it last, with the head: the document without its results. Fails with the most telling fault of the
 * whole document, if it has any. */
int hwt_read_head(struct document_reader *reader, json_object *head, hwtally_error *error);

#endif
