/* Finds the harness's own overhead, and decides how often and for how long each benchmark of a suite is
 * called. A suite is measured in rounds, each of which calls every benchmark once. */
#include "bench/harness.h"

#include "result/accumulate.h"
#include "result/statistics.h"
#include "sys/clock.h"
#include "sys/process.h"

#include <math.h>

enum {
    /* Batches are short, so that most of them fall between the interruptions of a busy machine. */
    BATCHES = 128,
    SHORTEST_BATCH_NS = 100 * 1000,

    ROUNDS = 8,
    SHORTEST_ROUND_NS = 1000 * 1000,
    CALIBRATION_BATCHES = 7
};

static struct harness_overhead *current_overhead(struct harness *harness)
{
    return harness->instrument.whole_process ? &harness->process_overhead : &harness->thread_overhead;
}

/* Gives `cost` the medians of a few whole batches of one of the harness's own loops. */
static int measure_own_loop(struct harness *harness, const struct benchmark *loop, long double iterations,
                            struct result *cost, hwtally_error *error)
{
    *cost = hwt_result_named(&harness->pool, RESULT_BENCHMARK, loop->name);
    bench_call call = {.benchmark = loop,
                       .instrument = &harness->instrument,
                       .iterations = (uint64_t)iterations,
                       .fewest_batches = CALIBRATION_BATCHES,
                       .pool = &harness->pool,
                       .total = cost};
    int result = hwt_call_benchmark(&call, error);
    if (result < 0)
        return result;

    for (size_t i = 0; i <= cost->figure_count; i++) {
        struct figure *figure = hwt_figure_at(cost, i);
        figure->value = 0;
        if (figure->samples.count)
            figure->value = hwt_plain_median(&harness->pool, figure->samples);
    }

    if (harness->pool.failed)
        return OUT_OF_MEMORY(error);
    return 0;
}

/* Finds the cost of a batch, of an iteration, and of a pause with its resume, by solving three equations:
 *
 *     a short batch of the empty loop = batch + iteration
 *     a long batch of the empty loop  = batch + loops * iteration
 *     a batch of the pausing loop     = batch + pauses * (iteration + pause)
 */
static int calibrate(struct harness *harness, hwtally_error *error)
{
    const long double loops = 50000;
    const long double pauses = harness->instrument.whole_process ? 8 : 64;
    struct harness_overhead *overhead = current_overhead(harness);
    if (overhead->known)
        return 0;

    int result = measure_own_loop(harness, &harness->empty_loop, loops, &overhead->per_iteration, error);
    if (result < 0)
        return result;
    result = measure_own_loop(harness, &harness->empty_loop, 1, &overhead->per_batch, error);
    if (result < 0)
        return result;
    result = measure_own_loop(harness, &harness->pausing_loop, pauses, &overhead->per_pause, error);
    if (result < 0)
        return result;

    /* The three results hold the batches' totals so far, and the solutions take their place. */
    for (size_t i = 0; i <= overhead->per_iteration.figure_count; i++) {
        struct figure *iteration = hwt_figure_at(&overhead->per_iteration, i);
        struct figure *batch = hwt_figure_at(&overhead->per_batch, i);
        struct figure *pause = hwt_figure_at(&overhead->per_pause, i);

        iteration->value = fmaxl(0, (iteration->value - batch->value) / (loops - 1));
        batch->value = fmaxl(0, batch->value - iteration->value);
        long double intervals = fmaxl(0, pause->value - pauses * iteration->value);

        /* One short batch is a poor sample of what does not repeat, such as page faults. Too much would be
         * subtracted, so there a batch is taken to cost what a pause does. */
        if (!(batch->quantity.traits & TRAIT_REPEATS_EXACTLY))
            batch->value = intervals / (pauses + 1);
        pause->value = fmaxl(0, intervals - batch->value) / pauses;
    }

    overhead->known = true;
    return 0;
}

/* True if an iteration retires no instructions or, where those are not counted, takes about as long as one of
 * the empty loop. */
static bool seems_optimised_away(struct harness *harness, const struct result *result)
{
    const long double fewest_empty_iterations = 1.5L;

    for (size_t i = 0; i < result->figure_count; i++) {
        const struct figure *figure = &result->figures[i];
        if (hwt_has_value(figure) && figure->quantity.role == ROLE_INSTRUCTIONS &&
            figure->mode != MODE_KERNEL)
            return figure->value < FEWEST_INSTRUCTIONS_OF_A_BODY;
    }

    long double empty_ns = current_overhead(harness)->per_iteration.duration.value;
    return hwt_has_value(&result->duration) && result->duration.value < fewest_empty_iterations * empty_ns;
}

/* True if the batches' mean is far above their median. It looks at CPU time, since merely waiting for a busy
 * machine makes wall time uneven. */
static bool is_uneven(const struct result *result)
{
    const double largest_ratio = 1.5;
    const double slack_ns = 1;

    for (size_t i = 0; i < result->figure_count; i++) {
        const struct figure *figure = &result->figures[i];
        if (figure->samples.count && figure->quantity.role == ROLE_CPU_TIME) {
            double standard_error = 0;
            double mean = hwt_mean(figure->samples, &standard_error);
            return mean > largest_ratio * (double)figure->value + slack_ns;
        }
    }
    return false;
}

void hwt_harness_add_warning(struct harness *harness, struct result *result)
{
    if (is_uneven(result))
        result->warning =
            "some batches took far longer than most, which a median leaves out; if the body has a rare "
            "large cost, raise --iterations until every batch includes it";

    if (seems_optimised_away(harness, result))
        result->warning = OPTIMISED_AWAY_WARNING;
}

int hwt_harness_prepare(struct harness *harness, bool whole_process, hwtally_error *error)
{
    if (!whole_process)
        whole_process = hwt_sys_has_other_threads();

    int result = hwt_instrument_set_scope(&harness->instrument, whole_process, error);
    if (result < 0)
        return result;
    return calibrate(harness, error);
}

int hwt_harness_call(struct harness *harness, bench_call *call, struct pool *pool, struct result *total,
                     hwtally_error *error)
{
    call->instrument = &harness->instrument;
    call->overhead = current_overhead(harness);
    call->pool = pool;
    call->total = total;

    int result = hwt_call_benchmark(call, error);
    if (result == 0 && call->missed_threads)
        return RETRY_WITH_WHOLE_PROCESS;
    return result;
}

static bench_call call_for_round(const struct harness *harness, const struct suite_member *member,
                                 uint64_t rounds)
{
    uint64_t batch_ns = harness->time_ns / BATCHES;
    uint64_t warm_up_ns = harness->time_ns / WARM_UP_DIVISOR;
    bool has_no_samples = member->result.parts == 0;

    return (bench_call){.benchmark = member->benchmark,
                        .iterations = member->iterations,
                        .batch_ns = batch_ns > SHORTEST_BATCH_NS ? batch_ns : SHORTEST_BATCH_NS,
                        .warm_up_ns = warm_up_ns / rounds,
                        .measuring_ns = (harness->time_ns - warm_up_ns) / rounds,
                        .fewest_batches = rounds > 1 ? 1 : FEWEST_BATCHES,
                        .rounds = rounds,
                        .may_do_all_rounds = has_no_samples,
                        .watches_for_threads = true};
}

static OUT_OF_LINE int measure_round(struct harness *harness, struct suite_member *member, uint64_t rounds,
                                     struct pool *pool)
{
    for (;;) {
        int result = hwt_harness_prepare(harness, member->whole_process, &member->error);
        if (result < 0)
            return result;

        bench_call call = call_for_round(harness, member, rounds);
        result = hwt_harness_call(harness, &call, pool, &member->result, &member->error);
        member->iterations = call.iterations;
        member->finished = call.did_all_rounds;
        if (result != RETRY_WITH_WHOLE_PROCESS)
            return result;

        /* The samples so far may lack the other threads' work, so they are dropped. */
        member->whole_process = true;
        member->result = hwt_result_named(pool, RESULT_BENCHMARK, member->benchmark->name);
    }
}

/* A chain of multiplications, whose time depends on the CPU's clock and on little else. */
static void time_reference_work(struct pool *pool, struct samples *times)
{
    enum { STEPS = 5000 };

    uint64_t start = hwt_sys_now();
    uint64_t number = start;
    for (int step = 0; step < STEPS; step++)
        number = number * number + 1;
    HWTALLY_KEEP(number);
    uint64_t elapsed = hwt_sys_now() - start;

    hwt_add_sample(pool, times, (double)elapsed);
}

/* Where the stack lies, relative to a benchmark's data, can cost several percent for a whole process's life.
 * With the stack somewhere else in each round, one unlucky place does not move the median. */
static OUT_OF_LINE int measure_round_on_moved_stack(struct harness *harness, struct suite_member *member,
                                                    uint64_t round, uint64_t rounds, struct pool *pool)
{
    /* Each round gets another page, another cache line in the page, and another place in the line. */
    enum {
        PAGE = 4096,
        CACHE_LINE = 64,
        STACK_ALIGNMENT = 16,
        STEP = PAGE + 7 * CACHE_LINE + STACK_ALIGNMENT
    };
    HWTALLY_KEEP(__builtin_alloca((size_t)round * STEP));

    int result = measure_round(harness, member, rounds, pool);
    COMPILER_BARRIER(); /* a tail call would move the stack back first */
    return result;
}

static uint64_t count_rounds(const struct harness *harness)
{
    if (harness->time_ns < ROUNDS * SHORTEST_ROUND_NS)
        return 1;
    return ROUNDS;
}

/* A machine's speed wanders over seconds, so rounds spread each benchmark's samples over the suite's time. */
double hwt_measure_suite(struct harness *harness, struct suite_member *members, size_t count,
                         struct pool *pool)
{
    uint64_t rounds = count_rounds(harness);
    struct samples reference = {};
    for (size_t i = 0; i < count; i++)
        members[i].iterations = harness->iterations;

    for (uint64_t round = 1; round <= rounds; round++) {
        for (size_t i = 0; i < count; i++) {
            struct suite_member *member = &members[i];
            if (member->finished || member->error.code)
                continue;

            if (measure_round_on_moved_stack(harness, member, round, rounds, pool) < 0)
                continue;
            time_reference_work(pool, &reference);

            if (member->finished || round == rounds) {
                hwt_settle(pool, &member->result);
                hwt_harness_add_warning(harness, &member->result);
            }
        }
    }

    if (rounds == 1 || reference.count < ROUNDS)
        return 0;
    return hwt_plain_median(pool, reference);
}
