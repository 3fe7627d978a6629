/* The main function of a benchmark program: it reads the options, chooses benchmarks, and lists, measures or
 * compares them. */
#include "bench/simulated_job.h"
#include "event/program_metrics.h"
#include "format/result_view.h"
#include "run/bench_pair.h"
#include "run/bench_simulation.h"
#include "run/options.h"

#include <fnmatch.h>

enum { OPTION_FILTER = FIRST_OWN_OPTION, OPTION_ONLY, OPTION_LIST, OPTION_COMPARE, OPTION_ITERATIONS };
enum { FAILURE = 2 }; /* the exit status */
enum { BENCHMARK_NS = 120'000'000, COMPARISON_NS = 36'000'000 };

struct program {
    struct options options;
    struct harness harness;
    struct bench_simulation simulated; /* with --sim, it measures in place of the harness */
    const char *filter;
    const char *only;
    const char *compared[2];
    bool list;
};

static const char help[] =
    "Usage: PROGRAM [OPTION...]\n"
    "Runs this program's benchmarks, and reports time and counts for each iteration.\n\n"
    "      --filter PATTERN    only those whose name holds the pattern, or matches it as a glob\n"
    "      --only NAME         only this one\n"
    "      --list              name them instead of running them\n"
    "      --compare OLD NEW   run two of them in turns, and give a verdict\n"
    "      --time SECONDS      for each benchmark (default 0.12) or comparison (0.036)\n"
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

static int take_option(void *context, int option, const char *value, hwtally_error *error)
{
    struct program *program = context;
    if (option == OPTION_ITERATIONS)
        return hwt_parse_count("--iterations", value, 1, UINT32_MAX, &program->harness.iterations, error);

    if (option == OPTION_FILTER)
        program->filter = value;
    else if (option == OPTION_ONLY)
        program->only = value;
    else if (option == OPTION_COMPARE)
        program->compared[0] = value;
    else
        program->list = true;
    return 0;
}

static int parse_arguments(struct program *program, int argc, char **argv)
{
    struct options *options = &program->options;
    struct syntax syntax = {":e:M:o:h", long_options, help, take_option};
    int result = hwt_parse_options(argc, argv, &syntax, program, options);
    if (result < 0 || options->wants_help)
        return result;

    /* getopt gives --compare only its first name, and leaves the second among the operands. */
    if (program->compared[0]) {
        if (optind == argc)
            return FAIL(&options->error, EINVAL, "--compare takes two benchmarks");
        program->compared[1] = argv[optind++];
    }
    if (optind < argc)
        return FAIL(&options->error, EINVAL, "unexpected '%.100s'; --filter chooses benchmarks",
                    argv[optind]);

    uint64_t default_ns = program->compared[0] ? COMPARISON_NS : BENCHMARK_NS;
    program->harness.time_ns = options->time_ns ? options->time_ns : default_ns;
    return 0;
}

static bool passes_filter(const char *name, const char *filter)
{
    return !filter || strcasestr(name, filter) || fnmatch(filter, name, FNM_CASEFOLD) == 0;
}

static int choose_benchmarks(struct program *program, struct benchmarks *chosen)
{
    struct options *options = &program->options;
    const struct benchmark *only = nullptr;
    struct benchmarks all;
    int result = hwt_benchmarks(&all, &options->error);
    if (result == 0 && program->only)
        result = hwt_find_benchmark(program->only, &only, &options->error);

    for (size_t i = 0; result == 0 && i < all.count; i++) {
        const struct benchmark *benchmark = &all.items[i];
        if ((only && benchmark != only) || !passes_filter(benchmark->name, program->filter))
            continue;

        struct benchmark *added = POOL_APPEND(&options->pool, chosen->items, chosen->count);
        if (added)
            *added = *benchmark;
    }

    if (options->pool.failed)
        return OUT_OF_MEMORY(&options->error);
    if (result == 0 && chosen->count == 0)
        return FAIL(&options->error, ENOENT, "no benchmark matches '%.100s'",
                    program->filter ? program->filter : "*");
    return result;
}

/* A benchmark that fails is reported and left out, and the others still run. With --list nothing is measured,
 * and the results have only their names. Gives the exit status. */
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
        count = hwt_simulate_suite(&program->simulated, members, count, &document.pool);
    else if (!program->list)
        document.reference_ns = hwt_measure_suite(&program->harness, members, count, &document.pool);

    int status = 0;
    for (size_t i = 0; i < count; i++) {
        if (members[i].error.code)
            status = hwt_complain(&members[i].error, FAILURE);
        else
            hwt_document_add(&document, &members[i].result);
    }

    if (document.pool.failed) {
        status = hwt_complain(&(hwtally_error){ENOMEM, "out of memory"}, FAILURE);
    } else if (document.result_count) {
        struct view view = hwt_result_view(&document);
        if (hwt_output_deliver(&options->output, &view) < 0)
            status = FAILURE;
    }

    hwt_pool_free(&document.pool);
    return status;
}

static int measure_compared(struct program *program, struct comparison *comparison, struct result results[2])
{
    hwtally_error *error = &program->options.error;
    const struct benchmark *benchmarks[2] = {nullptr, nullptr};
    for (size_t side = 0; side < 2; side++) {
        int result = hwt_find_benchmark(program->compared[side], &benchmarks[side], error);
        if (result < 0)
            return result;
    }

    if (program->options.simulate)
        return hwt_simulate_pair(&program->simulated, benchmarks, &comparison->rules, &comparison->pool,
                                 results, error);
    return hwt_measure_pair(&program->harness, benchmarks, &comparison->rules, &comparison->pool, results,
                            error);
}

static int run_comparison(struct program *program)
{
    struct options *options = &program->options;
    struct comparison comparison = {.labels = {program->compared[0], program->compared[1]},
                                    .rules = options->rules};
    comparison.rules.design = DESIGN_ONE_PROCESS;

    struct result results[2];
    int status;
    if (measure_compared(program, &comparison, results) < 0) {
        status = hwt_complain(&options->error, FAILURE);
    } else {
        hwt_compare_results(&comparison, &results[0], &results[1]);
        status = hwt_deliver_comparison(options, &comparison);
    }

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
        return hwt_bench_simulation_open(&program->simulated, options, program->harness.iterations);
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
    if (program->compared[0])
        return run_comparison(program);
    return run_suite(program, &chosen);
}

int hwtally_bench_main_(int argc, char **argv, hwtally_bench_entry_ *empty_loop,
                        hwtally_bench_entry_ *pausing_loop)
{
    struct program program = {
        .harness = {.empty_loop = {.name = "the empty loop", .entry = empty_loop},
                    .pausing_loop = {.name = "the pausing loop", .entry = pausing_loop}}};
    if (hwt_do_simulated_job(&program.harness))
        return 0;
    int status = run(&program, argc, argv);

    hwt_instrument_close(&program.harness.instrument);
    hwt_simulation_free(&program.simulated.simulation);
    hwt_pool_free(&program.harness.pool);
    hwt_pool_free(&program.options.pool);
    return status;
}
