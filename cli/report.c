/* hwtally report: writes saved results in any format, after merging them if there are several files. */
#include "commands.h"

#include "format/result_view.h"
#include "load/formulas.h"
#include "load/load.h"
#include "merge.h"

#include <malloc.h>

/* With more files than this, each one's share is left out and only the spread is kept, so that memory does
 * not grow with their number. */
enum { MOST_FILES_LISTED = 64 };

static const char help[] =
    "Usage: hwtally report [OPTION...] FILE...\n"
    "Renders saved results (JSON or YAML; - is stdin). Several files are merged on kind and path:\n"
    "sessions and regions add up, commands and benchmarks become samples of one run, and all get the\n"
    "sum, least, most and imbalance over the files.\n\n" METRIC_HELP OUTPUT_HELP;

static const struct option words[] = {METRIC_OPTION, OUTPUT_OPTIONS, {}};

/* Each file's tree is many small blocks, which are freed before the next file is read. Left to itself, malloc
 * would give their pages back to the kernel and fault them in again every time. */
static void keep_freed_memory(void)
{
    enum { MEBIBYTE = 1 << 20 };
    mallopt(M_TRIM_THRESHOLD, 64 * MEBIBYTE);
    mallopt(M_MMAP_THRESHOLD, 16 * MEBIBYTE);
    mallopt(M_MXFAST, 0);
}

static int merge_files(char **paths, size_t count, struct document *merged, hwtally_error *error)
{
    struct merger merger = {.document = merged, .flags = ACCUMULATE_AS_SAMPLE | ACCUMULATE_SPREAD};
    if (count <= MOST_FILES_LISTED)
        merger.flags |= ACCUMULATE_WORKER;
    keep_freed_memory();

    int result = 0;
    for (size_t i = 0; i < count && result == 0; i++) {
        struct document loaded;
        result = hwt_load_file(paths[i], &loaded, error);
        if (result == 0)
            hwt_merge_document(&merger, &loaded, paths[i]);
        hwt_pool_free(&loaded.pool);
    }

    if (hwt_merge_finish(&merger) < 0 && result == 0)
        return OUT_OF_MEMORY(error);
    return result;
}

static int run(void *state, struct options *options, char **operands, size_t count)
{
    struct document *document = state;
    if (count == 0)
        return FAIL(&options->error, EINVAL, "report needs a file of results");

    int result = 0;
    if (count == 1)
        result = hwt_load_file(operands[0], document, &options->error);
    else
        result = merge_files(operands, count, document, &options->error);

    const struct document *loaded = document;
    if (result == 0)
        result =
            hwt_adopt_saved_metrics(&options->pool, &options->rules.metrics, &loaded, 1, &options->error);

    if (result == 0) {
        document->metrics = options->rules.metrics;
        struct view view = hwt_result_view(document);
        result = hwt_output_write(&options->output, &view, &options->error);
    }

    hwt_pool_free(&document->pool);
    return result;
}

const struct subcommand report_command = {
    .name = "report",
    .summary = "merge and render saved results",
    .syntax = {.letters = ":M:o:h", .words = words, .help = help},
    .state_size = sizeof(struct document),
    .failure_status = EXIT_TROUBLE,
    .run = run,
};
