/* hwtally report: writes saved results in any format, after merging them if there are several files. */
#include "commands.h"

#include "flatten.h"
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
    "sum, least, most and imbalance over the files. A file of intervals is added up, and drawn over "
    "time.\n\n" FLAT_HELP METRIC_HELP OUTPUT_HELP;

enum { OPTION_FLAT = FIRST_OWN_OPTION };

static const struct option words[] = {
    {"flat", no_argument, nullptr, OPTION_FLAT}, METRIC_OPTION, OUTPUT_OPTIONS, {}};

struct report {
    enum arrangement arrangement;
    struct document document;
};

static int take_option(void *state, int option, [[maybe_unused]] const char *value, struct options *)
{
    struct report *report = state;
    if (option == OPTION_FLAT)
        report->arrangement = FLATTENED;
    return 0;
}

/* Each file's tree is many small blocks, which are freed before the next file is read. Left to itself, malloc
 * would give their pages back to the kernel and fault them in again every time. */
static void keep_freed_memory(void)
{
    enum { MEBIBYTE = 1 << 20 };
    mallopt(M_TRIM_THRESHOLD, 64 * MEBIBYTE);
    mallopt(M_MMAP_THRESHOLD, 16 * MEBIBYTE);
    mallopt(M_MXFAST, 0);
}

static int merge_files(char **paths, size_t count, struct report *report, hwtally_error *error)
{
    struct merger merger = {.document = &report->document, .flags = ACCUMULATE_AS_SAMPLE | ACCUMULATE_SPREAD};
    if (count <= MOST_FILES_LISTED)
        merger.flags |= ACCUMULATE_WORKER;
    keep_freed_memory();

    int result = 0;
    for (size_t i = 0; i < count && result == 0; i++) {
        struct document loaded;
        result = hwt_load_file(paths[i], report->arrangement, &loaded, error);
        if (result == 0 && i > 0)
            result = hwt_check_same_arrangement(&report->document, &loaded, paths[i], error);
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
    struct report *report = state;
    struct document *document = &report->document;
    if (count == 0)
        return FAIL(&options->error, EINVAL, "report needs a file of results");

    int result = 0;
    if (count == 1)
        result = hwt_load_file(operands[0], report->arrangement, document, &options->error);
    else
        result = merge_files(operands, count, report, &options->error);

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
    .syntax = {.letters = ":M:o:h", .words = words, .help = help, .take = take_option},
    .state_size = sizeof(struct report),
    .failure_status = EXIT_TROUBLE,
    .run = run,
};
