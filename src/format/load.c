/* From a file's bytes to the documents in it. */
#include "format/load.h"

#include "result/merge.h"
#include "sys/storage.h"

#include <stdlib.h>

struct loading {
    struct document *document;
    struct merger intervals;
    size_t documents;
};

static int take(json_object *tree, void *context, hwtally_error *error)
{
    struct loading *loading = context;
    struct document part = {0};
    int result = hwt_document_from_tree(tree, &part, error);
    bool first = loading->documents++ == 0;
    if (first && !part.time_ns) {
        *loading->document = part;
        return result;
    }
    if (result == 0 && (!part.time_ns || !(first || loading->intervals.document)))
        result = FAIL(error, EINVAL, "it holds several documents; give each a file of its own");
    loading->intervals.document = result == 0 ? loading->document : loading->intervals.document;
    if (result == 0)
        hwt_merge_document(&loading->intervals, &part, NULL);
    hwt_pool_free(&part.pool);
    return result;
}

static size_t line_of(const char *bytes, size_t offset)
{
    size_t line = 1;
    for (size_t i = 0; i < offset; i++)
        line += bytes[i] == '\n';
    return line;
}

static int parse_json(const char *bytes, size_t length, struct loading *loading, hwtally_error *error)
{
    json_tokener *tokener = json_tokener_new_ex(DEEPEST_NESTING);
    int result = tokener ? 0 : OUT_OF_MEMORY(error);
    for (size_t offset = strspn(bytes, BLANKS); result == 0 && offset < length;
         offset += strspn(bytes + offset, BLANKS)) {
        json_object *tree = json_tokener_parse_ex(tokener, bytes + offset, (int)(length - offset));
        enum json_tokener_error problem = json_tokener_get_error(tokener);
        offset += json_tokener_get_parse_end(tokener);
        if (problem == json_tokener_continue)
            result = FAIL(error, EINVAL, "it is truncated");
        else if (problem != json_tokener_success)
            result = FAIL(error, EINVAL, "it is not valid JSON: %s on line %zu",
                          json_tokener_error_desc(problem), line_of(bytes, offset));
        else
            result = take(tree, loading, error);
        json_object_put(tree);
    }
    if (tokener)
        json_tokener_free(tokener);
    return result;
}

int hwt_load_bytes(const char *bytes, size_t length, struct document *document, hwtally_error *error)
{
    *document = (struct document){0};
    struct loading loading = {.document = document};
    const char *start = hwt_after(bytes, BYTE_ORDER_MARK) ? bytes + strlen(BYTE_ORDER_MARK) : bytes;
    length -= (size_t)(start - bytes);
    /* libyaml also reads JSON that was saved as UTF-16. */
    int result = start[strspn(start, BLANKS)] == '{' ? parse_json(start, length, &loading, error)
                                                     : hwt_parse_yaml(start, length, take, &loading, error);
    if (loading.intervals.document) {
        if (hwt_merge_finish(&loading.intervals) < 0 && result == 0)
            result = OUT_OF_MEMORY(error);
        for (size_t i = 0; i < document->result_count; i++)
            document->results[i].calls = 1;
    }
    return result == 0 && loading.documents == 0 ? FAIL(error, EINVAL, "it is empty") : result;
}

int hwt_load_file(const char *path, struct document *document, hwtally_error *error)
{
    *document = (struct document){0};
    char *bytes = NULL;
    size_t length = 0;
    int result =
        hwt_sys_read_file(strcmp(path, "-") == 0 ? "/dev/stdin" : path, LARGEST_RESULT_FILE, &bytes, &length);
    if (result < 0)
        return FAIL(error, -result, "%.300s: %s", path,
                    result == -EFBIG ? "it is larger than 1 GiB, the limit for a result file"
                                     : strerror(-result));
    hwtally_error cause;
    result = hwt_load_bytes(bytes, length, document, &cause);
    free(bytes);
    return result < 0 ? FAIL(error, -result, "%.250s: %.250s", path, cause.message) : 0;
}
