/* Sends each benchmark to a copy of the program, and makes a result of the answer. */
#include "run/bench_simulation.h"

#include "bench/simulated_job.h"
#include "sys/launch.h"

int hwt_bench_simulation_open(struct bench_simulation *bench, struct options *options,
                              const struct harness *harness)
{
    bench->iterations = harness->iterations;
    bench->progress = harness->progress;

    int result = hwt_own_command(&options->pool, &bench->copy, &options->error);
    if (result < 0)
        return result;
    return hwt_simulation_open(&bench->simulation, options, true);
}

/* A benchmark's own counters follow the events, and stand for its first half as they are. */
static void add_first_half(const struct simulation *simulation, const struct simulated_job *job,
                           struct pool *pool, struct result *result)
{
    result->first_half = POOL_ARRAY(pool, double, result->figure_count);
    for (size_t i = 0; result->first_half && i < result->figure_count; i++) {
        result->first_half[i] = (double)result->figures[i].value;
        if (i < simulation->events.count)
            result->first_half[i] = hwt_simulated_value(&simulation->events.events[i], job->first_half);
    }
}

static int take_answer(const struct simulation *simulation, const struct simulated_job *job,
                       struct pool *pool, struct result *result, hwtally_error *error)
{
    hwt_add_simulated_figures(simulation, job->costs, pool, result);
    int status = hwt_apply_remarks(&job->remarks, 0, pool, result, error);
    if (status < 0 || result->skipped)
        return status;

    /* The benchmark's own counters repeat as the events do. */
    for (size_t i = 0; i < result->figure_count; i++)
        result->figures[i].status = hwt_weaker(result->figures[i].status, HWTALLY_SIMULATED);
    if (job->has_first_half)
        add_first_half(simulation, job, pool, result);
    if (result->profile)
        hwt_profile_divide(result->profile, (double)job->iterations);

    result->calls = job->iterations;
    if (job->costs[COST_INSTRUCTIONS] < FEWEST_INSTRUCTIONS_OF_A_BODY)
        result->warning = OPTIMISED_AWAY_WARNING;
    return 0;
}

static int simulate_benchmark(const struct bench_simulation *bench, const struct benchmark *benchmark,
                              uint64_t iterations, struct pool *pool, struct result *result,
                              hwtally_error *error)
{
    *result = hwt_result_named(pool, RESULT_BENCHMARK, benchmark->name);
    struct simulated_job job = {.benchmark = benchmark->index, .iterations = iterations};
    struct simulated_run run = {.command = &bench->copy, .message = &job, .message_size = sizeof job};

    hwtally_error cause;
    int status = hwt_simulate(&bench->simulation, &run, pool, result, &cause);
    if (hwt_sys_interruption())
        return FAIL(error, EINTR, "interrupted");
    if (status < 0)
        return FAIL(error, cause.code, "%.100s: %.400s", benchmark->name, cause.message);
    if (run.ending.status != 0 || !run.has_answer)
        return FAIL(error, ECHILD, "%.200s: the program exited with status %d %s its benchmark had ended",
                    benchmark->name, run.ending.status, run.has_answer ? "after" : "before");
    if (job.error.code)
        return FAIL(error, job.error.code, "%.500s", job.error.message);

    return take_answer(&bench->simulation, &job, pool, result, error);
}

void hwt_simulate_suite(const struct bench_simulation *bench, struct suite_member *members, size_t count,
                        struct pool *pool)
{
    struct progress *progress = bench->progress;
    progress->job_count = count;

    for (size_t i = 0; i < count && !hwt_sys_interruption(); i++, progress->jobs_done++) {
        struct suite_member *member = &members[i];
        progress->label = member->benchmark->name;
        hwt_progress_draw(progress, 0);
        simulate_benchmark(bench, member->benchmark, bench->iterations, pool, &member->result,
                           &member->error);
    }
}

struct simulated_pair {
    const struct bench_simulation *bench;
    const struct benchmark *const *benchmarks;
    uint64_t iterations;
};

static int sample_side(void *context, const struct turn *turn, hwtally_error *error)
{
    const struct simulated_pair *pair = context;
    return simulate_benchmark(pair->bench, pair->benchmarks[turn->side], pair->iterations, turn->pool,
                              turn->samples, error);
}

int hwt_simulate_pair(const struct bench_simulation *bench, const struct benchmark *const benchmarks[SIDES],
                      struct comparison *comparison, struct contest *contest, hwtally_error *error)
{
    struct simulated_pair pair = {.bench = bench, .benchmarks = benchmarks, .iterations = bench->iterations};
    struct pairing pairing = {
        .sample = sample_side,
        .context = &pair,
        .progress = bench->progress,
        .limits = {.rules = &comparison->rules, .patience_ns = USUAL_PATIENCE_NS, .is_simulated = true},
        .iterations = &pair.iterations};
    return hwt_run_paired(&pairing, &comparison->pool, contest, 1, error);
}
