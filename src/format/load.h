/* Reading saved results back, from JSON or YAML. */
#ifndef HWT_FORMAT_LOAD_H
#define HWT_FORMAT_LOAD_H

#include "result/document.h"

#include <json-c/json.h>

enum { LARGEST_RESULT_FILE = 1 << 30, DEEPEST_PATH = 1024, DEEPEST_NESTING = 16 };

/* Both fill in a document whose pool the caller frees, also on failure. A stream of intervals is added up. */
int hwt_load_file(const char *path, struct document *document, hwtally_error *error);
/* The bytes are followed by a NUL. */
int hwt_load_bytes(const char *bytes, size_t length, struct document *document, hwtally_error *error);

/* The steps of loading. A parser hands each document that it finds to `take`, which does not keep it. */
typedef int tree_taker(json_object *tree, void *context, hwtally_error *error);
int hwt_parse_yaml(const char *bytes, size_t length, tree_taker *take, void *context, hwtally_error *error);
int hwt_document_from_tree(json_object *tree, struct document *document, hwtally_error *error);

#endif
