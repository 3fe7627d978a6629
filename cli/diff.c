/* hwtally diff: a verdict from two files of saved results. */
#include "commands.h"

#include "flatten.h"
#include "load/formulas.h"
#include "load/load.h"
#include "result/comparison_documents.h"
#include "run/deliver.h"

enum { OPTION_ALLOW_NEW = FIRST_OWN_OPTION, OPTION_ALLOW_REMOVED, OPTION_ANY_CPU, OPTION_FLAT };

static const char help[] =
    "Usage: hwtally diff [OPTION...] OLD NEW\n"
    "Gives a verdict from two files of saved results, matching them on kind and path.\n"
    "They may also be Google Benchmark's JSON, or hyperfine's.\n"
    "For regions, --judge also takes min, median, p90, p99 and max.\n\n" METRIC_HELP VERDICT_HELP ALLOW_HELP
    "      --any-cpu           compare results from different CPU models\n" FLAT_HELP OUTPUT_HELP
        VERDICT_STATUS_HELP;

static const struct option words[] = {{"allow-new", no_argument, nullptr, OPTION_ALLOW_NEW},
                                      {"allow-removed", no_argument, nullptr, OPTION_ALLOW_REMOVED},
                                      {"any-cpu", no_argument, nullptr, OPTION_ANY_CPU},
                                      {"flat", no_argument, nullptr, OPTION_FLAT},
                                      METRIC_OPTION,
                                      VERDICT_OPTIONS,
                                      OUTPUT_OPTIONS,
                                      {}};

struct diff {
    enum arrangement arrangement;
    struct comparison comparison;
};

static int take_option(void *state, int option, [[maybe_unused]] const char *value, struct options *)
{
    struct diff *diff = state;
    struct comparison *comparison = &diff->comparison;
    if (option == OPTION_ALLOW_NEW)
        comparison->allow_new = true;
    else if (option == OPTION_ALLOW_REMOVED)
        comparison->allow_removed = true;
    else if (option == OPTION_ANY_CPU)
        comparison->any_cpu = true;
    else if (option == OPTION_FLAT)
        diff->arrangement = FLATTENED;
    return 0;
}

static int run(void *state, struct options *options, char **operands, size_t count)
{
    struct diff *diff = state;
    struct comparison *comparison = &diff->comparison;
    if (count != 2)
        return FAIL(&options->error, EINVAL, "diff takes two files, the old and the new");

    struct document documents[2] = {};
    int result = 0;
    memcpy(comparison->labels, operands, sizeof comparison->labels);
    for (size_t i = 0; i < 2 && result == 0; i++)
        result = hwt_load_file(operands[i], diff->arrangement, &documents[i], &options->error);
    if (result == 0)
        result = hwt_check_same_arrangement(&documents[0], &documents[1], operands[1], &options->error);

    /* Both sides get the same formula, which is the newer file's if the two differ. */
    const struct document *const newer_first[] = {&documents[1], &documents[0]};
    if (result == 0)
        result =
            hwt_adopt_saved_metrics(&options->pool, &options->rules.metrics, newer_first, 2, &options->error);

    comparison->rules = options->rules;
    comparison->rules.design = DESIGN_SAVED;
    if (result == 0) {
        hwt_compare_documents(comparison, &documents[0], &documents[1]);
        result = hwt_deliver_comparison(options, comparison);
    } else {
        result = hwt_deliver_failure(options, comparison);
    }

    hwt_pool_free(&comparison->pool);
    hwt_pool_free(&documents[0].pool);
    hwt_pool_free(&documents[1].pool);
    return result;
}

const struct subcommand diff_command = {
    .name = "diff",
    .summary = "the same verdict from saved results",
    .syntax = {.letters = ":M:o:h", .words = words, .help = help, .take = take_option},
    .state_size = sizeof(struct diff),
    .failure_status = EXIT_TROUBLE,
    .run = run,
};
