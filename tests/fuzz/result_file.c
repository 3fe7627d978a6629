/* The loader on any bytes. What it accepts must render in every format, merge, flatten, compare, and load
 * again. */
#include "fuzz.h"

#include "flatten.h"
#include "format/comparison_view.h"
#include "format/result_view.h"
#include "load/load.h"
#include "merge.h"
#include "result/comparison_documents.h"

#include <stdlib.h>

static int load_bytes(const void *bytes, size_t size, struct document *document, hwtally_error *error)
{
    FILE *stream = size ? fmemopen((void *)(uintptr_t)bytes, size, "r") : fopen("/dev/null", "re");
    if (!stream)
        abort();
    int result = hwt_load_stream(stream, AS_SAVED, document, error);
    fclose(stream);
    return result;
}

static void render(const struct view *view, size_t results)
{
    writer *const writers[] = {hwt_write_json, hwt_write_yaml,     hwt_write_table,
                               hwt_write_csv,  hwt_write_markdown, hwt_write_html};
    for (size_t i = 0; i < LENGTH(writers); i++) {
        char *text = nullptr;
        size_t length = 0;
        FILE *stream = open_memstream(&text, &length);
        if (writers[i](view, stream, false) < 0 || fclose(stream) != 0)
            abort();
        struct document again = {};
        if (i < 2 && results &&
            (load_bytes(text, length, &again, nullptr) < 0 || again.result_count != results))
            abort();
        hwt_pool_free(&again.pool);
        free(text);
    }
}

static void compare(const struct document *before, const struct document *after, const char *judged)
{
    struct comparison comparison = {.labels = {"old", "new"},
                                    .rules = {.design = DESIGN_SAVED, .threshold = -1, .judged = judged}};
    hwt_compare_documents(&comparison, before, after);
    struct view view = hwt_comparison_view(&comparison);
    render(&view, 0);
    hwt_pool_free(&comparison.pool);
}

static void merge_and_compare(const struct document *document)
{
    struct document merged = {};
    struct merger merger = {.document = &merged,
                            .flags = ACCUMULATE_AS_SAMPLE | ACCUMULATE_SPREAD | ACCUMULATE_WORKER};
    hwt_merge_document(&merger, document, "one");
    hwt_merge_document(&merger, document, "other");
    hwt_merge_finish(&merger);
    struct view view = hwt_result_view(&merged);
    render(&view, 0);

    compare(document, &merged, nullptr);
    compare(document, &merged, "min,p99,max");

    hwt_flatten(&merged);
    view = hwt_result_view(&merged);
    render(&view, 0);
    hwt_pool_free(&merged.pool);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct document document;
    hwtally_error error = {};
    if (load_bytes(bytes, size, &document, &error) == 0) {
        struct view view = hwt_result_view(&document);
        render(&view, document.result_count);
        merge_and_compare(&document);
    } else if (!error.message[0]) {
        abort();
    }
    hwt_pool_free(&document.pool);
    return 0;
}
