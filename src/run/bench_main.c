/* The main function of a benchmark program: it reads the options, chooses benchmarks, and lists, measures or
 * compares them. */
#include "bench/held_job.h"
#include "bench/simulated_job.h"
#include "event/program_metrics.h"
#include "format/result_view.h"
#include "run/bench_filter.h"
#include "run/bench_pair.h"
#include "run/bench_simulation.h"
#include "run/deliver.h"
#include "sys/launch.h"

enum { OPTION_FILTER = FIRST_OWN_OPTION, OPTION_ONLY, OPTION_LIST, OPTION_COMPARE, OPTION_ITERATIONS };
enum { FAILURE = 2 }; /* the exit status */
enum { BENCHMARK_NS = 120'000'000 };

struct program {
    struct options options;
    struct harness harness;
    struct bench_simulation simulated; /* with --sim, it measures in place of the harness */
    struct progress progress;
    struct texts filters;
    struct texts only;
    const char *compared[SIDES];
    bool list;
};

static const char help[] =
    "Usage: PROGRAM [OPTION...]\n"
    "Runs this program's benchmarks, and reports time and counts for each iteration.\n\n"
    "      --filter PATTERN    those whose name holds the pattern, or matches it as a glob; may be repeated\n"
    "      --only NAME         only this one; may be repeated\n"
    "      --list              name them instead of running them\n"
    "      --compare OLD NEW   run two of them in turns, and give a verdict\n"
    "      --time SECONDS      for each benchmark (default 0.12) or comparison (0.042)\n"
    "      --iterations N      in each batch, or with --sim in all (by default as many as are "
    "enough)\n" EVENT_HELP FUNCTIONS_HELP VERDICT_HELP OUTPUT_HELP
    "\nExit status: 0 done, the same or faster; 1 slower; 2 failed or cannot compare; 3 inconclusive.\n";

static const struct option long_options[] = {{"filter", required_argument, nullptr, OPTION_FILTER},
                                             {"only", required_argument, nullptr, OPTION_ONLY},
                                             {"list", no_argument, nullptr, OPTION_LIST},
                                             {"compare", required_argument, nullptr, OPTION_COMPARE},
                                             {"time", required_argument, nullptr, OPTION_TIME},
                                             {"iterations", required_argument, nullptr, OPTION_ITERATIONS},
                                             EVENT_OPTIONS,
                                             FUNCTIONS_OPTION,
                                             VERDICT_OPTIONS,
                                             OUTPUT_OPTIONS,
                                             {}};

static int take_option(void *context, int option, const char *value, struct options *options)
{
    struct program *program = context;
    hwtally_error *error = &options->error;
    if (option == OPTION_ITERATIONS)
        return hwt_parse_count("--iterations", value, 1, UINT32_MAX, &program->harness.iterations, error);
    if (option == OPTION_COMPARE && program->compared[SIDE_OLD])
        return FAIL(error, EINVAL, "--compare is given twice");

    if (option == OPTION_FILTER)
        hwt_add_text(&options->pool, &program->filters, value);
    else if (option == OPTION_ONLY)
        hwt_add_text(&options->pool, &program->only, value);
    else if (option == OPTION_COMPARE)
        program->compared[SIDE_OLD] = value;
    else
        program->list = true;
    return 0;
}

static int parse_arguments(struct program *program, int argc, char **argv)
{
    struct options *options = &program->options;
    static const int repeatable[] = {OPTION_FILTER, OPTION_ONLY, 0};
    struct syntax syntax = {.letters = ":e:M:o:h",
                            .words = long_options,
                            .help = help,
                            .take = take_option,
                            .repeatable = repeatable};
    int result = hwt_parse_options(argc, argv, &syntax, program, options);
    if (result < 0 || options->wants_help)
        return result;

    /* getopt gives --compare only its first name, and leaves the second among the operands. */
    if (program->compared[SIDE_OLD]) {
        if (optind == argc)
            return FAIL(&options->error, EINVAL, "--compare takes two benchmarks");
        program->compared[SIDE_NEW] = argv[optind++];
    }
    if (optind < argc)
        return FAIL(&options->error, EINVAL, "unexpected '%.100s'; --filter chooses benchmarks",
                    argv[optind]);

    uint64_t default_ns = program->compared[SIDE_OLD] ? ONE_PROCESS_BUDGET_NS : BENCHMARK_NS;
    program->harness.time_ns = options->time_ns ? options->time_ns : default_ns;
    program->harness.time_was_given = options->time_ns != 0;
    return 0;
}

static bool is_chosen(const struct program *program, const char *name)
{
    bool is_named = program->only.count == 0;
    for (size_t i = 0; i < program->only.count && !is_named; i++)
        is_named = strcmp(program->only.items[i], name) == 0;
    return is_named && hwt_passes_filters(name, program->filters);
}

static int choose_benchmarks(struct program *program, struct benchmarks *chosen)
{
    struct options *options = &program->options;
    struct benchmarks all;
    int result = hwt_benchmarks(&all, &options->error);
    for (size_t i = 0; i < program->only.count && result == 0; i++)
        result = hwt_find_benchmark(program->only.items[i], &(const struct benchmark *){}, &options->error);

    for (size_t i = 0; result == 0 && i < all.count; i++) {
        if (!is_chosen(program, all.items[i].name))
            continue;

        struct benchmark *added = POOL_APPEND(&options->pool, chosen->items, chosen->count);
        if (added)
            *added = all.items[i];
    }

    const char *patterns = hwt_join(&options->pool, program->filters.items, program->filters.count, "' or '");
    if (options->pool.failed)
        return OUT_OF_MEMORY(&options->error);
    if (result == 0 && chosen->count == 0)
        return FAIL(&options->error, ENOENT, "no benchmark matches '%.100s'", *patterns ? patterns : "*");
    return result;
}

/* A benchmark that failed is left out, with its message on stderr and in a note. Gives the exit status. */
static int add_members(const struct program *program, const struct suite_member *members, size_t count,
                       struct document *document)
{
    int status = 0;
    for (size_t i = 0; i < count; i++) {
        const struct suite_member *member = &members[i];
        if (member->error.code && member->error.code != EINTR) {
            status = hwt_complain(&member->error, FAILURE);
            hwt_document_note(document, member->error.message);
        } else if (member->result.calls || member->result.skipped || program->list) {
            hwt_document_add(document, &member->result);
        }
    }

    if (hwt_sys_interruption())
        hwt_document_note(document, "The run was interrupted, and this is what it had measured by then.");
    return status;
}

/* With --list nothing is measured, and the results have only their names. Gives the exit status. */
static int run_suite(struct program *program, const struct benchmarks *chosen)
{
    struct options *options = &program->options;
    struct document document;
    hwt_document_begin(&document);
    document.metrics = options->rules.metrics;

    struct suite_member *members = POOL_ARRAY(&document.pool, struct suite_member, chosen->count);
    size_t count = members ? chosen->count : 0;
    for (size_t i = 0; i < count; i++) {
        members[i].benchmark = &chosen->items[i];
        members[i].result = hwt_result_named(&document.pool, RESULT_BENCHMARK, chosen->items[i].name);
    }
    if (!program->list && options->simulate)
        hwt_simulate_suite(&program->simulated, members, count, &document.pool);
    else if (!program->list)
        document.reference_ns = hwt_measure_suite(&program->harness, members, count, &document.pool);
    hwt_progress_erase(&program->progress);

    /* A file is written even with no results, so that an earlier run's cannot pass for this one's. */
    int status = add_members(program, members, count, &document);
    if (document.pool.failed) {
        status = hwt_complain(&(hwtally_error){ENOMEM, "out of memory"}, FAILURE);
    } else if (document.result_count || hwt_output_is_replaced(&options->output)) {
        struct view view = hwt_result_view(&document);
        if (hwt_output_deliver(&options->output, &view) < 0)
            status = FAILURE;
    }

    hwt_pool_free(&document.pool);
    return status;
}

static int measure_compared(struct program *program, struct comparison *comparison, struct contest *contest)
{
    hwtally_error *error = &program->options.error;
    const struct benchmark *benchmarks[SIDES] = {};
    for (enum side side = 0; side < SIDES; side++) {
        int result = hwt_find_benchmark(program->compared[side], &benchmarks[side], error);
        if (result < 0)
            return result;
    }

    program->progress.job_count = 1;
    if (program->options.simulate)
        return hwt_simulate_pair(&program->simulated, benchmarks, comparison, contest, error);
    return hwt_measure_pair(&program->harness, benchmarks, comparison, contest, error);
}

static int run_comparison(struct program *program)
{
    struct options *options = &program->options;
    const char *const *names = program->compared;
    struct comparison comparison = {.labels = {names[SIDE_OLD], names[SIDE_NEW]}, .rules = options->rules};
    comparison.rules.design = DESIGN_ONE_PROCESS;

    struct contest contest =
        hwt_new_contest(&comparison.pool, RESULT_BENCHMARK, names[SIDE_OLD], names[SIDE_NEW]);
    int result = measure_compared(program, &comparison, &contest);
    hwt_progress_erase(&program->progress);

    /* What came before a Ctrl-C is sound, and what came before a failure may not be. */
    if (result == 0 || result == -EINTR)
        hwt_compare_contest(&comparison, &contest, options->error.message);
    int status =
        result < 0 ? hwt_deliver_failure(options, &comparison) : hwt_deliver_comparison(options, &comparison);

    hwt_pool_free(&comparison.pool);
    return status;
}

/* Plain names, one a line, unless a file or a format other than the table was asked for. */
static int list_benchmarks(struct program *program, const struct benchmarks *chosen)
{
    const struct output *output = &program->options.output;
    if (output->path || hwt_output_writer(output) != hwt_write_table)
        return run_suite(program, chosen);

    for (size_t i = 0; i < chosen->count; i++)
        puts(chosen->items[i].name);
    return 0;
}

static int choose_events(struct options *options)
{
    const char *own_metrics = hwt_program_metrics(&options->pool);
    int result = 0;
    if (own_metrics)
        result = hwt_parse_metrics(&options->pool, &options->rules.metrics, own_metrics, &options->error);
    if (result < 0)
        return result;
    return hwt_prepare_to_measure(options);
}

static int open_instrument(struct program *program)
{
    struct options *options = &program->options;
    if (options->simulate)
        return hwt_bench_simulation_open(&program->simulated, options, &program->harness);
    return hwt_instrument_open(&program->harness.instrument, options->events, &options->error);
}

static int run(struct program *program, int argc, char **argv)
{
    struct options *options = &program->options;
    if (parse_arguments(program, argc, argv) < 0)
        return hwt_complain(&options->error, FAILURE);
    if (options->wants_help)
        return 0;

    struct benchmarks chosen = {};
    if (choose_benchmarks(program, &chosen) < 0)
        return hwt_complain(&options->error, FAILURE);
    if (choose_events(options) < 0)
        return hwt_complain(&options->error, FAILURE);
    if (program->list)
        return list_benchmarks(program, &chosen);

    if (open_instrument(program) < 0)
        return hwt_complain(&options->error, FAILURE);
    if (hwt_do_held_job(&program->harness))
        return 0;

    hwt_progress_turn_on(&program->progress);
    hwt_sys_catch_interruptions();
    int status = program->compared[SIDE_OLD] ? run_comparison(program) : run_suite(program, &chosen);
    hwt_sys_release_interruptions();
    return status;
}

int hwtally_bench_main_(int argc, char **argv, hwtally_bench_entry_ *empty_loop,
                        hwtally_bench_entry_ *pausing_loop)
{
    struct program program = {.harness = {.empty_loop = {.name = "the empty loop", .entry = empty_loop},
                                          .pausing_loop = {.name = "the pausing loop", .entry = pausing_loop},
                                          .progress = &program.progress}};
    if (hwt_do_simulated_job(&program.harness))
        return 0;
    int status = run(&program, argc, argv);

    hwt_instrument_close(&program.harness.instrument);
    hwt_simulation_free(&program.simulated.simulation);
    hwt_pool_free(&program.harness.pool);
    hwt_pool_free(&program.options.pool);

    hwt_sys_look_for_interruption();
    hwt_sys_die_if_interrupted();
    return status;
}
