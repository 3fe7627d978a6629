/* The command line of a benchmark program. */
#include "bench/harness.h"
#include "format/result_view.h"
#include "run/options.h"
#include "sys/launch.h"

#include <fnmatch.h>

enum {
    OPTION_FILTER = FIRST_OWN_OPTION,
    OPTION_ONLY,
    OPTION_LIST,
    OPTION_COMPARE,
    OPTION_ITERATIONS,
    OPTION_INSIDE
};
enum { FAILURE = 2, BENCHMARK_NS = 120 * 1000 * 1000, COMPARISON_NS = 36 * 1000 * 1000 };

struct program {
    struct options options;
    struct harness harness;
    const char *filter;
    const char *only;
    const char *compared[2];
    const char *simulation_directory; /* set in the copy of the program that runs under Callgrind */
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
    "      --iterations N      in each batch (by default chosen from the time)\n" EVENT_HELP VERDICT_HELP
        OUTPUT_HELP
    "\nExit status: 0 done, the same or faster; 1 slower; 2 failed or cannot compare; 3 inconclusive.\n";

static const struct option words[] = {{"filter", required_argument, NULL, OPTION_FILTER},
                                      {"only", required_argument, NULL, OPTION_ONLY},
                                      {"list", no_argument, NULL, OPTION_LIST},
                                      {"compare", required_argument, NULL, OPTION_COMPARE},
                                      {"time", required_argument, NULL, OPTION_TIME},
                                      {"iterations", required_argument, NULL, OPTION_ITERATIONS},
                                      {"inside-callgrind", required_argument, NULL, OPTION_INSIDE},
                                      EVENT_OPTIONS,
                                      VERDICT_OPTIONS,
                                      OUTPUT_OPTIONS,
                                      {0}};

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
    else if (option == OPTION_INSIDE)
        program->simulation_directory = value;
    else
        program->list = true;
    return 0;
}

static int parse(struct program *program, int argc, char **argv)
{
    struct options *options = &program->options;
    int result =
        hwt_parse_options(argc, argv, &(struct syntax){":e:o:h", words, help, take_option}, program, options);
    if (result < 0 || options->wants_help)
        return result;
    if (program->compared[0] && optind == argc)
        return FAIL(&options->error, EINVAL, "--compare takes two benchmarks");
    if (program->compared[0])
        program->compared[1] = argv[optind++];
    program->harness.time_ns = program->compared[0] ? COMPARISON_NS : BENCHMARK_NS;
    if (options->time_ns)
        program->harness.time_ns = options->time_ns;
    return optind < argc ? FAIL(&options->error, EINVAL, "unexpected '%.100s'; --filter chooses benchmarks",
                                argv[optind])
                         : 0;
}

static int choose(struct program *program, struct benchmarks *chosen)
{
    struct options *options = &program->options;
    const struct benchmark *only = NULL;
    struct benchmarks all;
    int result = hwt_benchmarks(&all, &options->error);
    if (result == 0 && program->only)
        result = hwt_find_benchmark(program->only, &only, &options->error);
    for (const struct benchmark *each = all.items; result == 0 && each != END_OF(all.items, all.count);
         each++) {
        bool passes = !program->filter || strcasestr(each->name, program->filter) ||
                      fnmatch(program->filter, each->name, FNM_CASEFOLD) == 0;
        struct benchmark *added = passes && (!only || each == only)
                                      ? POOL_APPEND(&options->pool, chosen->items, chosen->count)
                                      : NULL;
        if (added)
            *added = *each;
    }
    if (options->pool.failed)
        return OUT_OF_MEMORY(&options->error);
    if (result == 0 && chosen->count == 0)
        return FAIL(&options->error, ENOENT, "no benchmark matches '%.100s'",
                    program->filter ? program->filter : "*");
    return result;
}

/* A benchmark that fails is reported and left out, and the others still run. */
static int run_suite(struct program *program, const struct benchmarks *chosen)
{
    struct options *options = &program->options;
    struct document document;
    hwt_document_begin(&document);
    struct subject *subjects = POOL_ARRAY(&document.pool, struct subject, chosen->count);
    size_t count = subjects ? chosen->count : 0;
    for (size_t i = 0; i < count; i++) {
        subjects[i].benchmark = &chosen->items[i];
        subjects[i].result = hwt_result_named(&document.pool, RESULT_BENCHMARK, chosen->items[i].name);
    }
    if (!program->list)
        document.reference_ns = hwt_measure_suite(&program->harness, subjects, count, &document.pool);
    int status = 0;
    for (size_t i = 0; i < count; i++) {
        if (subjects[i].error.code)
            status = hwt_complain(&subjects[i].error, FAILURE);
        else
            hwt_document_add(&document, &subjects[i].result);
    }
    struct view view = hwt_result_view(&document);
    if (document.pool.failed)
        status = hwt_complain(&(hwtally_error){ENOMEM, "out of memory"}, FAILURE);
    else if (document.result_count && hwt_output_deliver(&options->output, &view) < 0)
        status = FAILURE;
    hwt_pool_free(&document.pool);
    return status;
}

static int run_comparison(struct program *program)
{
    struct options *options = &program->options;
    struct comparison comparison = {.labels = {program->compared[0], program->compared[1]},
                                    .rules = options->rules};
    comparison.rules.design = DESIGN_ONE_PROCESS;
    const struct benchmark *benchmarks[2] = {NULL, NULL};
    struct result results[2];
    int result = 0;
    for (size_t i = 0; i < 2 && result == 0; i++)
        result = hwt_find_benchmark(program->compared[i], &benchmarks[i], &options->error);
    if (result == 0)
        result = hwt_measure_pair(&program->harness, benchmarks, &comparison.rules, &comparison.pool, results,
                                  &options->error);
    if (result == 0)
        hwt_compare_results(&comparison, &results[0], &results[1]);
    int status =
        result < 0 ? hwt_complain(&options->error, FAILURE) : hwt_deliver_comparison(options, &comparison);
    hwt_pool_free(&comparison.pool);
    return status;
}

/* The copy under Callgrind measures and reports; this one only sees that it did not crash. */
static int run_self_under_callgrind(struct options *options, int argc, char **argv)
{
    struct simulation simulation = {0};
    struct command command = {0};
    struct ending ending = {0};
    char program[PATH_MAX];
    int result = hwt_simulation_prepare(&simulation, options->events, NULL, &options->error);
    hwt_command_add(&options->pool, &command, hwt_sys_own_program(program) ? program : argv[0]);
    hwt_command_add(&options->pool, &command, "--inside-callgrind");
    hwt_command_add(&options->pool, &command, simulation.directory);
    for (int i = 1; i < argc; i++)
        hwt_command_add(&options->pool, &command, argv[i]);
    if (result == 0)
        result = options->pool.failed
                     ? OUT_OF_MEMORY(&options->error)
                     : hwt_simulation_run(&simulation, &command, false, &ending, &options->error);
    hwt_simulation_free(&simulation);
    return result < 0 ? hwt_complain(&options->error, FAILURE) : ending.status;
}

static int run(struct program *program, int argc, char **argv)
{
    struct options *options = &program->options;
    struct benchmarks chosen = {0};
    if (parse(program, argc, argv) < 0 || (!options->wants_help && choose(program, &chosen) < 0))
        return hwt_complain(&options->error, FAILURE);
    if (options->wants_help)
        return 0;
    if (program->list && hwt_output_writer(&options->output) == hwt_write_table && !options->output.path) {
        for (size_t i = 0; i < chosen.count; i++)
            puts(chosen.items[i].name);
        return 0;
    }
    if (program->list)
        return run_suite(program, &chosen);
    if (options->simulate && !program->simulation_directory)
        return run_self_under_callgrind(options, argc, argv);
    if (hwt_instrument_open(&program->harness.instrument, options->events, program->simulation_directory,
                            &options->error) < 0)
        return hwt_complain(&options->error, FAILURE);
    return program->compared[0] ? run_comparison(program) : run_suite(program, &chosen);
}

int hwtally_bench_main_(int argc, char **argv, hwtally_bench_entry_ *empty_loop,
                        hwtally_bench_entry_ *pausing_loop)
{
    struct program program = {.harness = {.empty_loop = {"the empty loop", empty_loop, 0},
                                          .pausing_loop = {"the pausing loop", pausing_loop, 0}}};
    int status = run(&program, argc, argv);
    hwt_instrument_close(&program.harness.instrument);
    hwt_pool_free(&program.harness.pool);
    hwt_pool_free(&program.options.pool);
    return status;
}
