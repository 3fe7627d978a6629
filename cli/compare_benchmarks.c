/* A benchmark's time depends on where its code and data happen to lie, and one process tries only one such
 * layout. So each benchmark is run briefly in many fresh processes, with the two builds taking turns. */
#include "compare_benchmarks.h"

#include "compare_run.h"
#include "load/load.h"
#include "result/accumulate.h"
#include "run/scratch.h"
#include "run/simulation.h"
#include "sys/process.h"
#include "sys/sim_tool.h"
#include "sys/storage.h"

#include <inttypes.h>

#define SECONDS_IN_A_PROCESS "0.004"

struct sampler {
    struct compare_request *request;
    const char *file;      /* where each process leaves its results */
    const char *benchmark; /* the one to run, or nullptr for all that pass the filter */
    uint64_t iterations;   /* with --sim, once the pairing has chosen them; otherwise 0 */
};

/* Adds nothing if the value is nullptr. */
static void add_option(struct pool *pool, struct command *command, const char *option, const char *value)
{
    if (value)
        hwt_command_add(pool, command, hwt_pool_text(pool, "%s=%s", option, value));
}

static struct command command_for(const struct sampler *sampler, int side, const char *mode,
                                  struct pool *pool)
{
    const struct compare_request *request = sampler->request;
    struct command command = {.quiet = request->commands[side].quiet};
    hwt_command_add_all(pool, &command, &request->commands[side]);

    hwt_command_add(pool, &command, mode);
    add_option(pool, &command, "--only", sampler->benchmark);
    if (sampler->iterations)
        hwt_command_add(pool, &command, hwt_pool_text(pool, "--iterations=%" PRIu64, sampler->iterations));
    add_option(pool, &command, "--filter", request->filter);
    add_option(pool, &command, "--event", request->options->events);
    add_option(pool, &command, "--output", hwt_doubled_percents(pool, sampler->file));
    return command;
}

static int run_program(const struct sampler *sampler, int side, const char *mode)
{
    const struct compare_request *request = sampler->request;
    struct pool pool = {};
    struct command command = command_for(sampler, side, mode, &pool);
    const char *label = request->comparison.labels[side];
    if (sampler->benchmark)
        label = hwt_pool_text(&pool, "%s in %s", sampler->benchmark, label);

    int result = 0;
    if (pool.failed)
        result = OUT_OF_MEMORY(&request->options->error);
    if (result == 0)
        result = compare_prepare(request);
    if (result == 0)
        result = compare_run(request, &command, label);

    hwt_pool_free(&pool);
    return result;
}

/* `mode` is the option that tells the program what to do: --list, --sim or --time. The caller frees the
 * document's pool, also on failure. */
static int run_and_load(const struct sampler *sampler, int side, const char *mode, struct document *document)
{
    *document = (struct document){};
    hwt_sys_remove_file(sampler->file);
    int result = run_program(sampler, side, mode);
    if (result < 0)
        return result;

    hwtally_error *error = &sampler->request->options->error;
    result = hwt_load_file(sampler->file, document, error);
    if (result == -ENOENT)
        return FAIL(error, EINVAL, "%.300s wrote no results; is it a program with HWTALLY_BENCH_MAIN?",
                    sampler->request->comparison.labels[side]);
    return result;
}

static int sample(void *context, int side, struct pool *pool, struct result *run, hwtally_error *error)
{
    const struct sampler *sampler = context;
    const char *mode = sampler->request->options->simulate ? "--sim" : "--time=" SECONDS_IN_A_PROCESS;
    struct document document;
    int result = run_and_load(sampler, side, mode, &document);
    if (result == 0 && document.result_count != 1)
        result = FAIL(error, EINVAL, "%.200s gave %zu results, not one", sampler->benchmark,
                      document.result_count);

    /* Accumulating into an empty result copies the figures out of the document's pool. */
    if (result == 0) {
        *run = hwt_result_named(pool, RESULT_BENCHMARK, "");
        hwt_accumulate(pool, run, document.results, 0);
    }

    hwt_pool_free(&document.pool);
    return result;
}

/* A benchmark that only one build has gets a row, but is not run. */
static int compare_one(struct sampler *sampler, const struct compared *listed)
{
    if (!listed->before || !listed->after) {
        hwt_compare_results(&sampler->request->comparison, listed->before, listed->after);
        return 0;
    }

    sampler->benchmark = hwt_result_name(listed->before);
    sampler->iterations = 0;
    const char *const names[2] = {sampler->benchmark, sampler->benchmark};
    struct pairing pairing = {.sample = sample, .context = sampler};
    if (sampler->request->options->simulate)
        pairing.iterations = &sampler->iterations;
    return compare_in_turns(sampler->request, pairing, RESULT_BENCHMARK, names);
}

static int compare_listed(struct sampler *sampler)
{
    /* Comparing the two listings, which have no figures, pairs the benchmarks up. */
    struct compare_request *request = sampler->request;
    struct comparison *comparison = &request->comparison;
    struct comparison listed = {.any_cpu = true};
    hwt_compare_documents(&listed, &request->listings[0], &request->listings[1]);
    comparison->rules.suite_size = listed.row_count;
    comparison->pool.failed |= listed.pool.failed;

    /* The programs may define metrics of their own. The new one's formula comes first. */
    for (int side = 1; side >= 0; side--)
        hwt_merge_metrics(&request->options->pool, &comparison->rules.metrics,
                          &request->listings[side].metrics);

    int result = 0;
    for (size_t i = 0; i < listed.row_count && result == 0; i++)
        result = compare_one(sampler, &listed.rows[i]);

    hwt_pool_free(&listed.pool);
    return result;
}

/* A program with the static library may not find the tool by itself. */
static int offer_sim_tool(struct options *options)
{
    const char *tool = nullptr;
    int result = hwt_find_simulator(&options->pool, &tool, &options->error);
    if (result == 0 && hwt_sys_set_environment(SIM_TOOL_VARIABLE, tool) < 0)
        return OUT_OF_MEMORY(&options->error);
    return result;
}

int compare_benchmarks(struct compare_request *request)
{
    struct options *options = request->options;
    const char *directory = nullptr;
    int result = compare_set_rules(request);
    if (result == 0 && options->simulate)
        result = offer_sim_tool(options);
    if (result == 0)
        result = hwt_make_scratch_directory(&options->pool, &directory, &options->error);
    if (result < 0)
        return result;

    struct sampler sampler = {.request = request,
                              .file = hwt_pool_text(&options->pool, "%s/results.json", directory)};
    for (int side = 0; side < 2 && result == 0; side++)
        result = run_and_load(&sampler, side, "--list", &request->listings[side]);
    if (result == 0)
        result = compare_listed(&sampler);

    hwt_sys_remove_directory(directory);
    return result;
}
