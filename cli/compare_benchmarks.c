/* hwtally compare --bench. One process is one sample of where code and data happen to lie, so each benchmark
 * is run briefly in many fresh processes, the two builds taking turns. */
#include "compare.h"

#include "load/load.h"
#include "result/accumulate.h"
#include "sys/storage.h"

#define SECONDS_IN_A_PROCESS "0.004"

struct contest {
    struct compare_request *request;
    const char *file; /* where each process leaves its results */
    const char *name; /* of the benchmark that is being compared */
};

static void add_option(struct pool *pool, struct command *command, const char *option, const char *value)
{
    if (value)
        hwt_command_add(pool, command, hwt_pool_text(pool, "%s=%s", option, value));
}

/* `mode` is --list, --sim or a time. Without a name, the filter chooses. */
static int run_program(const struct contest *contest, int side, const char *mode, struct document *document)
{
    const struct compare_request *request = contest->request;
    const char *label = request->comparison.labels[side];
    hwtally_error *error = &request->options->error;
    struct pool pool = {0};
    struct command command = {.quiet = request->commands[side].quiet};
    for (size_t i = 0; i < request->commands[side].count; i++)
        hwt_command_add(&pool, &command, request->commands[side].arguments[i]);
    hwt_command_add(&pool, &command, mode);
    add_option(&pool, &command, "--only", contest->name);
    add_option(&pool, &command, "--filter", request->filter);
    add_option(&pool, &command, "--event", request->options->events);
    add_option(&pool, &command, "--output", hwt_doubled_percents(&pool, contest->file));

    *document = (struct document){0};
    hwt_sys_remove_file(contest->file);
    int result = pool.failed ? OUT_OF_MEMORY(error) : compare_prepare(request);
    if (result == 0)
        result = compare_run(request, &command,
                             contest->name ? hwt_pool_text(&pool, "%s in %s", contest->name, label) : label);
    if (result == 0 && (result = hwt_load_file(contest->file, document, error)) == -ENOENT)
        result =
            FAIL(error, EINVAL, "%.300s wrote no results; is it a program with HWTALLY_BENCH_MAIN?", label);
    hwt_pool_free(&pool);
    return result;
}

static int sample(void *context, int side, struct pool *pool, struct result *run, hwtally_error *error)
{
    const struct contest *contest = context;
    struct document document;
    int result = run_program(contest, side,
                             contest->request->options->simulate ? "--sim" : "--time=" SECONDS_IN_A_PROCESS,
                             &document);
    if (result == 0 && document.result_count != 1)
        result =
            FAIL(error, EINVAL, "%.200s gave %zu results, not one", contest->name, document.result_count);
    if (result == 0) {
        *run = hwt_result_named(pool, RESULT_BENCHMARK, "");
        hwt_accumulate(pool, run, document.results, 0);
    }
    hwt_pool_free(&document.pool);
    return result;
}

static int compare_one(struct contest *contest, const struct compared *listed)
{
    struct compare_request *request = contest->request;
    struct result *results = NULL;
    if (!listed->before || !listed->after) {
        hwt_compare_results(&request->comparison, listed->before, listed->after);
        return 0;
    }
    contest->name = hwt_result_name(listed->before);
    int result =
        compare_in_turns(request, (struct pairing){.sample = sample, .context = contest}, RESULT_BENCHMARK,
                         (const char *const[]){contest->name, contest->name}, &results);
    if (result == 0)
        hwt_compare_results(&request->comparison, &results[0], &results[1]);
    return result;
}

int compare_benchmarks(struct compare_request *request)
{
    struct options *options = request->options;
    const char *directory = NULL;
    int result = hwt_sys_make_scratch_directory(&options->pool, &directory);
    if (result < 0)
        return FAIL(&options->error, -result, "cannot make a temporary directory: %s", strerror(-result));
    struct contest contest = {.request = request,
                              .file = hwt_pool_text(&options->pool, "%s/results.json", directory)};
    for (int side = 0; side < 2 && result == 0; side++)
        result = run_program(&contest, side, "--list", &request->listings[side]);

    /* Comparing the two listings, which have no figures, pairs the benchmarks up. */
    struct comparison listed = {.any_cpu = true};
    if (result == 0)
        hwt_compare_documents(&listed, &request->listings[0], &request->listings[1]);
    request->comparison.rules.suite_size = listed.row_count;
    request->comparison.pool.failed |= listed.pool.failed;
    for (size_t i = 0; i < listed.row_count && result == 0; i++)
        result = compare_one(&contest, &listed.rows[i]);
    hwt_pool_free(&listed.pool);
    hwt_sys_remove_directory(directory);
    return result;
}
