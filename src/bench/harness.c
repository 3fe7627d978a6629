/* Finds the harness's own overhead, and hands it to each call. */
#include "bench/harness.h"

#include "result/statistics.h"
#include "sys/process.h"

#include <math.h>

enum { CALIBRATION_BATCHES = 7 };

static struct harness_overhead *overhead_for(struct harness *harness, const struct benchmark *benchmark)
{
    return &harness->overheads[harness->instrument.whole_process][benchmark->own_loops != nullptr];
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
            figure->value = hwt_median(&harness->pool, figure->samples);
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
static int calibrate(struct harness *harness, const struct benchmark *benchmark, hwtally_error *error)
{
    const long double loops = 50000;
    const long double pauses = harness->instrument.whole_process ? 8 : 64;
    struct harness_overhead *overhead = overhead_for(harness, benchmark);
    if (overhead->known)
        return 0;

    struct benchmark empty_loop = hwt_empty_loop_like(benchmark, &harness->empty_loop);
    struct benchmark pausing_loop = hwt_pausing_loop_like(benchmark, &harness->pausing_loop);
    int result = measure_own_loop(harness, &empty_loop, loops, &overhead->per_iteration, error);
    if (result < 0)
        return result;
    result = measure_own_loop(harness, &empty_loop, 1, &overhead->per_batch, error);
    if (result < 0)
        return result;
    result = measure_own_loop(harness, &pausing_loop, pauses, &overhead->per_pause, error);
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
static bool seems_optimised_away(const struct harness_overhead *overhead, const struct result *result)
{
    const long double fewest_empty_iterations = 1.5L;

    for (size_t i = 0; i < result->figure_count; i++) {
        const struct figure *figure = &result->figures[i];
        if (hwt_has_value(figure) && figure->quantity.role == ROLE_INSTRUCTIONS &&
            figure->mode != MODE_KERNEL)
            return figure->value < FEWEST_INSTRUCTIONS_OF_A_BODY;
    }

    long double empty_ns = overhead->per_iteration.duration.value;
    return hwt_has_value(&result->duration) && result->duration.value < fewest_empty_iterations * empty_ns;
}

void hwt_harness_add_warning(struct harness *harness, const struct benchmark *benchmark,
                             struct result *result)
{
    if (seems_optimised_away(overhead_for(harness, benchmark), result))
        result->warning = OPTIMISED_AWAY_WARNING;
}

int hwt_harness_prepare(struct harness *harness, const struct benchmark *benchmark, bool whole_process,
                        hwtally_error *error)
{
    if (!whole_process)
        whole_process = hwt_sys_has_other_threads();

    int result = hwt_instrument_set_scope(&harness->instrument, whole_process, error);
    if (result < 0)
        return result;
    return calibrate(harness, benchmark, error);
}

int hwt_harness_call(struct harness *harness, bench_call *call, struct pool *pool, struct result *total,
                     hwtally_error *error)
{
    call->instrument = &harness->instrument;
    call->overhead = overhead_for(harness, call->benchmark);
    call->pool = pool;
    call->total = total;

    int result = hwt_call_benchmark(call, error);
    if (result == 0 && call->missed_threads)
        return RETRY_WITH_WHOLE_PROCESS;
    return result;
}
