#include "bench/harness.h"

#include "result/accumulate.h"
#include "result/statistics.h"
#include "run/paired.h"
#include "sys/clock.h"
#include "sys/process.h"

#include <math.h>

/* Batches are short, so that most of them fall between the interruptions of a busy machine. */
enum {
    BATCHES = 128,
    SHORTEST_BATCH_NS = 100 * 1000,
    PAIRED_BATCH_NS = 25 * 1000,
    WARM_UP_SHARE = 12,
    ROUNDS = 8,
    SHORTEST_ROUND_NS = 1000 * 1000,
    SET_UPS_ALLOWED_FOR = 12,
    AGAIN =
        1 /* other threads turned up, so the measurement must be made anew with the whole process counted */
};

static struct own_cost *own_cost(struct harness *harness)
{
    return &harness->costs[harness->instrument.whole_process];
}

/* The medians of a few batches of one of the harness's own loops. */
static int measure_own_loop(struct harness *harness, const struct benchmark *loop, long double iterations,
                            struct result *cost, hwtally_error *error)
{
    *cost = hwt_result_named(&harness->pool, RESULT_BENCHMARK, loop->name);
    int result = hwt_visit(&(visit){.benchmark = loop,
                                    .instrument = &harness->instrument,
                                    .iterations = (uint64_t)iterations,
                                    .fewest_batches = 7,
                                    .pool = &harness->pool,
                                    .total = cost},
                           error);
    for (size_t i = 0; i <= cost->figure_count; i++) {
        struct figure *figure = hwt_figure_at(cost, i);
        figure->value =
            figure->samples.count ? hwt_median(hwt_sorted(&harness->pool, figure->samples), 1).middle : 0;
    }
    return result == 0 && harness->pool.failed ? OUT_OF_MEMORY(error) : result;
}

/* Two loops give two equations, in the cost of an iteration and the cost of an interval. */
static int calibrate(struct harness *harness, hwtally_error *error)
{
    const long double loops = harness->instrument.simulated ? 1000 : 50000;
    const long double pauses = harness->instrument.whole_process ? 8 : 64;
    struct own_cost *cost = own_cost(harness);
    if (cost->known)
        return 0;
    int result = measure_own_loop(harness, &harness->empty_loop, loops, &cost->per_iteration, error);
    if (result == 0)
        result = measure_own_loop(harness, &harness->pausing_loop, pauses, &cost->per_interval, error);
    for (size_t i = 0; result == 0 && i <= cost->per_iteration.figure_count; i++) {
        long double *iteration = &hwt_figure_at(&cost->per_iteration, i)->value;
        long double *interval = &hwt_figure_at(&cost->per_interval, i)->value;
        *interval = fmaxl(0, (*interval * loops - *iteration * pauses) / ((pauses + 1) * loops - pauses));
        *iteration = fmaxl(0, (*iteration - *interval) / loops);
    }
    cost->known = result == 0;
    return result;
}

static bool seems_optimised_away(struct harness *harness, const struct result *result)
{
    for (const struct figure *figure = result->figures;
         figure != END_OF(result->figures, result->figure_count); figure++)
        if (hwt_has_value(figure) && figure->quantity.role == ROLE_INSTRUCTIONS &&
            figure->mode != MODE_KERNEL)
            return figure->value < 0.5L;
    return hwt_has_value(&result->duration) &&
           result->duration.value < 1.5L * own_cost(harness)->per_iteration.duration.value;
}

/* CPU time, since waiting for a busy machine makes wall time uneven too. */
static bool is_uneven(const struct result *result)
{
    double standard_error = 0;
    for (const struct figure *figure = result->figures;
         figure != END_OF(result->figures, result->figure_count); figure++)
        if (figure->samples.count && figure->quantity.role == ROLE_CPU_TIME)
            return hwt_mean(figure->samples, &standard_error) > 1.5 * (double)figure->value + 1;
    return false;
}

static void add_warning(struct harness *harness, struct result *result)
{
    if (is_uneven(result))
        result->warning =
            "some batches took far longer than most, which a median leaves out; if the body has a rare "
            "large cost, raise --iterations until every batch includes it";
    if (seems_optimised_away(harness, result))
        result->warning =
            "no slower than an empty loop, so the body may have been optimised away; pass its result to "
            "HWTALLY_KEEP";
}

/* Counting this thread alone is many times cheaper, so it is tried first. */
static int get_ready(struct harness *harness, bool whole_process, hwtally_error *error)
{
    int result =
        hwt_instrument_set_scope(&harness->instrument, whole_process || hwt_sys_has_other_threads(), error);
    return result < 0 ? result : calibrate(harness, error);
}

/* `run` comes with its benchmark and its times. */
static int pay_visit(struct harness *harness, visit *run, struct pool *pool, struct result *total,
                     hwtally_error *error)
{
    run->instrument = &harness->instrument;
    run->cost = own_cost(harness);
    run->pool = pool;
    run->total = total;
    int result = hwt_visit(run, error);
    return result == 0 && run->missed_threads ? AGAIN : result;
}

static OUT_OF_LINE int measure_round(struct harness *harness, struct subject *subject, uint64_t rounds,
                                     struct pool *pool)
{
    uint64_t time_ns = harness->time_ns;
    int result = AGAIN;
    while (result == AGAIN && (result = get_ready(harness, subject->whole_process, &subject->error)) == 0) {
        visit run = {.benchmark = subject->benchmark,
                     .iterations = subject->iterations,
                     .batch_ns =
                         time_ns / BATCHES > SHORTEST_BATCH_NS ? time_ns / BATCHES : SHORTEST_BATCH_NS,
                     .warm_up_ns = time_ns / WARM_UP_SHARE / rounds,
                     .measuring_ns = (time_ns - time_ns / WARM_UP_SHARE) / rounds,
                     .fewest_batches = rounds > 1 ? 1 : FEWEST_BATCHES,
                     .visits_it_may_replace = subject->result.parts ? 0 : rounds,
                     .watches_for_threads = true};
        result = pay_visit(harness, &run, pool, &subject->result, &subject->error);
        subject->iterations = run.iterations;
        subject->finished = run.replaced_visits;
        subject->whole_process |= result == AGAIN;
        if (result == AGAIN)
            subject->result = hwt_result_named(pool, RESULT_BENCHMARK, subject->benchmark->name);
    }
    return result;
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
    double elapsed = (double)(hwt_sys_now() - start);
    double *time = POOL_APPEND(pool, times->items, times->count);
    if (time)
        *time = elapsed;
}

/* Where the stack lies, relative to a benchmark's data, can cost several percent for a whole process's life.
 * With the stack somewhere else in each round, one unlucky place does not move the median. */
static OUT_OF_LINE int measure_round_on_moved_stack(struct harness *harness, struct subject *subject,
                                                    uint64_t round, uint64_t rounds, struct pool *pool)
{
    enum { STEP = 4096 + 7 * 64 + 16 };
    HWTALLY_KEEP(__builtin_alloca((size_t)round * STEP));
    int result = measure_round(harness, subject, rounds, pool);
    COMPILER_BARRIER();
    return result;
}

/* A machine's speed wanders over seconds, so each benchmark's time is spread over the whole suite's. */
double hwt_measure_suite(struct harness *harness, struct subject *subjects, size_t count, struct pool *pool)
{
    uint64_t rounds =
        harness->time_ns >= ROUNDS * SHORTEST_ROUND_NS && !harness->instrument.simulated ? ROUNDS : 1;
    struct samples reference = {0};
    for (uint64_t round = 1; round <= rounds; round++) {
        for (struct subject *subject = subjects; subject < subjects + count; subject++) {
            if (round == 1)
                subject->iterations = harness->iterations;
            if (subject->finished || subject->error.code ||
                measure_round_on_moved_stack(harness, subject, round, rounds, pool) < 0)
                continue;
            time_reference_work(pool, &reference);
            if (!subject->finished && round < rounds)
                continue;
            hwt_settle(pool, &subject->result);
            add_warning(harness, &subject->result);
        }
    }
    return reference.count >= ROUNDS && rounds > 1 ? hwt_median(hwt_sorted(pool, reference), 1).middle : 0;
}

struct contest {
    struct harness *harness;
    visit first_visits[2];
};

/* Each sample is a whole call of the function. Two calls that were alive at once would have their stacks and
 * data at different addresses, which alone makes one of them slower; and they might share static variables. A
 * slow set-up is made up for by measuring longer. */
static int sample_side(void *context, int side, struct pool *pool, struct result *sample,
                       hwtally_error *error)
{
    const struct contest *contest = context;
    const visit *first = contest->first_visits;
    uint64_t unmeasured_ns = first[0].unmeasured_ns + first[1].unmeasured_ns;
    visit run = {.benchmark = first[side].benchmark,
                 .iterations = first[side].iterations,
                 .warm_up_ns = unmeasured_ns / 16,
                 .measuring_ns = unmeasured_ns / 4};
    *sample = hwt_result_named(pool, RESULT_BENCHMARK, run.benchmark->name);
    int result = pay_visit(contest->harness, &run, pool, sample, error);
    hwt_settle(pool, sample);
    return result;
}

static int measure_in_turns(struct harness *harness, const struct benchmark *const benchmarks[2],
                            const struct rules *rules, struct pool *pool, struct result results[2],
                            hwtally_error *error)
{
    struct contest contest = {.harness = harness};
    struct pairing pairing = {.sample = sample_side,
                              .context = &contest,
                              .rules = rules,
                              .budget_ns = harness->time_ns,
                              .pairs = harness->instrument.simulated};
    visit *first = contest.first_visits;
    for (size_t side = 0; side < 2; side++) {
        first[side] = (visit){.benchmark = benchmarks[side],
                              .iterations = harness->iterations,
                              .batch_ns = PAIRED_BATCH_NS,
                              .warm_up_ns = harness->time_ns / WARM_UP_SHARE / 2,
                              .watches_for_threads = true};
        results[side] = hwt_result_named(pool, RESULT_BENCHMARK, benchmarks[side]->name);
        struct result discarded = results[side];
        int result = pay_visit(harness, &first[side], pool, &discarded, error);
        if (result != 0)
            return result;
        pairing.budget_ns += SET_UPS_ALLOWED_FOR * first[side].unmeasured_ns;
    }
    /* Equal batches share the cost of a cold start equally. */
    if (first[0].iterations < 2 * first[1].iterations && first[1].iterations < 2 * first[0].iterations)
        first[1].iterations = first[0].iterations;
    int result = hwt_run_paired(&pairing, pool, results, error);
    return result == 0 && hwt_instrument_misses_threads(&harness->instrument) ? AGAIN : result;
}

int hwt_measure_pair(struct harness *harness, const struct benchmark *const benchmarks[2],
                     const struct rules *rules, struct pool *pool, struct result results[2],
                     hwtally_error *error)
{
    int result = AGAIN;
    for (bool whole_process = false;
         result == AGAIN && (result = get_ready(harness, whole_process, error)) == 0; whole_process = true)
        result = measure_in_turns(harness, benchmarks, rules, pool, results, error);
    for (size_t side = 0; side < 2 && result == 0; side++)
        add_warning(harness, &results[side]);
    return result;
}
