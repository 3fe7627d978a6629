/* The functions that a running benchmark calls. hwtally_bench_next_ runs between batches: it records the
 * batch that has ended, moves from stage to stage, and says how many iterations come next. */
#include "bench/bench_call.h"

#include "result/accumulate.h"
#include "sys/clock.h"
#include "sys/interruption.h"

#include <math.h>

enum {
    PATIENCE_NS = 1'000'000'000, /* after which fewer batches than were asked for will do */
    LARGEST_BATCH = 1'000'000'000,
    GROWTH = 10 /* the most by which a batch's size is multiplied in one step */
};

void hwtally_bench_pause_(bench_call *call)
{
    hwt_instrument_pause(call->instrument);
}

void hwtally_bench_resume_(bench_call *call)
{
    hwt_instrument_resume(call->instrument);
}

void hwtally_bench_items_(bench_call *call, double items)
{
    call->remarks.items = items;
}

void hwtally_bench_bytes_(bench_call *call, double bytes)
{
    call->remarks.bytes = bytes;
}

void hwtally_bench_counter_(bench_call *call, const char *name, double per_iteration)
{
    hwt_set_own_counter(&call->remarks, name, per_iteration);
}

void hwtally_bench_fail_(bench_call *call, const char *message)
{
    hwt_set_remark(call->remarks.failure, message);
}

void hwtally_bench_skip_(bench_call *call, const char *reason)
{
    hwt_set_remark(call->remarks.skipped, reason);
}

static bool has_given_up(const bench_call *call)
{
    return *call->remarks.failure || *call->remarks.skipped;
}

/* The loop's own instructions and branches add to the body's, so they are subtracted. Its one cycle overlaps
 * with the body's work, so subtracting that would make a time too short. */
static bool includes_loop_overhead(const struct figure *figure)
{
    return figure->quantity.traits & TRAIT_REPEATS_EXACTLY;
}

/* A group that gets its turn at the very edge of a batch counts the harness's read and the kernel's tick, and
 * little of the body. Scaled up, that would be a wild sample with as much weight as any other. */
static void drop_estimates_from_an_edge(const bench_call *call, struct result *batch)
{
    /* Groups take turns of a millisecond or more. */
    enum { HALF_A_TURN_NS = 500 * 1000 };

    for (size_t i = 0; i < batch->figure_count; i++) {
        struct figure *figure = &batch->figures[i];
        float intervals_covered = figure->coverage * (float)call->instrument->intervals;
        if (figure->status == HWTALLY_ESTIMATED && intervals_covered < 0.5F &&
            figure->running_ns < HALF_A_TURN_NS) {
            figure->status = HWTALLY_NOT_COUNTED;
            figure->reason =
                "its turns on a counter were too short; ask for fewer events at once, or raise --time";
        }
    }
}

static void reduce_to_one_iteration(const bench_call *call, struct result *batch)
{
    long double pauses = (long double)call->instrument->intervals - 1;
    for (size_t i = 0; i <= batch->figure_count; i++) {
        struct figure *figure = hwt_figure_at(batch, i);
        const struct figure *per_batch = hwt_figure_at(&call->overhead->per_batch, i);
        const struct figure *per_pause = hwt_figure_at(&call->overhead->per_pause, i);
        const struct figure *per_iteration = hwt_figure_at(&call->overhead->per_iteration, i);

        figure->value -= per_batch->value + per_pause->value * pauses;
        figure->value /= (long double)call->iterations;
        if (includes_loop_overhead(figure))
            figure->value -= roundl(per_iteration->value);
        figure->value = fmaxl(0, figure->value);
    }
}

/* Reads the batch that has just ended. It becomes a sample unless it was part of the warm-up. */
static void finish_batch(bench_call *call)
{
    struct pool scratch = {};
    struct result batch = hwt_result_named(&scratch, RESULT_BENCHMARK, call->benchmark->name);
    hwt_instrument_read_batch(call->instrument, &scratch, &batch);
    batch.calls = call->iterations;

    if (scratch.failed) {
        hwtally_bench_fail_(call, "a batch's counts could not be read, for want of memory");
    } else {
        if (call->overhead) {
            drop_estimates_from_an_edge(call, &batch);
            reduce_to_one_iteration(call, &batch);
        }
        if (call->stage == CALL_MEASURING) {
            hwt_accumulate(call->pool, call->total, &batch, ACCUMULATE_AS_SAMPLE);
            call->samples++;
        } else if (call->batches > 0) {
            call->warm_up.iterations += (double)call->iterations;
            call->warm_up.wall_ns += (double)(batch.duration.value * call->iterations);
        }
    }

    hwt_pool_free(&scratch);
    call->batches++;
}

/* Moves the size of a batch towards what fills `batch_ns`. True once a batch has been half that size. */
static bool size_by_time(bench_call *call, uint64_t now)
{
    double iteration_ns = (double)(now - call->batch_began_ns) / (double)call->iterations;
    call->quickest_ns = call->batches == 1 ? iteration_ns : fmin(call->quickest_ns, iteration_ns);

    uint64_t fitting = (uint64_t)fmax(1, fmin((double)call->batch_ns / call->quickest_ns, LARGEST_BATCH));
    uint64_t most = GROWTH * call->iterations;
    bool large_enough = 2 * call->iterations >= fitting;

    call->iterations = fitting < most ? fitting : most;
    return large_enough;
}

/* Adjusts the size of a batch if that is still being found. True once the warm-up is over. */
static bool advance_warm_up(bench_call *call, uint64_t now)
{
    if (call->sizing && !size_by_time(call, now))
        return false;
    return now - call->stage_began_ns >= call->warm_up_ns;
}

static bool has_measured_enough(const bench_call *call, uint64_t now)
{
    uint64_t elapsed = now - call->stage_began_ns;
    if (elapsed < call->measuring_ns)
        return false;
    return call->batches >= call->fewest_batches || elapsed >= PATIENCE_NS;
}

/* Deals with what has run since the loop last called. True if that completes the stage. */
static bool advance_stage(bench_call *call, uint64_t now)
{
    if (call->stage == CALL_SETTING_UP)
        return true;

    finish_batch(call);
    if (call->stage == CALL_MEASURING)
        return has_measured_enough(call, now);
    return advance_warm_up(call, now);
}

static void begin_next_stage(bench_call *call, uint64_t now)
{
    uint64_t elapsed = now - call->stage_began_ns;
    if (call->stage == CALL_SETTING_UP) {
        call->unmeasured_ns = elapsed;
        hwt_instrument_has_slept(call->instrument); /* so that the set-up's sleeps are not a batch's */
    } else if (call->watches_for_threads) {
        call->missed_threads = hwt_instrument_misses_threads(call->instrument);
    }

    /* A set-up and warm-up that take over twice as long as the measuring are not worth repeating. */
    if (call->stage == CALL_WARMING_UP && call->all_rounds_ns &&
        call->unmeasured_ns + elapsed > 2 * call->measuring_ns) {
        call->did_all_rounds = true;
        call->measuring_ns = call->all_rounds_ns;
        call->fewest_batches = FEWEST_BATCHES;
    }

    call->stage++;
    call->stage_began_ns = now;
    call->batches = 0;
}

/* For a call whose measuring is over. A caller that wants more gets it after another warm-up. */
static void offer_another_sample(bench_call *call)
{
    if (!call->wants_another_sample || call->missed_threads || !call->wants_another_sample(call))
        return;

    hwt_instrument_has_slept(call->instrument);
    call->stage = CALL_WARMING_UP;
    call->stage_began_ns = hwt_sys_now();
    call->sizing = false;
    call->samples = 0;
}

/* One iteration of warm-up binds functions and does whatever else is done on first use. */
static uint64_t next_simulated(bench_call *call)
{
    struct instrument *instrument = call->instrument;
    uint64_t iterations = 0;
    if (call->stage == CALL_SETTING_UP) {
        iterations = 1;
    } else if (call->stage == CALL_WARMING_UP) {
        *instrument = (struct instrument){.mode = INSTRUMENT_SIMULATOR};
        iterations = hwt_first_simulated_batch(call->simulated);
    } else if (call->stage == CALL_MEASURING) {
        iterations = hwt_next_simulated_batch(call->simulated, instrument->intervals);
    }

    if (iterations == 0 || has_given_up(call)) {
        call->stage = CALL_OVER;
        instrument->mode = INSTRUMENT_OFF;
        return 0;
    }
    if (call->stage != CALL_MEASURING)
        call->stage++;
    hwt_instrument_resume(instrument);
    return iterations;
}

uint64_t hwtally_bench_next_(bench_call *call)
{
    hwt_instrument_pause(call->instrument);
    if (call->simulated)
        return next_simulated(call);

    uint64_t now = hwt_sys_now();

    /* A signal may have cut a sleep short, so the batch that it came in is dropped. */
    if (has_given_up(call) || hwt_sys_interruption())
        call->stage = CALL_OVER;
    if (call->stage != CALL_OVER && advance_stage(call, now)) {
        begin_next_stage(call, now);
        if (call->stage == CALL_OVER)
            offer_another_sample(call);
    }
    if (call->missed_threads)
        call->stage = CALL_OVER;
    if (call->stage == CALL_OVER)
        return 0;

    call->batch_began_ns = hwt_sys_now();
    hwt_instrument_begin_batch(call->instrument);
    hwt_instrument_resume(call->instrument);
    return call->iterations;
}

int hwt_call_benchmark(bench_call *call, hwtally_error *error)
{
    call->sizing = call->iterations == 0;
    if (call->sizing)
        call->iterations = 1;

    const struct benchmark *benchmark = call->benchmark;
    call->stage_began_ns = hwt_sys_now();
    if (benchmark->entry)
        benchmark->entry(call, benchmark->size);
    else
        benchmark->caller(call, benchmark->body, benchmark->context);
    hwt_instrument_pause(call->instrument);
    call->unmeasured_ns += hwt_sys_now() - call->stage_began_ns;

    if (*call->remarks.failure && !hwt_sys_interruption())
        return FAIL(error, ECANCELED, "%.200s failed: %s", benchmark->name, call->remarks.failure);
    if (call->stage != CALL_OVER && !has_given_up(call))
        return FAIL(error, ECANCELED, "%.200s must run `while (hwtally_bench_loop(bench))` to its end",
                    benchmark->name);
    if (call->simulated)
        return 0;

    int result = hwt_apply_remarks(&call->remarks, call->samples, call->pool, call->total, error);
    if (result == 0 && hwt_sys_interruption())
        return FAIL(error, EINTR, "interrupted");
    return result;
}
