/* Reading saved results back, from JSON or YAML. A parsed tree takes ten times the memory of its text, so the
 * parsers hand over one result at a time. */
#ifndef HWT_CLI_LOAD_H
#define HWT_CLI_LOAD_H

#include "merge.h"

#include <json-c/json.h>

enum { LARGEST_RESULT_FILE = 1 << 30, DEEPEST_PATH = 1024, DEEPEST_NESTING = 16 };

/* Both fill in a document whose pool the caller frees, also on failure. A stream of intervals is added up. */
int hwt_load_file(const char *path, struct document *document, hwtally_error *error);
int hwt_load_stream(FILE *stream, struct document *document, hwtally_error *error);

/* The rest serves the loader's own files. */

#define RESULTS_KEY "results"

/* One document, as it is being read. The first fault is kept. */
struct reader {
    struct document document;
    hwtally_error error;
    int result;
    size_t position;        /* of the result being read, from 1 */
    size_t highest_machine; /* the machines may come after the results, so this is checked last */
    size_t position_of_highest;
};

void hwt_read_result(struct reader *reader, json_object *object);
/* `tree` is the document without its results. Gives the fault that says most, or 0. */
int hwt_read_head(struct reader *reader, json_object *tree, hwtally_error *error);

struct loading {
    FILE *stream;
    char buffer[64 << 10];
    size_t next; /* the bytes from here to `end` have not been parsed yet */
    size_t end;
    size_t earlier_bytes; /* in the buffers before this one */
    size_t earlier_lines;
    int read_error;

    struct reader reader;
    size_t skipped_results;
    struct document *document;
    struct merger intervals; /* its document is set once there has been a whole interval */
    size_t documents;
    hwtally_error *error;
};

/* False at the end of the input, or if it cannot be read. */
bool hwt_has_input(struct loading *loading);
/* The line of the next byte, from 1. */
size_t hwt_input_line(const struct loading *loading);

/* A parser calls these as it goes, and stops if one fails. They do not keep the tree. */
int hwt_take_result(struct loading *loading, json_object *result);
int hwt_take_document(struct loading *loading, json_object *without_results);
/* For input that ends inside a document. It fails with `complaint`, unless whole intervals came before. */
int hwt_take_truncation(struct loading *loading, const char *complaint);
/* For a value that is still growing. An empty object takes 250 times the memory of its text, so a great many
 * are refused unless they have as much text as a result's would. */
int hwt_check_growth(struct loading *loading, size_t containers, size_t bytes);

int hwt_parse_json(struct loading *loading);
int hwt_parse_yaml(struct loading *loading);

#endif
