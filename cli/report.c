/* hwtally report */
#include "commands.h"

#include "format/result_view.h"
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
    "sum, least, most and imbalance over the files.\n\n" OUTPUT_HELP;

static int merge_files(char **paths, size_t count, struct document *merged, hwtally_error *error)
{
    struct merger merger = {.document = merged,
                            .flags = ACCUMULATE_AS_SAMPLE | ACCUMULATE_SPREAD |
                                     (count <= MOST_FILES_LISTED ? ACCUMULATE_WORKER : 0)};
    /* Each file's tree is many small blocks, freed before the next is read. Left to itself, malloc would give
     * their pages back to the kernel and fault them in again every time. */
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
    mallopt(M_MMAP_THRESHOLD, 16 << 20);
    mallopt(M_MXFAST, 0);
    int result = 0;
    for (size_t i = 0; i < count && result == 0; i++) {
        struct document share;
        result = hwt_load_file(paths[i], &share, error);
        if (result == 0)
            hwt_merge_document(&merger, &share, paths[i]);
        hwt_pool_free(&share.pool);
    }
    return hwt_merge_finish(&merger) < 0 && result == 0 ? OUT_OF_MEMORY(error) : result;
}

static int run(void *state, struct options *options, char **operands, size_t count)
{
    struct document *document = state;
    if (count == 0)
        return FAIL(&options->error, EINVAL, "report needs a file of results");
    int result = count == 1 ? hwt_load_file(operands[0], document, &options->error)
                            : merge_files(operands, count, document, &options->error);
    struct view view = hwt_result_view(document);
    if (result == 0)
        result = hwt_output_write(&options->output, &view, &options->error);
    hwt_pool_free(&document->pool);
    return result;
}

const struct subcommand report_command = {"report",
                                          "merge and render saved results",
                                          {":o:h", (const struct option[]){OUTPUT_OPTIONS, {0}}, help, NULL},
                                          sizeof(struct document),
                                          EXIT_TROUBLE,
                                          run};
