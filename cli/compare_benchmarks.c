/* A benchmark's time depends on where its code and data happen to lie, and one process tries only one such
 * layout. So each benchmark is run briefly in many fresh processes, with the two builds taking turns. A
 * process runs a few benchmarks, so that most of its time does not go on starting. */
#include "compare_benchmarks.h"

#include "bench_sampler.h"
#include "compare_run.h"
#include "run/held.h"
#include "run/scratch.h"
#include "run/simulation.h"
#include "sys/process.h"
#include "sys/sim_tool.h"

#include <search.h>

enum {
    BUDGET_NS = 200'000'000,
    LONG_SAMPLE_NS = 50'000'000,
    /* A process gets benchmarks until they take this many times as long as starting it. */
    MEASURING_OVER_STARTING = 4,
    MOST_IN_A_PROCESS = 32
};

/* What a first run of each side showed of a benchmark that both have. */
struct trial {
    uint64_t own_ns; /* the longer of the two runs, without starting */
    bool is_held;    /* most of that went on setting it up */
};

struct suite {
    struct compare_request *request;
    struct bench_sampler sampler;
    struct contest *contests; /* one for each name that either side lists, the old side's first */
    struct trial *trials;
    bool (*is_listed)[SIDES];
    size_t count;
};

static int compare_names(const void *one, const void *other)
{
    return strcmp(hwt_result_name(((const struct contest *)one)->totals),
                  hwt_result_name(((const struct contest *)other)->totals));
}

/* A name that is listed twice gets one contest. */
static void add_listed(struct suite *suite, enum side side, void **by_name)
{
    struct pool *pool = &suite->request->comparison.pool;
    const struct document *listing = &suite->sampler.programs[side].listing;

    for (size_t i = 0; i < listing->result_count; i++) {
        const char *name = hwt_pool_copy(pool, hwt_result_name(&listing->results[i]));
        struct contest *fresh = &suite->contests[suite->count];
        *fresh = hwt_new_contest(pool, RESULT_BENCHMARK, name, name);

        struct contest *const *found = tsearch(fresh, by_name, compare_names);
        if (!found) {
            pool->failed = true;
            return;
        }
        suite->count += *found == fresh;
        suite->is_listed[*found - suite->contests][side] = true;
    }
}

static int match_listings(struct suite *suite)
{
    struct compare_request *request = suite->request;
    struct pool *pool = &request->comparison.pool;
    const struct bench_program *programs = suite->sampler.programs;
    size_t most = programs[SIDE_OLD].listing.result_count + programs[SIDE_NEW].listing.result_count;
    if (most == 0)
        return FAIL(&request->options->error, ENOENT, "no benchmark matches '%.100s'",
                    hwt_join(pool, request->filters.items, request->filters.count, "' or '"));

    suite->contests = POOL_ARRAY(pool, struct contest, most);
    suite->trials = POOL_ARRAY(pool, struct trial, most);
    suite->is_listed = hwt_pool_array(pool, most, sizeof *suite->is_listed);
    void *by_name = nullptr;
    for (enum side side = 0; side < SIDES && !pool->failed; side++)
        add_listed(suite, side, &by_name);
    tdestroy(by_name, hwt_leave_to_the_pool);

    request->comparison.rules.suite_size = suite->count;
    request->progress.job_count = suite->count;
    return pool->failed ? OUT_OF_MEMORY(&request->options->error) : 0;
}

static int try_side(struct suite *suite, size_t index, enum side side)
{
    const struct bench_program *program = &suite->sampler.programs[side];
    struct contest *contest = &suite->contests[index];
    struct pool scratch = {};
    struct result sample = {};
    struct turn turn = {.side = side, .contests = contest, .count = 1, .pool = &scratch, .samples = &sample};
    int result = bench_sample(&suite->sampler, &turn, &suite->request->options->error);

    if (suite->sampler.had_nothing_to_run && program->is_google) {
        suite->is_listed[index][side] = false;
        contest->failure = nullptr;
    }
    contest->totals[side].skipped = hwt_pool_copy(&suite->request->comparison.pool, sample.skipped);

    /* Warming up takes no longer than measuring, and a set-up is slow if it is so twice over. */
    struct trial *trial = &suite->trials[index];
    uint64_t elapsed_ns = suite->sampler.elapsed_ns;
    long double in_loop_ns = 2 * sample.duration.value * (long double)sample.calls;
    if (!program->is_google && elapsed_ns > in_loop_ns + 2 * SLOW_SET_UP_NS)
        trial->is_held = true;
    if (elapsed_ns > program->start_up_ns + trial->own_ns)
        trial->own_ns = elapsed_ns - program->start_up_ns;

    hwt_pool_free(&scratch);
    return result;
}

/* It warms both sides up, and finds what cannot be compared. A simulation is too slow to be run for that. */
static int try_benchmark(struct suite *suite, size_t index)
{
    struct contest *contest = &suite->contests[index];
    const bool *is_listed = suite->is_listed[index];
    bool both_have_it = is_listed[SIDE_OLD] && is_listed[SIDE_NEW];
    suite->request->progress.label = hwt_result_name(contest->totals);
    hwt_progress_draw(&suite->request->progress, 0);

    int result = 0;
    for (enum side side = 0; side < SIDES && result == 0 && !contest->failure; side++)
        if (is_listed[side] && !suite->request->options->simulate &&
            (both_have_it || suite->sampler.programs[side].is_google))
            result = try_side(suite, index, side);

    contest->is_over =
        contest->failure || hwt_is_skipped(contest) || !is_listed[SIDE_OLD] || !is_listed[SIDE_NEW];
    return result;
}

static struct pairing pairing_for(struct suite *suite)
{
    struct pairing pairing = compare_pairing(suite->request, BUDGET_NS);
    pairing.sample = bench_sample;
    pairing.context = &suite->sampler;

    suite->sampler.iterations = 0;
    if (suite->request->options->simulate)
        pairing.iterations = &suite->sampler.iterations;
    else
        pairing.long_sample_ns = hwt_long_sample_ns(LONG_SAMPLE_NS, pairing.limits.patience_ns);
    return pairing;
}

static int prepare_side(void *context, enum side side)
{
    const struct compare_request *request = context;
    return compare_prepare(request, &request->contenders[side]);
}

static int run_group(struct suite *suite, size_t first, size_t count)
{
    struct compare_request *request = suite->request;
    struct pairing pairing = pairing_for(suite);
    return hwt_run_paired(&pairing, &request->comparison.pool, &suite->contests[first], count,
                          &request->options->error);
}

static int run_held(struct suite *suite, size_t index)
{
    struct compare_request *request = suite->request;
    struct pool *pool = &request->comparison.pool;
    struct contest *contest = &suite->contests[index];
    const char *name = hwt_result_name(contest->totals);

    struct held_programs programs = {
        .show_output = request->show_output, .prepare = prepare_side, .context = request};
    for (enum side side = 0; side < SIDES; side++)
        programs.commands[side] = bench_program_command(&suite->sampler.programs[side],
                                                        &(struct bench_job){.names = {&name, 1}}, pool);
    if (pool->failed)
        return OUT_OF_MEMORY(&request->options->error);

    /* A wrapper, such as ssh, may not pass the channel on. */
    int result = hwt_run_held(&programs, pairing_for(suite), pool, contest, &request->options->error);
    if (result != -EPROTO)
        return result;
    *contest = hwt_new_contest(pool, RESULT_BENCHMARK, name, name);
    return run_group(suite, index, 1);
}

static bool is_held(const struct suite *suite, size_t index)
{
    const struct compare_request *request = suite->request;
    const struct bench_program *programs = suite->sampler.programs;
    bool needs_input = request->input || request->measured.rewinds_input;
    return suite->trials[index].is_held && !suite->contests[index].is_over && !needs_input &&
           !programs[SIDE_OLD].is_google && !programs[SIDE_NEW].is_google;
}

/* How many benchmarks, from this one on, share their processes. One that would fill a process alone gets one.
 */
static size_t size_of_group(const struct suite *suite, size_t first)
{
    uint64_t enough_ns = MEASURING_OVER_STARTING * suite->sampler.programs[SIDE_NEW].start_up_ns;
    uint64_t total_ns = suite->trials[first].own_ns;
    if (suite->request->options->simulate || is_held(suite, first))
        return 1;

    size_t size = 1;
    for (; first + size < suite->count && size < MOST_IN_A_PROCESS && total_ns < enough_ns; size++) {
        if (is_held(suite, first + size) || suite->trials[first + size].own_ns >= enough_ns)
            break;
        total_ns += suite->trials[first + size].own_ns;
    }
    return size;
}

static int measure_suite(struct suite *suite)
{
    struct progress *progress = &suite->request->progress;
    int result = 0;
    for (size_t i = 0; i < suite->count && result == 0; i++)
        result = try_benchmark(suite, i);

    while (progress->jobs_done < suite->count && result == 0) {
        size_t first = progress->jobs_done;
        size_t size = size_of_group(suite, first);
        progress->label = hwt_result_name(suite->contests[first].totals);
        result = is_held(suite, first) ? run_held(suite, first) : run_group(suite, first, size);
        progress->jobs_done += size;
    }
    return result;
}

static void add_rows(const struct suite *suite, int result)
{
    for (size_t i = 0; i < suite->count; i++) {
        const struct contest *contest = &suite->contests[i];
        const bool *is_listed = suite->is_listed[i];

        if (is_listed[SIDE_OLD] && is_listed[SIDE_NEW])
            compare_add_row(suite->request, contest, result);
        else if (is_listed[SIDE_OLD])
            hwt_compare_results(&suite->request->comparison, &contest->totals[SIDE_OLD], nullptr);
        else if (is_listed[SIDE_NEW])
            hwt_compare_results(&suite->request->comparison, nullptr, &contest->totals[SIDE_NEW]);
    }
}

static int check_options(const struct bench_program *program)
{
    struct options *options = program->request->options;
    if (program->is_google && options->simulate)
        return FAIL(
            &options->error, ENOTSUP,
            "--sim cannot count Google Benchmark's iterations exactly, since it sizes them by the clock "
            "and does not say where they start; compare %.200s without it",
            program->contender->label);
    if (program->is_google && options->has_event_option)
        return FAIL(
            &options->error, ENOTSUP,
            "-e needs hwtally's harness, and %.200s has Google Benchmark's; --judge takes its own counters",
            program->contender->label);
    return 0;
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

static int list_programs(struct suite *suite, const char *file)
{
    struct compare_request *request = suite->request;
    struct bench_program *programs = suite->sampler.programs;
    int result = 0;
    for (enum side side = 0; side < SIDES && result == 0; side++) {
        programs[side] =
            (struct bench_program){.request = request, .contender = &request->contenders[side], .file = file};
        result = bench_program_list(&programs[side]);
        if (result == 0)
            result = check_options(&programs[side]);
    }

    /* The programs may define metrics of their own. The new one's formula comes first. */
    struct metric_list *metrics = &request->comparison.rules.metrics;
    hwt_merge_metrics(&request->options->pool, metrics, &programs[SIDE_NEW].listing.metrics);
    hwt_merge_metrics(&request->options->pool, metrics, &programs[SIDE_OLD].listing.metrics);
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

    struct suite suite = {.request = request,
                          .sampler = {.home_cpu = hwt_sys_cpu(), .failures = &request->comparison.pool}};
    result = list_programs(&suite, hwt_pool_text(&options->pool, "%s/results.json", directory));
    if (result == 0)
        result = match_listings(&suite);
    if (result == 0) {
        result = measure_suite(&suite);
        add_rows(&suite, result);
    }
    if (result == 0 && request->comparison.row_count == 0)
        result = FAIL(&options->error, EINVAL, NOT_A_BENCHMARK_PROGRAM, request->contenders->label);

    for (enum side side = 0; side < SIDES; side++)
        hwt_pool_free(&suite.sampler.programs[side].listing.pool);
    hwt_sys_remove_directory(directory);
    return result;
}
