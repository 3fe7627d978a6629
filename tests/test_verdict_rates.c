/* How often the verdict is right at default settings, over 1,000 seeded trials for each case. The noise is
 * real: `benchmarks/trials.py BUILD record` wrote data/noise.tsv, and each trial replays it from a random
 * place. */
#include "check.h"
#include "machine.h"
#include "run/paired.h"

#include <stdlib.h>

static const char noise_text[] = {
#embed "data/noise.tsv" suffix(, 0)
};

enum { TRIALS = 1000, MOST_RUNS = 3600, MOST_RECORDINGS = 4 };

struct recording {
    double median_ns;
    double runs[MOST_RUNS][2]; /* wall and CPU time, in medians */
    size_t count;
};

/* What the code under comparison does, on top of the noise. */
struct scenario {
    const char *kind; /* of recording */
    double more_work;
    double tail_share[SIDES]; /* a tail raises the mean by half */
    bool tail_sleeps;
    uint64_t in_time_ns; /* a "slower" that takes longer is not counted; 0 for no limit */
};

struct replay {
    const struct scenario *scenario;
    const struct recording *recording;
    size_t position;
    uint64_t seed;
};

static size_t load_recordings(const char *kind, bool busy, struct recording recordings[MOST_RECORDINGS])
{
    size_t count = 0;
    for (const char *line = strchr(noise_text, '\n') + 1; *line; line = strchr(line, '\n') + 1) {
        char *rest = nullptr;
        const char *after_kind = hwt_after(line, kind);
        if (!after_kind || strtol(strchr(after_kind + 1, '\t'), &rest, 10) != busy)
            continue;

        struct recording *recording = &recordings[count++];
        recording->median_ns = (double)strtol(rest, &rest, 10);
        for (recording->count = 0; *rest != '\n'; recording->count++)
            for (size_t i = 0; i < 2; i++)
                recording->runs[recording->count][i] = (double)strtol(rest, &rest, 10) / 1000;
    }
    return count;
}

static bool is_in_process(const struct scenario *scenario)
{
    return strcmp(scenario->kind, "batch") == 0;
}

/* The wall time of the next run, and its CPU time. */
static double next_run(struct replay *replay, enum side side, double *cpu_ns)
{
    const struct scenario *scenario = replay->scenario;
    const struct recording *recording = replay->recording;
    const double *run = recording->runs[replay->position++ % recording->count];
    double scale = recording->median_ns * (side == SIDE_NEW ? 1 + scenario->more_work : 1);

    double tail_ns = 0;
    if ((double)next_random(&replay->seed) / 0x1p31 < scenario->tail_share[side])
        tail_ns = scale * 0.5 / scenario->tail_share[side];
    *cpu_ns = scale * run[1] + (scenario->tail_sleeps ? 0 : tail_ns);
    return scale * run[0] + tail_ns;
}

static int sample(void *context, const struct turn *turn, hwtally_error *)
{
    enum { HARNESS_NS = 30'000 };
    struct replay *replay = context;
    double cpu_ns = 0;
    double wall_ns = next_run(replay, turn->side, &cpu_ns);

    /* In one process, a batch of warm-up comes first. */
    fake.now += HARNESS_NS + (uint64_t)wall_ns * (is_in_process(replay->scenario) ? 2 : 1);
    struct result *run = turn->samples;
    *run = hwt_result_named(turn->pool, turn->contests->totals->kind, "");
    run->calls = 1;
    run->duration = hwt_duration_of((uint64_t)wall_ns);
    hwt_result_add_figure(turn->pool, run,
                          (struct figure){.name = "task-clock",
                                          .unit = "ns",
                                          .quantity = {.dimension = DIMENSION_TIME, .role = ROLE_CPU_TIME},
                                          .status = HWTALLY_COUNTED,
                                          .value = cpu_ns});
    return 0;
}

static enum verdict run_trial(struct replay *replay)
{
    bool in_process = is_in_process(replay->scenario);
    struct comparison comparison = {
        .rules = {.design = in_process ? DESIGN_ONE_PROCESS : DESIGN_PROGRAMS, .threshold = -1}};
    struct pairing pairing = {.sample = sample,
                              .context = replay,
                              .limits = {.rules = &comparison.rules,
                                         .budget_ns = in_process ? ONE_PROCESS_BUDGET_NS : USUAL_PATIENCE_NS,
                                         .patience_ns = USUAL_PATIENCE_NS,
                                         .samples_are_batches = in_process}};
    struct contest contest =
        hwt_new_contest(&comparison.pool, in_process ? RESULT_BENCHMARK : RESULT_COMMAND, "", "");
    assert_int_equal(hwt_run_paired(&pairing, &comparison.pool, &contest, 1, nullptr), 0);

    hwt_compare_contest(&comparison, &contest, nullptr);
    hwt_pool_free(&comparison.pool);
    uint64_t limit_ns = replay->scenario->in_time_ns;
    return limit_ns && contest.spent_ns > limit_ns ? VERDICT_NOT_JUDGED : hwt_verdict_of(&comparison);
}

/* The bounds are for the counts of "slower" and of "same", alone and beside a busy neighbour. */
static void check(struct scenario scenario, const unsigned slower[2], const unsigned same[2])
{
    static struct recording recordings[MOST_RECORDINGS];
    for (int busy = 0; busy < 2; busy++) {
        size_t count = load_recordings(scenario.kind, busy, recordings);
        assert_true(count > 0);

        unsigned verdicts[VERDICT_COUNT] = {};
        struct replay replay = {.scenario = &scenario, .seed = 7};
        for (size_t trial = 0; trial < TRIALS; trial++) {
            replay.recording = &recordings[trial * count / TRIALS];
            replay.position = (size_t)next_random(&replay.seed);
            verdicts[run_trial(&replay)]++;
        }

        printf("%s, busy %d, work %+g, tails %g and %g, sleeping %d: %u slower, %u same, %u inconclusive\n",
               scenario.kind, busy, scenario.more_work, scenario.tail_share[SIDE_OLD],
               scenario.tail_share[SIDE_NEW], scenario.tail_sleeps, verdicts[VERDICT_SLOWER],
               verdicts[VERDICT_SAME], verdicts[VERDICT_INCONCLUSIVE]);
        fflush(stdout);
        assert_in_range(verdicts[VERDICT_SLOWER], slower[0], slower[1]);
        assert_in_range(verdicts[VERDICT_SAME], same[0], same[1]);
    }
}

static const unsigned rarely[] = {0, 20};
static const unsigned mostly[] = {900, TRIALS};
static const unsigned nearly_always[] = {950, TRIALS};
static const unsigned any_number[] = {0, TRIALS};

static void check_tails(const char *kind)
{
    const double shares[] = {0.05, 0.15, 0.4};
    for (size_t i = 0; i < 2 * COUNT_OF(shares); i++)
        check((struct scenario){.kind = kind, .tail_share = {0, shares[i / 2]}, .tail_sleeps = i % 2}, mostly,
              rarely);
}

static void a_tail_is_found_in_one_process(void)
{
    check_tails("batch");
}

static void a_tail_is_found_in_commands(void)
{
    check_tails("short");
}

/* In the wildest spells of these recordings, neighbouring batches differ by a tenth. 0.06 s then holds too
 * few pairs for a change of 1% to show, and it is found later. */
static void small_changes_are_found_quickly(void)
{
    check((struct scenario){.kind = "batch", .more_work = 0.01}, nearly_always, rarely);
    check((struct scenario){.kind = "batch", .more_work = 0.01, .in_time_ns = 55'000'000},
          (unsigned[]){700, TRIALS}, rarely);
    check((struct scenario){.kind = "20ms", .more_work = 0.06, .in_time_ns = 2'950'000'000}, nearly_always,
          rarely);
}

static void unchanged_code_is_the_same(void)
{
    const char *const kinds[] = {"batch", "short", "20ms"};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        check((struct scenario){.kind = kinds[i]}, rarely, mostly);
}

static void a_tail_on_both_sides_is_no_alarm(void)
{
    const char *const kinds[] = {"batch", "short"};
    const double shares[] = {0.05, 0.4};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        for (size_t j = 0; j < COUNT_OF(shares); j++)
            check((struct scenario){.kind = kinds[i], .tail_share = {shares[j], shares[j]}}, rarely,
                  any_number);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ISOLATED(a_tail_is_found_in_one_process),   ISOLATED(a_tail_is_found_in_commands),
        ISOLATED(small_changes_are_found_quickly),  ISOLATED(unchanged_code_is_the_same),
        ISOLATED(a_tail_on_both_sides_is_no_alarm),
    };
    return run_all(argc, argv, tests, COUNT_OF(tests));
}
