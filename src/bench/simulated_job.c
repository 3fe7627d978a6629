/* Measures the harness's own two loops, and then the benchmark from a state that owes nothing to what came
 * before it. */
#include "bench/simulated_job.h"

#include "sys/heap.h"
#include "sys/simulator.h"

#include <math.h>

static_assert(sizeof(struct simulated_job) <= SIM_MESSAGE_BYTES, "a job fits in a message");

/* The harness's share of these is the same every time, so it can be subtracted. Its misses are left in. */
enum { FIXED_COSTS = 1 << COST_INSTRUCTIONS | 1 << COST_BRANCHES | 1 << COST_READS | 1 << COST_WRITES };

/* What the harness adds to one cost. */
struct overhead {
    double iteration;
    double batch;
    double pause;
};

static int call_benchmark(const struct benchmark *benchmark, struct simulated_batches *batches,
                          struct simulated_job *job)
{
    struct instrument instrument = {.mode = INSTRUMENT_OFF};
    bench_call call = {.benchmark = benchmark, .instrument = &instrument, .simulated = batches};
    int result = hwt_call_benchmark(&call, &job->error);

    job->remarks = call.remarks;
    return result;
}

/* What the measured batches cost beyond the overhead that is known so far. */
static double beyond(const struct overhead *overhead, const struct measured *measured, size_t cost)
{
    return (double)measured->tally.costs[cost] - overhead->iteration * (double)measured->iterations -
           overhead->batch * (double)measured->batches -
           overhead->pause * (double)(measured->intervals - measured->batches);
}

/* The empty loop's first half has one batch fewer than the whole, which separates the two costs. */
static struct overhead overhead_of(const struct simulated_batches *empty, const struct measured *pausing,
                                   size_t cost)
{
    struct overhead overhead = {};
    if (!(FIXED_COSTS & 1U << cost))
        return overhead;

    const struct measured *half = &empty->before_last;
    double last_batch = beyond(&overhead, &empty->all, cost) - beyond(&overhead, half, cost);
    overhead.iteration = floor(last_batch / (double)half->iterations);
    overhead.batch = round(beyond(&overhead, &empty->all, cost) / (double)empty->all.batches);
    overhead.pause = round(beyond(&overhead, pausing, cost) / (double)pausing->iterations);
    return overhead;
}

static double cost_of_iteration(const struct overhead *overhead, const struct measured *measured, size_t cost)
{
    /* Around the call that ends a batch, each function saves and restores its own few registers. */
    const double slack_in_a_batch = 4;

    double mean = fmax(0, beyond(overhead, measured, cost) / (double)measured->iterations);
    double slack = slack_in_a_batch * (double)measured->batches / (double)measured->iterations;
    if ((FIXED_COSTS & 1U << cost) && fabs(mean - round(mean)) <= slack)
        return round(mean);
    return mean;
}

static void run_job(const struct harness *harness, struct simulated_job *job)
{
    struct benchmarks all;
    if (hwt_benchmarks(&all, &job->error) < 0)
        return;
    if (job->benchmark >= all.count) {
        hwt_error_set(&job->error, ENOENT, "the program has other benchmarks each time that it runs");
        return;
    }

    /* The empty loop's last batch must have more iterations than a batch has instructions of its own, since
     * overhead_of rounds those away. */
    struct simulated_batches empty = {.wanted_iterations = 4096};
    struct simulated_batches pausing = {.wanted_iterations = 256};
    const struct benchmark *benchmark = &all.items[job->benchmark];
    struct benchmark empty_loop = hwt_empty_loop_like(benchmark, &harness->empty_loop);
    struct benchmark pausing_loop = hwt_pausing_loop_like(benchmark, &harness->pausing_loop);
    call_benchmark(&empty_loop, &empty, job);
    call_benchmark(&pausing_loop, &pausing, job);

    hwt_sys_level_heap();
    hwt_sys_ask_simulator(SIM_FORGET_HISTORY, 0, 0);
    struct simulated_batches batches = {.wanted_iterations = job->iterations};
    if (call_benchmark(benchmark, &batches, job) < 0 || *job->remarks.skipped)
        return;

    job->iterations = batches.all.iterations;
    job->has_first_half = 2 * batches.before_last.iterations == job->iterations;
    for (size_t cost = 0; cost < COSTS; cost++) {
        struct overhead overhead = overhead_of(&empty, &pausing.all, cost);
        job->costs[cost] = cost_of_iteration(&overhead, &batches.all, cost);
        if (job->has_first_half)
            job->first_half[cost] = cost_of_iteration(&overhead, &batches.before_last, cost);
    }
}

bool hwt_do_simulated_job(const struct harness *harness)
{
    struct simulated_job job = {};
    if (!hwt_sys_ask_simulator(SIM_TAKE_MESSAGE, (uintptr_t)&job, sizeof job))
        return false;

    run_job(harness, &job);
    hwt_sys_ask_simulator(SIM_LEAVE_MESSAGE, (uintptr_t)&job, sizeof job);
    return true;
}
