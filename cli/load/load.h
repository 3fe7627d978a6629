/* Reading saved results back, from JSON or YAML. */
#ifndef HWT_CLI_LOAD_LOAD_H
#define HWT_CLI_LOAD_LOAD_H

#include "result/document.h"

#include <stdio.h>

enum arrangement { AS_SAVED, FLATTENED };

/* Both fill in a document whose pool the caller frees, also on failure. A stream of intervals, as `stat -I`
 * writes it, is added up. The path "-" is stdin. An empty file gives -ENODATA. */
int hwt_load_file(const char *path, enum arrangement arrangement, struct document *document,
                  hwtally_error *error);
int hwt_load_stream(FILE *stream, enum arrangement arrangement, struct document *document,
                    hwtally_error *error);

/* Fails if only one of the two has its regions by name. `path` is the second one's. */
int hwt_check_same_arrangement(const struct document *first, const struct document *second, const char *path,
                               hwtally_error *error);

#endif
