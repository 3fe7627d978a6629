/* Decides how often and for how long each benchmark of a suite is called. A suite is measured in rounds, each
 * of which calls every benchmark once. */
#include "bench/suite.h"

#include "result/accumulate.h"
#include "result/verdict.h"
#include "sys/clock.h"
#include "sys/interruption.h"

enum {
    BATCHES = 128,
    ROUNDS = 8,
    UNEVEN_TIMES = 8, /* as long, for a benchmark whose batches are uneven */
    SHORTEST_ROUND_NS = 1000 * 1000
};

/* One call of a benchmark. */
struct round {
    uint64_t number; /* from 1 */
    uint64_t count;
    uint64_t all_ns; /* of all the rounds together, warm-ups included */
};

/* Every call starts the benchmark afresh. The last takes half of the time, to reach costs that come late. */
static uint64_t share_of(struct round round, uint64_t total_ns)
{
    if (round.count == 1)
        return total_ns;
    return round.number == round.count ? total_ns / 2 : total_ns / 2 / (round.count - 1);
}

static bench_call call_for_round(const struct harness *harness, const struct suite_member *member,
                                 struct round round)
{
    uint64_t batch_ns = harness->time_ns / BATCHES;
    uint64_t warm_up_ns = harness->time_ns / WARM_UP_DIVISOR;
    bool has_no_samples = member->result.parts == 0;

    return (bench_call){.benchmark = member->benchmark,
                        .iterations = member->iterations,
                        .batch_ns = batch_ns > SHORTEST_BATCH_NS ? batch_ns : SHORTEST_BATCH_NS,
                        .warm_up_ns = warm_up_ns / round.count,
                        .measuring_ns = share_of(round, round.all_ns - warm_up_ns),
                        .fewest_batches = round.count > 1 ? 1 : FEWEST_BATCHES,
                        .all_rounds_ns = has_no_samples ? round.all_ns - warm_up_ns : 0,
                        .watches_for_threads = true};
}

static OUT_OF_LINE int measure_round(struct harness *harness, struct suite_member *member, struct round round,
                                     struct pool *pool)
{
    for (;;) {
        int result = hwt_harness_prepare(harness, member->benchmark, member->whole_process, &member->error);
        if (result < 0)
            return result;

        bench_call call = call_for_round(harness, member, round);
        result = hwt_harness_call(harness, &call, pool, &member->result, &member->error);
        member->iterations = call.iterations;
        member->warm_ups.iterations += call.warm_up.iterations;
        member->warm_ups.wall_ns += call.warm_up.wall_ns;
        member->finished = call.did_all_rounds || member->result.skipped;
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
 * With the stack somewhere else in each round, one unlucky place counts for little. */
static OUT_OF_LINE int measure_round_on_moved_stack(struct harness *harness, struct suite_member *member,
                                                    struct round round, struct pool *pool)
{
    /* Each round gets another page, another cache line in the page, and another place in the line. */
    enum {
        PAGE = 4096,
        CACHE_LINE = 64,
        STACK_ALIGNMENT = 16,
        STEP = PAGE + 7 * CACHE_LINE + STACK_ALIGNMENT
    };
    HWTALLY_KEEP(__builtin_alloca((size_t)round.number * STEP));

    int result = measure_round(harness, member, round, pool);
    COMPILER_BARRIER(); /* a tail call would move the stack back first */
    return result;
}

static uint64_t count_rounds(const struct harness *harness)
{
    if (harness->time_ns < ROUNDS * SHORTEST_ROUND_NS)
        return 1;
    return ROUNDS;
}

/* A mean that is far above the median rests on a few dear batches, or on the machine's stalls. A cost that
 * comes round about as often as the rounds do may fall in the warm-ups every time, so those count too. */
static bool is_uneven(const struct suite_member *member)
{
    struct samples times = member->result.duration.samples;
    if (times.count == 0)
        return false;

    double iterations = (double)member->result.calls;
    double mean = (hwt_mean(times) * iterations + member->warm_ups.wall_ns) /
                  (iterations + member->warm_ups.iterations);
    struct pool scratch = {};
    double median = hwt_median(&scratch, times);
    hwt_pool_free(&scratch);
    return mean > (1 + STALLS_EFFECT) * median + 1;
}

static bool needs_round(const struct suite_member *member)
{
    return !member->finished && !member->error.code && !hwt_sys_interruption();
}

/* Short rounds tend to end right after a rare cost, and to hide what follows it in the next warm-up. One long
 * call takes their place. A set-up that was too slow to repeat has had only one call already. */
static void measure_again_if_uneven(struct harness *harness, struct suite_member *member, struct pool *pool)
{
    if (!needs_round(member) || count_rounds(harness) == 1 || !is_uneven(member))
        return;

    struct result rounds = member->result;
    uint64_t time_ns = harness->time_ns * (harness->time_was_given ? 1 : UNEVEN_TIMES);
    member->result = hwt_result_named(pool, RESULT_BENCHMARK, member->benchmark->name);
    if (measure_round(harness, member, (struct round){1, 1, time_ns}, pool) == -EINTR)
        member->result = rounds;
}

static void finish_member(struct harness *harness, struct suite_member *member, struct pool *pool)
{
    measure_again_if_uneven(harness, member, pool);
    hwt_settle(pool, &member->result);

    bool has_figures = member->result.calls && !member->error.code;
    if (has_figures &&
        hwt_harness_prepare(harness, member->benchmark, member->whole_process, &member->error) == 0)
        hwt_harness_add_warning(harness, member->benchmark, &member->result);
}

/* A machine's speed wanders over seconds, so rounds spread each benchmark's samples over the suite's time. */
double hwt_measure_suite(struct harness *harness, struct suite_member *members, size_t count,
                         struct pool *pool)
{
    uint64_t rounds = count_rounds(harness);
    struct progress *progress = harness->progress;
    struct samples reference = {};
    progress->job_count = count * (size_t)rounds;
    for (size_t i = 0; i < count; i++)
        members[i].iterations = harness->iterations;

    for (uint64_t round = 1; round <= rounds; round++) {
        for (size_t i = 0; i < count; i++, progress->jobs_done++) {
            struct suite_member *member = &members[i];
            if (!needs_round(member))
                continue;

            progress->label = member->benchmark->name;
            hwt_progress_draw(progress, 0);
            if (measure_round_on_moved_stack(harness, member, (struct round){round, rounds, harness->time_ns},
                                             pool) == 0)
                time_reference_work(pool, &reference);
        }
    }

    for (size_t i = 0; i < count; i++)
        finish_member(harness, &members[i], pool);
    if (rounds == 1 || reference.count < ROUNDS)
        return 0;
    return hwt_median(pool, reference);
}
