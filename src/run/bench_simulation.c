/* Sends each benchmark to a copy of the program, and makes a result of the answer. */
#include "run/bench_simulation.h"

#include "bench/simulated_job.h"
#include "run/paired.h"
#include "sys/files.h"
#include "sys/launch.h"

/* A `main` may have taken its own arguments out of those that it gave the harness, so they come from the
 * kernel. */
static void add_own_command(struct pool *pool, struct command *command)
{
    char path[PATH_MAX];
    size_t length = 0;
    const char *line = hwt_sys_read_whole(pool, "/proc/self/cmdline", &length);
    if (!line || !hwt_sys_own_program(path))
        return;

    hwt_command_add(pool, command, hwt_pool_copy(pool, path));
    for (size_t at = strlen(line) + 1; at < length; at += strlen(line + at) + 1)
        hwt_command_add(pool, command, line + at);
}

int hwt_bench_simulation_open(struct bench_simulation *bench, struct options *options, uint64_t iterations)
{
    add_own_command(&options->pool, &bench->copy);
    if (options->pool.failed)
        return OUT_OF_MEMORY(&options->error);
    if (bench->copy.count == 0)
        return FAIL(&options->error, ENOENT, "--sim cannot find this program's own file; is /proc mounted?");

    bench->iterations = iterations;
    return hwt_simulation_open(&bench->simulation, options, true);
}

static void add_first_half(const struct simulation *simulation, const struct simulated_job *job,
                           struct pool *pool, struct result *result)
{
    result->first_half = POOL_ARRAY(pool, double, simulation->events.count);
    for (size_t i = 0; result->first_half && i < simulation->events.count; i++)
        result->first_half[i] = hwt_simulated_value(&simulation->events.events[i], job->first_half);
}

static void take_answer(const struct simulation *simulation, const struct simulated_job *job,
                        struct pool *pool, struct result *result)
{
    hwt_add_simulated_figures(simulation, job->costs, pool, result);
    if (job->has_first_half)
        add_first_half(simulation, job, pool, result);
    if (result->profile)
        hwt_profile_divide(result->profile, (double)job->iterations);

    result->calls = job->iterations;
    result->items = job->items;
    result->bytes = job->bytes;
    if (job->costs[COST_INSTRUCTIONS] < FEWEST_INSTRUCTIONS_OF_A_BODY)
        result->warning = OPTIMISED_AWAY_WARNING;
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

    take_answer(&bench->simulation, &job, pool, result);
    return 0;
}

size_t hwt_simulate_suite(const struct bench_simulation *bench, struct suite_member *members, size_t count,
                          struct pool *pool)
{
    size_t tried = 0;
    while (tried < count && !hwt_sys_interruption()) {
        struct suite_member *member = &members[tried++];
        simulate_benchmark(bench, member->benchmark, bench->iterations, pool, &member->result,
                           &member->error);
    }
    return tried;
}

struct simulated_pair {
    const struct bench_simulation *bench;
    const struct benchmark *const *benchmarks;
    uint64_t iterations;
};

static int sample_side(void *context, int side, struct pool *pool, struct result *sample,
                       hwtally_error *error)
{
    const struct simulated_pair *pair = context;
    return simulate_benchmark(pair->bench, pair->benchmarks[side], pair->iterations, pool, sample, error);
}

int hwt_simulate_pair(const struct bench_simulation *bench, const struct benchmark *const benchmarks[2],
                      const struct rules *rules, struct pool *pool, struct result results[2],
                      hwtally_error *error)
{
    struct simulated_pair pair = {.bench = bench, .benchmarks = benchmarks, .iterations = bench->iterations};
    struct pairing pairing = {.sample = sample_side,
                              .context = &pair,
                              .rules = rules,
                              .is_simulated = true,
                              .iterations = &pair.iterations};
    for (size_t side = 0; side < 2; side++)
        results[side] = hwt_result_named(pool, RESULT_BENCHMARK, benchmarks[side]->name);

    return hwt_run_paired(&pairing, pool, results, error);
}
