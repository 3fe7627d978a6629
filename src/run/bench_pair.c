/* A trial call of each side sizes its batches, and then each turn is one more call. */
#include "run/bench_pair.h"

#include "result/accumulate.h"
#include "run/held.h"

enum {
    PAIRED_BATCH_NS = 25'000,
    LONG_SAMPLE_NS = 25'000'000,
    SET_UPS_ALLOWED_FOR = 12,     /* a comparison's time is extended by this many set-ups of each side */
    TRIVIAL_SET_UPS_NS = 300'000, /* below this for both together, a sample is a batch or two */
    SET_UP_OVER_WARM_UP = 16,
    SET_UP_OVER_MEASURING = 4
};

/* Two benchmarks that are being compared. */
struct benchmark_pair {
    struct harness *harness;
    const struct benchmark *const *benchmarks;
    uint64_t iterations[SIDES];    /* in a batch */
    uint64_t unmeasured_ns[SIDES]; /* in a call's set-up and clean-up */
    struct pool *pool;
    struct contest *contest;
};

static uint64_t both_set_ups_ns(const struct benchmark_pair *pair)
{
    return pair->unmeasured_ns[SIDE_OLD] + pair->unmeasured_ns[SIDE_NEW];
}

/* Each sample is a whole call of the function. Two calls that were alive at once would have their stacks and
 * data at different addresses, which alone makes one of them slower; and they might share static variables. A
 * set-up is made up for by measuring longer. */
static int sample_side(void *context, const struct turn *turn, hwtally_error *error)
{
    const struct benchmark_pair *pair = context;
    bench_call call = {.benchmark = pair->benchmarks[turn->side],
                       .iterations = pair->iterations[turn->side],
                       .warm_up_ns = both_set_ups_ns(pair) / SET_UP_OVER_WARM_UP,
                       .measuring_ns = both_set_ups_ns(pair) / SET_UP_OVER_MEASURING + turn->length_ns};

    *turn->samples = hwt_result_named(turn->pool, RESULT_BENCHMARK, call.benchmark->name);
    int result = hwt_harness_call(pair->harness, &call, turn->pool, turn->samples, error);
    hwt_settle(turn->pool, turn->samples);
    return result;
}

static int try_side(struct benchmark_pair *pair, enum side side, hwtally_error *error)
{
    struct harness *harness = pair->harness;
    bench_call trial = {.benchmark = pair->benchmarks[side],
                        .iterations = harness->iterations,
                        .batch_ns = PAIRED_BATCH_NS,
                        .warm_up_ns = harness->time_ns / WARM_UP_DIVISOR / 2,
                        .watches_for_threads = true};
    struct result discarded = pair->contest->totals[side];
    int result = hwt_harness_call(harness, &trial, pair->pool, &discarded, error);

    pair->contest->totals[side].skipped = discarded.skipped;
    pair->iterations[side] = trial.iterations;
    pair->unmeasured_ns[side] = trial.unmeasured_ns;
    return result;
}

static bool has_slow_set_up(const struct benchmark_pair *pair, enum side side)
{
    return pair->unmeasured_ns[side] > SLOW_SET_UP_NS;
}

static int try_both_sides(struct benchmark_pair *pair, hwtally_error *error)
{
    int result = 0;
    for (enum side side = 0; side < SIDES && result == 0; side++)
        result = try_side(pair, side, error);

    /* What only the first call pays for, such as a table that both sides use, is no set-up. */
    if (result == 0 && has_slow_set_up(pair, SIDE_OLD) && !has_slow_set_up(pair, SIDE_NEW))
        result = try_side(pair, SIDE_OLD, error);

    /* Batches of about the same size are made equal, so that a cold start weighs the same on both sides. */
    uint64_t *iterations = pair->iterations;
    if (iterations[SIDE_OLD] < 2 * iterations[SIDE_NEW] && iterations[SIDE_NEW] < 2 * iterations[SIDE_OLD])
        iterations[SIDE_NEW] = iterations[SIDE_OLD];
    return result;
}

static struct pairing pairing_for(const struct harness *harness, const struct rules *rules)
{
    uint64_t patience_ns = harness->time_was_given ? harness->time_ns : USUAL_PATIENCE_NS;
    return (struct pairing){
        .progress = harness->progress,
        .limits = {.rules = rules, .budget_ns = harness->time_ns, .patience_ns = patience_ns},
        .long_sample_ns = hwt_long_sample_ns(LONG_SAMPLE_NS, patience_ns)};
}

/* False, with nothing changed, unless copies of the program can do what it has just done itself. */
static bool measure_held(const struct benchmark_pair *pair, struct rules *rules, int *result,
                         hwtally_error *error)
{
    struct held_programs programs = {};
    if (hwt_sys_has_read_input() || hwt_own_command(pair->pool, &programs.commands[SIDE_OLD], error) < 0)
        return false;
    programs.commands[SIDE_NEW] = programs.commands[SIDE_OLD];

    struct rules between_programs = *rules;
    between_programs.design = DESIGN_PROGRAMS;
    struct contest contest = *pair->contest;
    *result =
        hwt_run_held(&programs, pairing_for(pair->harness, &between_programs), pair->pool, &contest, error);
    if (contest.failure || (*result < 0 && *result != -EINTR))
        return false;

    *rules = between_programs;
    *pair->contest = contest;
    return true;
}

static int measure_in_turns(struct benchmark_pair *pair, struct rules *rules, hwtally_error *error)
{
    int result = try_both_sides(pair, error);
    if (result != 0 || hwt_is_skipped(pair->contest))
        return result;
    bool is_slow = has_slow_set_up(pair, SIDE_OLD) || has_slow_set_up(pair, SIDE_NEW);
    if (is_slow && measure_held(pair, rules, &result, error))
        return result;

    struct pairing pairing = pairing_for(pair->harness, rules);
    pairing.sample = sample_side;
    pairing.context = pair;
    pairing.limits.budget_ns += SET_UPS_ALLOWED_FOR * both_set_ups_ns(pair);
    pairing.limits.samples_are_batches = both_set_ups_ns(pair) < TRIVIAL_SET_UPS_NS;

    result = hwt_run_paired(&pairing, pair->pool, pair->contest, 1, error);
    if (result == 0 && hwt_instrument_misses_threads(&pair->harness->instrument))
        return RETRY_WITH_WHOLE_PROCESS;

    for (enum side side = 0; side < SIDES; side++)
        hwt_harness_add_warning(pair->harness, pair->benchmarks[side], &pair->contest->totals[side]);
    return result;
}

int hwt_measure_pair(struct harness *harness, const struct benchmark *const benchmarks[SIDES],
                     struct comparison *comparison, struct contest *contest, hwtally_error *error)
{
    struct benchmark_pair pair = {
        .harness = harness, .benchmarks = benchmarks, .pool = &comparison->pool, .contest = contest};
    const struct contest empty = *contest;

    int result = RETRY_WITH_WHOLE_PROCESS;
    for (bool whole_process = false; result == RETRY_WITH_WHOLE_PROCESS; whole_process = true) {
        *contest = empty;
        result = 0;
        for (enum side side = 0; side < SIDES && result == 0; side++)
            result = hwt_harness_prepare(harness, benchmarks[side], whole_process, error);
        if (result == 0)
            result = measure_in_turns(&pair, &comparison->rules, error);
    }
    return result;
}
