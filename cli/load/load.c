/* Opens the file and chooses its parser. The parser (json.c or yaml.c) takes bytes from input.c and hands
 * json-c trees to collector.c, which has tree.c check them and turn them into a document. */
#include "load/load.h"

#include "load/json.h"
#include "load/yaml.h"
#include "sys/storage.h"

#include <stdlib.h>

static int parse(struct input *input, struct collector *collector)
{
    hwt_input_fill(input);
    if (hwt_after(input->buffer, BYTE_ORDER_MARK))
        input->next = strlen(BYTE_ORDER_MARK);

    const char *start = input->buffer + input->next;
    if (start[strspn(start, BLANKS)] == '{')
        return hwt_parse_json(input, collector);
    /* JSON that was saved as UTF-16 comes here too, and libyaml reads it. */
    return hwt_parse_yaml(input, collector);
}

static int explain_read_error(int result, hwtally_error *error)
{
    if (result == -EFBIG)
        return FAIL(error, EFBIG, "it is larger than 1 GiB, the limit for a result file");
    return FAIL(error, -result, "%s", strerror(-result));
}

int hwt_load_stream(FILE *stream, enum arrangement arrangement, struct document *document,
                    hwtally_error *error)
{
    *document = (struct document){};
    struct input *input = calloc(1, sizeof *input);
    if (!input)
        return OUT_OF_MEMORY(error);
    input->stream = stream;

    struct collector collector = {.document = document, .error = error, .flattens = arrangement == FLATTENED};
    int result = parse(input, &collector);
    if (input->read_error)
        result = explain_read_error(input->read_error, error);
    if (result == 0 && collector.document_count == 0)
        result = FAIL(error, ENODATA, "it is empty");

    if (hwt_collector_finish(&collector) < 0 && result == 0)
        result = OUT_OF_MEMORY(error);
    free(input);
    return result;
}

static int open_and_load(const char *path, enum arrangement arrangement, struct document *document,
                         hwtally_error *error)
{
    if (strcmp(path, "-") == 0)
        path = "/dev/stdin";
    FILE *stream = nullptr;
    int result = hwt_sys_open_to_read(path, LARGEST_RESULT_FILE, &stream);
    if (result < 0)
        return explain_read_error(result, error);

    result = hwt_load_stream(stream, arrangement, document, error);
    fclose(stream);
    return result;
}

int hwt_load_file(const char *path, enum arrangement arrangement, struct document *document,
                  hwtally_error *error)
{
    *document = (struct document){};

    hwtally_error cause;
    int result = open_and_load(path, arrangement, document, &cause);
    if (result < 0)
        return FAIL(error, -result, "%.250s: %.250s", path, cause.message);
    return 0;
}

int hwt_check_same_arrangement(const struct document *first, const struct document *second, const char *path,
                               hwtally_error *error)
{
    if (first->is_flat == second->is_flat)
        return 0;
    return FAIL(error, EINVAL, "%.250s has its regions by %s, unlike the file before it; give --flat", path,
                second->is_flat ? "name" : "path");
}
