/* The JSON of Google Benchmark and of hyperfine, as results of our own. */
#ifndef HWT_CLI_LOAD_FOREIGN_H
#define HWT_CLI_LOAD_FOREIGN_H

#include "load/fields.h"

#define GOOGLE_RESULTS_KEY "benchmarks"

/* If the object is one of their results, reads it and gives true. */
bool hwt_read_foreign_result(struct document_reader *reader, json_object *object);
/* If the head is that of one of their documents, finishes the document and gives true. */
bool hwt_read_foreign_head(struct document_reader *reader, json_object *head);

#endif
