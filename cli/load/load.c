/* From a file's bytes to the documents in it. */
#include "load.h"

#include "sys/storage.h"

#include <stdlib.h>

static size_t count_lines(const char *bytes, size_t length)
{
    size_t lines = 0;
    for (const char *end = bytes + length; (bytes = memchr(bytes, '\n', (size_t)(end - bytes))); bytes++)
        lines++;
    return lines;
}

bool hwt_has_input(struct loading *loading)
{
    if (loading->next < loading->end)
        return true;
    loading->earlier_bytes += loading->end;
    loading->earlier_lines += count_lines(loading->buffer, loading->end);
    loading->next = loading->end = 0;

    if (loading->earlier_bytes >= LARGEST_RESULT_FILE)
        loading->read_error = -EFBIG;
    if (!loading->read_error)
        loading->end = fread(loading->buffer, 1, sizeof loading->buffer - 1, loading->stream);
    if (!loading->read_error && ferror(loading->stream))
        loading->read_error = errno ? -errno : -EIO;
    loading->buffer[loading->end] = '\0';
    return loading->end > 0;
}

size_t hwt_input_line(const struct loading *loading)
{
    return loading->earlier_lines + count_lines(loading->buffer, loading->next) + 1;
}

int hwt_check_growth(struct loading *loading, size_t containers, size_t bytes)
{
    enum { ALWAYS_ALLOWED = 50000, LEAST_BYTES_FOR_EACH = 16 };
    if (containers <= ALWAYS_ALLOWED || bytes / containers >= LEAST_BYTES_FOR_EACH)
        return 0;
    return FAIL(loading->error, EINVAL,
                "it is not a hwtally result: it has over %d nearly empty objects or lists", ALWAYS_ALLOWED);
}

int hwt_take_result(struct loading *loading, json_object *result)
{
    /* After a fault the parser goes on for a while: the file may turn out to be foreign, newer or cut off. */
    enum { MOST_SKIPPED = 10000 };
    struct reader *reader = &loading->reader;
    if (reader->result == 0)
        hwt_read_result(reader, result);
    else if (++loading->skipped_results > MOST_SKIPPED)
        return FAIL(loading->error, reader->error.code, "%s", reader->error.message);
    return 0;
}

int hwt_take_document(struct loading *loading, json_object *without_results)
{
    int result = hwt_read_head(&loading->reader, without_results, loading->error);
    struct document part = loading->reader.document;
    loading->reader = (struct reader){0};
    bool first = loading->documents++ == 0;
    if (first && !part.time_ns) {
        *loading->document = part;
        return result;
    }

    if (result == 0 && (!part.time_ns || !(first || loading->intervals.document)))
        result = FAIL(loading->error, EINVAL, "it holds several documents; give each a file of its own");
    if (result == 0) {
        loading->intervals.document = loading->document;
        hwt_merge_document(&loading->intervals, &part, NULL);
    }
    hwt_pool_free(&part.pool);
    return result;
}

int hwt_take_truncation(struct loading *loading, const char *complaint)
{
    if (!loading->intervals.document)
        return FAIL(loading->error, EINVAL, "%s", complaint);
    hwt_document_note(loading->document, "The file ends in the middle of an interval, which is left out.");
    return 0;
}

static int parse(struct loading *loading)
{
    hwt_has_input(loading);
    if (hwt_after(loading->buffer, BYTE_ORDER_MARK))
        loading->next = strlen(BYTE_ORDER_MARK);

    /* libyaml also reads JSON that was saved as UTF-16. */
    const char *start = loading->buffer + loading->next;
    return start[strspn(start, BLANKS)] == '{' ? hwt_parse_json(loading) : hwt_parse_yaml(loading);
}

static int explain_read_error(int result, hwtally_error *error)
{
    if (result == -EFBIG)
        return FAIL(error, EFBIG, "it is larger than 1 GiB, the limit for a result file");
    return FAIL(error, -result, "%s", strerror(-result));
}

int hwt_load_stream(FILE *stream, struct document *document, hwtally_error *error)
{
    *document = (struct document){0};
    struct loading *loading = calloc(1, sizeof *loading);
    if (!loading)
        return OUT_OF_MEMORY(error);
    loading->stream = stream;
    loading->document = document;
    loading->error = error;

    int result = parse(loading);
    if (loading->read_error)
        result = explain_read_error(loading->read_error, error);
    if (result == 0 && loading->documents == 0)
        result = FAIL(error, EINVAL, "it is empty");
    if (loading->intervals.document) {
        if (hwt_merge_finish(&loading->intervals) < 0 && result == 0)
            result = OUT_OF_MEMORY(error);
        for (size_t i = 0; i < document->result_count; i++)
            document->results[i].calls = 1;
    }

    hwt_pool_free(&loading->reader.document.pool);
    free(loading);
    return result;
}

int hwt_load_file(const char *path, struct document *document, hwtally_error *error)
{
    *document = (struct document){0};
    FILE *stream = NULL;
    hwtally_error cause;
    int result =
        hwt_sys_open_to_read(strcmp(path, "-") == 0 ? "/dev/stdin" : path, LARGEST_RESULT_FILE, &stream);
    if (result < 0) {
        explain_read_error(result, &cause);
    } else {
        result = hwt_load_stream(stream, document, &cause);
        fclose(stream);
    }
    return result < 0 ? FAIL(error, -result, "%.250s: %.250s", path, cause.message) : 0;
}
