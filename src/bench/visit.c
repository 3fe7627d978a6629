#include "bench/visit.h"

#include "result/accumulate.h"
#include "sys/clock.h"

#include <math.h>

enum {
    PATIENCE_NS = 1000 * 1000 * 1000, /* after which fewer batches than were asked for will do */
    LARGEST_BATCH = 1000 * 1000 * 1000,
    SIMULATED_INSTRUCTIONS = 1000 * 1000,
    LARGEST_SIMULATED_BATCH = 1000
};

void hwtally_bench_pause_(visit *run)
{
    hwt_instrument_pause(run->instrument);
}

void hwtally_bench_resume_(visit *run)
{
    hwt_instrument_resume(run->instrument);
}

void hwtally_bench_items_(visit *run, double items)
{
    run->items = items;
}

void hwtally_bench_bytes_(visit *run, double bytes)
{
    run->bytes = bytes;
}

void hwtally_bench_fail_(visit *run, const char *message)
{
    snprintf(run->failure, sizeof run->failure, "%s", message && *message ? message : "it gave no reason");
}

/* The loop's instructions and branches add to the body's. Its one cycle overlaps with the body's work, so
 * taking that off would make a time too short. */
static bool adds_up(const struct figure *figure)
{
    return figure->quantity.traits & TRAIT_REPEATS_EXACTLY;
}

static void reduce_to_one_iteration(const visit *run, struct result *batch)
{
    for (size_t i = 0; i <= batch->figure_count; i++) {
        struct figure *figure = hwt_figure_at(batch, i);
        figure->value -=
            hwt_figure_at(&run->cost->per_interval, i)->value * (long double)run->instrument->intervals;
        figure->value /= (long double)run->iterations;
        if (adds_up(figure))
            figure->value -= roundl(hwt_figure_at(&run->cost->per_iteration, i)->value);
        figure->value = fmaxl(0, figure->value);
    }
}

static void take_batch(visit *run)
{
    struct pool scratch = {0};
    struct result batch = hwt_result_named(&scratch, RESULT_BENCHMARK, run->benchmark->name);
    hwt_instrument_take(run->instrument, &scratch, &batch);
    batch.calls = run->iterations;
    if (scratch.failed)
        hwtally_bench_fail_(run, "a batch's counts could not be read, for want of memory or disk");
    else if (run->cost)
        reduce_to_one_iteration(run, &batch);
    if (run->stage == VISIT_MEASURING && !scratch.failed)
        hwt_accumulate(run->pool, run->total, &batch, ACCUMULATE_AS_SAMPLE);
    hwt_pool_free(&scratch);
    run->batches++;
}

/* Under Callgrind the size of a batch must not depend on time, or no two runs would agree. The first
 * iteration is no guide, since it binds functions and fills caches. */
static bool size_by_instructions(visit *run)
{
    if (run->batches < 2)
        return false;
    uint64_t instructions = run->instrument->simulation.last_instructions;
    while (run->iterations < LARGEST_SIMULATED_BATCH &&
           run->iterations * instructions < SIMULATED_INSTRUCTIONS)
        run->iterations *= 10;
    return true;
}

/* True once a batch has taken about as long as it should. */
static bool size_by_time(visit *run, uint64_t now)
{
    double each = (double)(now - run->batch_began_ns) / (double)run->iterations;
    run->quickest_ns = run->batches == 1 ? each : fmin(run->quickest_ns, each);
    uint64_t fitting = (uint64_t)fmax(1, fmin((double)run->batch_ns / run->quickest_ns, LARGEST_BATCH));
    bool large_enough = 2 * run->iterations >= fitting;
    run->iterations = fitting < 10 * run->iterations ? fitting : 10 * run->iterations;
    return large_enough;
}

static bool stage_is_over(visit *run, uint64_t now)
{
    bool simulated = run->instrument->simulated;
    uint64_t elapsed = now - run->stage_began_ns;
    if (run->stage == VISIT_SETTING_UP)
        return true;
    take_batch(run);
    if (run->stage == VISIT_MEASURING)
        return simulated || (elapsed >= run->measuring_ns &&
                             (run->batches >= run->fewest_batches || elapsed >= PATIENCE_NS));
    bool sized = !run->sizing || (simulated ? size_by_instructions(run) : size_by_time(run, now));
    return sized && (simulated || elapsed >= run->warm_up_ns);
}

static void begin_next_stage(visit *run, uint64_t now)
{
    uint64_t elapsed = now - run->stage_began_ns;
    if (run->stage == VISIT_SETTING_UP)
        run->unmeasured_ns = elapsed;
    else if (run->watches_for_threads)
        run->missed_threads = hwt_instrument_misses_threads(run->instrument);
    if (run->stage == VISIT_WARMING_UP && run->visits_it_may_replace &&
        run->unmeasured_ns + elapsed > 2 * run->measuring_ns) {
        run->replaced_visits = true;
        run->measuring_ns *= run->visits_it_may_replace;
        run->fewest_batches = FEWEST_BATCHES;
    }
    run->stage++;
    run->stage_began_ns = now;
    run->batches = 0;
}

uint64_t hwtally_bench_next_(visit *run)
{
    hwt_instrument_pause(run->instrument);
    uint64_t now = hwt_sys_now();
    if (run->stage != VISIT_OVER && stage_is_over(run, now))
        begin_next_stage(run, now);
    if (run->failure[0] || run->missed_threads)
        run->stage = VISIT_OVER;
    if (run->stage == VISIT_OVER)
        return 0;
    run->batch_began_ns = hwt_sys_now();
    hwt_instrument_begin_batch(run->instrument);
    hwt_instrument_resume(run->instrument);
    return run->iterations;
}

int hwt_visit(visit *run, hwtally_error *error)
{
    run->sizing = run->iterations == 0;
    run->iterations += run->sizing;
    run->stage_began_ns = hwt_sys_now();
    run->benchmark->entry(run, run->benchmark->size);
    hwt_instrument_pause(run->instrument);
    run->unmeasured_ns += hwt_sys_now() - run->stage_began_ns;
    if (run->failure[0])
        return FAIL(error, ECANCELED, "%.200s failed: %s", run->benchmark->name, run->failure);
    if (run->stage != VISIT_OVER)
        return FAIL(error, ECANCELED, "%.200s must run `while (hwtally_bench_loop(bench))` to its end",
                    run->benchmark->name);
    run->total->items = run->items;
    run->total->bytes = run->bytes;
    return run->pool->failed ? OUT_OF_MEMORY(error) : 0;
}
