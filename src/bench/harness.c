#include "bench/harness.h"

#include "event/builtin.h"
#include "result/absorb.h"
#include "result/statistics.h"
#include "run/paired.h"
#include "sys/process.h"

#include <math.h>

/* Batches are short, so that most of them fall between the interruptions of a busy machine. */
enum {
    BATCHES = 128,
    SHORTEST_BATCH_NS = 100 * 1000,
    WARM_UP_SHARE = 12,
    FEWEST_BATCHES = 5,
    PATIENCE_NS = 1000 * 1000 * 1000,
    LARGEST_BATCH = 1000 * 1000 * 1000,
    SIMULATED_INSTRUCTIONS = 1000 * 1000,
    LARGEST_SIMULATED_BATCH = 1000,
    AGAIN =
        1 /* other threads turned up, so the benchmark must be measured anew with the whole process counted */
};

struct subject {
    struct harness *harness;
    bench_run run;
    uint64_t iterations;
};

static struct own_cost *own_cost(struct harness *harness)
{
    return &harness->costs[harness->instrument.whole_process];
}

/* The medians, for each iteration, of a few batches of one of the harness's own loops. */
static int measure_own_loop(struct harness *harness, const struct benchmark *loop, uint64_t iterations,
                            struct result *cost, hwtally_error *error)
{
    struct pool *pool = &harness->pool;
    bench_run run;
    *cost = hwt_result_named(pool, RESULT_BENCHMARK, loop->name);
    int result = hwt_run_begin(&run, loop, &harness->instrument, error);
    for (int i = 0; i < (harness->instrument.simulated ? 3 : 7) && result == 0; i++) {
        struct result batch;
        result = hwt_run_batch(&run, iterations, pool, &batch, error);
        if (result == 0)
            hwt_absorb(pool, cost, &batch, ABSORB_AS_SAMPLE);
    }
    hwt_run_end(&run, NULL);
    for (size_t i = 0; i <= cost->figure_count; i++) {
        struct figure *figure = hwt_figure_at(cost, i);
        figure->value = figure->samples.count ? hwt_median(hwt_sorted(pool, figure->samples), 1).middle : 0;
    }
    return result == 0 && pool->failed ? OUT_OF_MEMORY(error) : result;
}

/* Two loops give two equations, in the cost of an iteration and the cost of an interval. */
static int calibrate(struct harness *harness, hwtally_error *error)
{
    const long double loops = harness->instrument.simulated ? 1000 : 50000;
    const long double pauses = harness->instrument.whole_process ? 8 : 64;
    struct own_cost *cost = own_cost(harness);
    if (cost->known)
        return 0;
    int result =
        measure_own_loop(harness, &harness->empty_loop, (uint64_t)loops, &cost->per_iteration, error);
    if (result == 0)
        result =
            measure_own_loop(harness, &harness->pausing_loop, (uint64_t)pauses, &cost->per_interval, error);
    for (size_t i = 0; result == 0 && i <= cost->per_iteration.figure_count; i++) {
        long double *iteration = &hwt_figure_at(&cost->per_iteration, i)->value;
        long double *interval = &hwt_figure_at(&cost->per_interval, i)->value;
        *interval = fmaxl(0, (*interval * loops - *iteration * pauses) / ((pauses + 1) * loops - pauses));
        *iteration = fmaxl(0, (*iteration - *interval) / loops);
    }
    cost->known = result == 0;
    return result;
}

/* The loop's instructions and branches add to the body's. Its one cycle overlaps with the body's work, so
 * taking that off would make a time too short. */
static bool adds_up(const struct figure *figure)
{
    static const char *const names[] = {"instructions", "branches"};
    struct builtin own;
    struct builtin other;
    for (size_t i = 0; i < LENGTH(names) && hwt_find_builtin(figure->name, &own); i++)
        if (hwt_find_builtin(names[i], &other) && hwt_same_builtin(own, other))
            return true;
    return false;
}

/* Gives the figures for one iteration, without the harness's cost. */
static int sample(struct subject *subject, struct pool *pool, struct result *batch, hwtally_error *error)
{
    struct harness *harness = subject->harness;
    int result = hwt_run_batch(&subject->run, subject->iterations, pool, batch, error);
    const struct own_cost *cost = own_cost(harness);
    for (size_t i = 0; result == 0 && i <= batch->figure_count; i++) {
        struct figure *figure = hwt_figure_at(batch, i);
        figure->value -=
            hwt_figure_at(&cost->per_interval, i)->value * (long double)harness->instrument.intervals;
        figure->value /= (long double)subject->iterations;
        if (adds_up(figure))
            figure->value -= roundl(hwt_figure_at(&cost->per_iteration, i)->value);
        figure->value = fmaxl(0, figure->value);
    }
    return result;
}

/* Under Callgrind the size of a batch must not depend on time, or no two runs would agree. */
static int warm_up_simulated(struct subject *subject, hwtally_error *error)
{
    struct pool pool = {0};
    struct result batch;
    int result = hwt_run_batch(&subject->run, 1, &pool, &batch, error);
    if (result == 0)
        result = hwt_run_batch(&subject->run, 1, &pool, &batch, error);
    uint64_t instructions = subject->harness->instrument.simulation.last_instructions;
    subject->iterations = 1;
    while (subject->iterations < LARGEST_SIMULATED_BATCH &&
           subject->iterations * instructions < SIMULATED_INSTRUCTIONS)
        subject->iterations *= 10;
    hwt_pool_free(&pool);
    return result;
}

/* Runs ever larger batches, until one takes about `batch_ns` and the warm-up is over. */
static int warm_up(struct subject *subject, uint64_t batch_ns, uint64_t warm_up_ns, hwtally_error *error)
{
    uint64_t start = hwt_sys_now();
    double quickest = INFINITY;
    subject->iterations = 1;
    for (uint64_t before = start;; before = hwt_sys_now()) {
        struct pool pool = {0};
        struct result batch;
        int result = hwt_run_batch(&subject->run, subject->iterations, &pool, &batch, error);
        hwt_pool_free(&pool);
        uint64_t after = hwt_sys_now();
        quickest = fmin(quickest, (double)(after - before) / (double)subject->iterations);
        uint64_t fitting = (uint64_t)fmax(1, fmin((double)batch_ns / quickest, LARGEST_BATCH));
        bool large_enough = 2 * subject->iterations >= fitting;
        subject->iterations = fitting < 10 * subject->iterations ? fitting : 10 * subject->iterations;
        if (result < 0 || (large_enough && after - start >= warm_up_ns))
            return result;
    }
}

static int prepare(struct subject *subjects, size_t count, uint64_t batch_ns, hwtally_error *error)
{
    struct harness *harness = subjects->harness;
    int result = calibrate(harness, error);
    for (struct subject *subject = subjects; subject < subjects + count && result == 0; subject++) {
        result = harness->instrument.simulated
                     ? warm_up_simulated(subject, error)
                     : warm_up(subject, batch_ns, harness->time_ns / WARM_UP_SHARE / count, error);
        if (harness->iterations)
            subject->iterations = harness->iterations;
    }
    /* Equal batches share the cost of a cold start equally. */
    if (count == 2 && subjects[0].iterations < 2 * subjects[1].iterations &&
        subjects[1].iterations < 2 * subjects[0].iterations)
        subjects[1].iterations = subjects[0].iterations;
    return result == 0 && hwt_instrument_misses_threads(&harness->instrument) ? AGAIN : result;
}

static int sample_alone(struct subject *subject, struct pool *pool, struct result *total,
                        hwtally_error *error)
{
    const struct harness *harness = subject->harness;
    uint64_t time_ns = harness->time_ns - harness->time_ns / WARM_UP_SHARE;
    uint64_t start = hwt_sys_now();
    int result = 0;
    for (bool enough = false; !enough && result == 0;) {
        struct pool scratch = {0};
        struct result batch;
        result = sample(subject, &scratch, &batch, error);
        if (result == 0)
            hwt_absorb(pool, total, &batch, ABSORB_AS_SAMPLE);
        hwt_pool_free(&scratch);
        uint64_t elapsed = hwt_sys_now() - start;
        enough = harness->instrument.simulated ||
                 (elapsed >= time_ns && (total->shares >= FEWEST_BATCHES || elapsed >= PATIENCE_NS));
    }
    hwt_settle(pool, total);
    return result;
}

static int sample_side(void *subjects, int side, struct pool *pool, struct result *batch,
                       hwtally_error *error)
{
    return sample((struct subject *)subjects + side, pool, batch, error);
}

static int sample_all(struct subject *subjects, const struct rules *rules, struct pool *pool,
                      struct result *results, hwtally_error *error)
{
    struct harness *harness = subjects->harness;
    uint64_t batch_ns = rules ? 0 : harness->time_ns / BATCHES;
    int result =
        prepare(subjects, rules ? 2 : 1, batch_ns > SHORTEST_BATCH_NS ? batch_ns : SHORTEST_BATCH_NS, error);
    if (result != 0)
        return result;
    struct pairing pairing = {.sample = sample_side,
                              .context = subjects,
                              .rules = rules,
                              .budget_ns = harness->time_ns,
                              .pairs = harness->instrument.simulated};
    result =
        rules ? hwt_run_paired(&pairing, pool, results, error) : sample_alone(subjects, pool, results, error);
    return result == 0 && hwt_instrument_misses_threads(&harness->instrument) ? AGAIN : result;
}

static bool seems_optimised_away(struct harness *harness, const struct result *result)
{
    const struct result *empty = &own_cost(harness)->per_iteration;
    for (size_t i = 0; i < result->figure_count; i++)
        if (hwt_has_value(&result->figures[i]) && hwt_after(result->figures[i].name, "instructions") &&
            result->figures[i].mode != MODE_KERNEL)
            return result->figures[i].value < 0.5L;
    return hwt_has_value(&result->duration) && result->duration.value < 1.5L * empty->duration.value;
}

/* One benchmark, or with rules two of them in turns. */
static int measure(struct harness *harness, const struct benchmark *const *benchmarks,
                   const struct rules *rules, struct pool *pool, struct result *results, hwtally_error *error)
{
    struct subject subjects[2] = {{.harness = harness}, {.harness = harness}};
    size_t count = rules ? 2 : 1;
    size_t begun = 0;
    int result = hwt_instrument_set_scope(
        &harness->instrument, harness->instrument.whole_process && hwt_sys_has_other_threads(), error);
    for (; begun < count && result == 0; begun++)
        result = hwt_run_begin(&subjects[begun].run, benchmarks[begun], &harness->instrument, error);
    for (bool again = result == 0; again;) {
        for (size_t i = 0; i < count; i++)
            results[i] = hwt_result_named(pool, RESULT_BENCHMARK, benchmarks[i]->name);
        result = sample_all(subjects, rules, pool, results, error);
        again =
            result == AGAIN && (result = hwt_instrument_set_scope(&harness->instrument, true, error)) == 0;
    }
    for (size_t i = 0; i < begun; i++) {
        int ended = hwt_run_end(&subjects[i].run, result == 0 ? error : NULL);
        result = result == 0 ? ended : result;
    }
    for (size_t i = 0; i < count && result == 0; i++) {
        results[i].items = subjects[i].run.items;
        results[i].bytes = subjects[i].run.bytes;
        if (seems_optimised_away(harness, &results[i]))
            results[i].warning =
                "no slower than an empty loop, so the body may have been optimised away; pass its "
                "result to HWTALLY_KEEP";
    }
    return result == 0 && pool->failed ? OUT_OF_MEMORY(error) : result;
}

int hwt_measure_benchmark(struct harness *harness, const struct benchmark *benchmark, struct pool *pool,
                          struct result *result, hwtally_error *error)
{
    return measure(harness, &benchmark, NULL, pool, result, error);
}

int hwt_measure_pair(struct harness *harness, const struct benchmark *const benchmarks[2],
                     const struct rules *rules, struct pool *pool, struct result results[2],
                     hwtally_error *error)
{
    return measure(harness, benchmarks, rules, pool, results, error);
}
