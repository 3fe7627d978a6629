/* A trial call of each side sizes its batches, and then each turn is one more call. */
#include "run/bench_pair.h"

#include "result/accumulate.h"
#include "run/paired.h"

enum {
    PAIRED_BATCH_NS = 25 * 1000,
    SET_UPS_ALLOWED_FOR = 12 /* a comparison's time is extended by this many set-ups of each side */
};

/* Two benchmarks that are being compared. */
struct benchmark_pair {
    struct harness *harness;
    bench_call trials[2]; /* the first call of each, which sizes its batches and times its set-up */
};

/* Each sample is a whole call of the function. Two calls that were alive at once would have their stacks and
 * data at different addresses, which alone makes one of them slower; and they might share static variables. A
 * slow set-up is made up for by measuring longer. */
static int sample_side(void *context, int side, struct pool *pool, struct result *sample,
                       hwtally_error *error)
{
    enum { SET_UP_OVER_WARM_UP = 16, SET_UP_OVER_MEASURING = 4 };
    const struct benchmark_pair *pair = context;
    const bench_call *trials = pair->trials;
    uint64_t unmeasured_ns = trials[0].unmeasured_ns + trials[1].unmeasured_ns;
    bench_call call = {.benchmark = trials[side].benchmark,
                       .iterations = trials[side].iterations,
                       .warm_up_ns = unmeasured_ns / SET_UP_OVER_WARM_UP,
                       .measuring_ns = unmeasured_ns / SET_UP_OVER_MEASURING};

    *sample = hwt_result_named(pool, RESULT_BENCHMARK, call.benchmark->name);
    int result = hwt_harness_call(pair->harness, &call, pool, sample, error);
    hwt_settle(pool, sample);
    return result;
}

static int measure_in_turns(struct harness *harness, const struct benchmark *const benchmarks[2],
                            const struct rules *rules, struct pool *pool, struct result results[2],
                            hwtally_error *error)
{
    struct benchmark_pair pair = {.harness = harness};
    bench_call *trials = pair.trials;
    struct pairing pairing = {
        .sample = sample_side, .context = &pair, .rules = rules, .budget_ns = harness->time_ns};

    for (size_t side = 0; side < 2; side++) {
        trials[side] = (bench_call){.benchmark = benchmarks[side],
                                    .iterations = harness->iterations,
                                    .batch_ns = PAIRED_BATCH_NS,
                                    .warm_up_ns = harness->time_ns / WARM_UP_DIVISOR / 2,
                                    .watches_for_threads = true};
        results[side] = hwt_result_named(pool, RESULT_BENCHMARK, benchmarks[side]->name);

        struct result discarded = results[side];
        int result = hwt_harness_call(harness, &trials[side], pool, &discarded, error);
        if (result != 0)
            return result;
        pairing.budget_ns += SET_UPS_ALLOWED_FOR * trials[side].unmeasured_ns;
    }

    /* Batches of about the same size are made equal, so that a cold start weighs the same on both sides. */
    if (trials[0].iterations < 2 * trials[1].iterations && trials[1].iterations < 2 * trials[0].iterations)
        trials[1].iterations = trials[0].iterations;

    int result = hwt_run_paired(&pairing, pool, results, error);
    if (result == 0 && hwt_instrument_misses_threads(&harness->instrument))
        return RETRY_WITH_WHOLE_PROCESS;
    return result;
}

int hwt_measure_pair(struct harness *harness, const struct benchmark *const benchmarks[2],
                     const struct rules *rules, struct pool *pool, struct result results[2],
                     hwtally_error *error)
{
    bool whole_process = false;
    int result;
    do {
        result = hwt_harness_prepare(harness, whole_process, error);
        if (result == 0)
            result = measure_in_turns(harness, benchmarks, rules, pool, results, error);
        whole_process = true;
    } while (result == RETRY_WITH_WHOLE_PROCESS);
    if (result != 0)
        return result;

    hwt_harness_add_warning(harness, &results[0]);
    hwt_harness_add_warning(harness, &results[1]);
    return 0;
}
