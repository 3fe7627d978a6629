/* Reading saved results back, from JSON or YAML. */
#ifndef HWT_CLI_LOAD_LOAD_H
#define HWT_CLI_LOAD_LOAD_H

#include "result/document.h"

#include <stdio.h>

/* Both fill in a document whose pool the caller frees, also on failure. A stream of intervals, as `stat -I`
 * writes it, is added up. The path "-" is stdin. An empty file gives -ENODATA. */
int hwt_load_file(const char *path, struct document *document, hwtally_error *error);
int hwt_load_stream(FILE *stream, struct document *document, hwtally_error *error);

#endif
