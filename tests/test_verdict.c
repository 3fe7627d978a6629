/* The verdict and its stopping rule, on seeded noise whose true effect is known. */
#include "check.h"
#include "machine.h"
#include "result/accumulate.h"
#include "result/statistics.h"
#include "run/paired.h"

#include <math.h>

struct world {
    uint64_t seed;
    double effect;
    double noise;
    double speed; /* the machine's, which wanders */
};

static double uniform(struct world *world)
{
    return (double)next_random(&world->seed) / 0x1p31;
}

static double normal(struct world *world)
{
    return sqrt(-2 * log(1 - uniform(world))) * cos(2 * M_PI * uniform(world));
}

/* A run of 20 ms. One in ten is disturbed and takes up to twice as long. */
static int sample(void *context, const struct turn *turn, hwtally_error *)
{
    struct world *world = context;
    world->speed += 0.002 * normal(world) - 0.01 * world->speed;
    double time = 2e7 * exp(world->speed + world->noise * normal(world)) *
                  (turn->side == SIDE_NEW ? 1 + world->effect : 1);
    if (uniform(world) < 0.1)
        time *= 1 + uniform(world);
    fake.now += (uint64_t)time;
    *turn->samples = hwt_result_named(turn->pool, RESULT_COMMAND, "");
    turn->samples->calls = 1;
    turn->samples->duration = hwt_duration_of((uint64_t)time);
    return 0;
}

static enum verdict compare_suite(struct world *world, size_t size)
{
    struct comparison comparison = {
        .rules = {.design = DESIGN_PROGRAMS, .threshold = -1, .suite_size = size}};
    struct pairing pairing = {.sample = sample,
                              .context = world,
                              .limits = {.rules = &comparison.rules,
                                         .budget_ns = USUAL_PATIENCE_NS,
                                         .patience_ns = USUAL_PATIENCE_NS}};
    for (size_t i = 0; i < size; i++) {
        struct contest *contest = POOL_ARRAY(&comparison.pool, struct contest, 1);
        *contest = hwt_new_contest(&comparison.pool, RESULT_COMMAND, "", "");
        assert_int_equal(hwt_run_paired(&pairing, &comparison.pool, contest, 1, nullptr), 0);
        hwt_compare_contest(&comparison, contest, nullptr);
    }
    hwt_pool_free(&comparison.pool);
    return hwt_verdict_of(&comparison);
}

static void tally(double effect, double noise, size_t size, unsigned verdicts[VERDICT_COUNT])
{
    struct world world = {.seed = 7, .effect = effect, .noise = noise};
    fake.now = 1;
    memset(verdicts, 0, VERDICT_COUNT * sizeof *verdicts);
    for (int trial = 0; trial < 100; trial++)
        verdicts[compare_suite(&world, size)]++;
}

static void unchanged_suites_pass(void)
{
    unsigned verdicts[VERDICT_COUNT];
    tally(0, 0.03, 50, verdicts);
    assert_in_range(verdicts[VERDICT_SLOWER], 0, 5);
    assert_in_range(verdicts[VERDICT_SAME] + verdicts[VERDICT_FASTER], 90, 100);
}

static void real_changes_are_found_and_small_ones_let_pass(void)
{
    unsigned verdicts[VERDICT_COUNT];
    tally(0.06, 0.03, 1, verdicts);
    assert_in_range(verdicts[VERDICT_SLOWER], 95, 100);
    tally(-0.06, 0.03, 1, verdicts);
    assert_in_range(verdicts[VERDICT_FASTER], 95, 100);
    tally(0.01, 0.01, 1, verdicts);
    assert_in_range(verdicts[VERDICT_SAME], 95, 100);
}

static void great_noise_is_inconclusive_not_an_alarm(void)
{
    unsigned verdicts[VERDICT_COUNT];
    tally(0, 0.5, 1, verdicts);
    assert_in_range(verdicts[VERDICT_SLOWER], 0, 5);
    assert_in_range(verdicts[VERDICT_INCONCLUSIVE], 85, 100);
}

static int simulated_sample(void *context, const struct turn *turn, hwtally_error *)
{
    struct world *world = context;
    *turn->samples = hwt_result_named(turn->pool, RESULT_COMMAND, "");
    struct figure figure = {.name = "instructions",
                            .unit = "count",
                            .quantity.role = ROLE_INSTRUCTIONS,
                            .status = HWTALLY_SIMULATED,
                            .value = 1e8 * exp(world->noise * normal(world)) *
                                     (turn->side == SIDE_NEW ? 1 + world->effect : 1)};
    hwt_result_add_figure(turn->pool, turn->samples, figure);
    return 0;
}

/* Over 1,000 comparisons. Gives the most pairs that any took. */
static size_t tally_simulated(double effect, double noise, unsigned verdicts[VERDICT_COUNT])
{
    struct world world = {.seed = 7, .effect = effect, .noise = noise};
    size_t most_pairs = 0;
    memset(verdicts, 0, VERDICT_COUNT * sizeof *verdicts);

    for (int trial = 0; trial < 1000; trial++) {
        struct comparison comparison = {.rules = {.design = DESIGN_PROGRAMS, .threshold = -1}};
        struct pairing pairing = {.sample = simulated_sample,
                                  .context = &world,
                                  .limits = {.rules = &comparison.rules, .is_simulated = true}};
        struct contest contest = hwt_new_contest(&comparison.pool, RESULT_COMMAND, "", "");
        assert_int_equal(hwt_run_paired(&pairing, &comparison.pool, &contest, 1, nullptr), 0);

        hwt_compare_contest(&comparison, &contest, nullptr);
        verdicts[hwt_verdict_of(&comparison)]++;
        if (most_pairs < hwt_pairs_of(&contest))
            most_pairs = hwt_pairs_of(&contest);
        hwt_pool_free(&comparison.pool);
    }
    return most_pairs;
}

static void simulated_counts_that_repeat_need_few_pairs(void)
{
    unsigned verdicts[VERDICT_COUNT];
    assert_int_equal(tally_simulated(0.001, 0, verdicts), 2);
    assert_int_equal(verdicts[VERDICT_SAME], 1000);
    assert_int_equal(tally_simulated(0.003, 1e-6, verdicts), 3);
    assert_int_equal(verdicts[VERDICT_SLOWER], 1000);
}

/* Perl's counts have about the first of these deviations, and Go's the last. */
static void simulated_counts_that_vary_are_sampled(void)
{
    const double noises[] = {0.0015, 0.005, 0.01};
    for (size_t i = 0; i < COUNT_OF(noises); i++) {
        unsigned verdicts[VERDICT_COUNT];
        tally_simulated(0, noises[i], verdicts);
        assert_in_range(verdicts[VERDICT_SLOWER], 0, 20);
        assert_in_range(verdicts[VERDICT_SAME], 950, 1000);

        tally_simulated(3 * noises[i], noises[i], verdicts);
        assert_in_range(verdicts[VERDICT_SLOWER], 980, 1000);
    }
}

/* The ranks are those of published tables of the sign test. */
static void the_medians_interval_has_the_textbook_ranks(void)
{
    const struct {
        size_t count;
        double low;
        double high;
    } cases[] = {{6, 1, 6}, {10, 2, 9}, {20, 6, 15}, {100, 40, 61}};
    double ranks[100];
    for (size_t i = 0; i < COUNT_OF(ranks); i++)
        ranks[i] = (double)i + 1;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct estimate estimate = hwt_interval((struct samples){ranks, cases[i].count}, CENTRE_MEDIAN, 0.05);
        assert_true(estimate.is_interval && estimate.low == cases[i].low && estimate.high == cases[i].high);
    }
    for (enum centre centre = 0; centre < CENTRES; centre++)
        assert_false(hwt_interval((struct samples){ranks, 5}, centre, 0.05).is_interval);
}

/* Normal noise, and the same with one sample in twenty a hundred times as far out. */
static void the_means_interval_holds_the_truth_95_times_in_100(void)
{
    const size_t counts[] = {6, 12, 100};
    struct world world = {.seed = 7};
    for (size_t i = 0; i < 2 * COUNT_OF(counts); i++) {
        unsigned held = 0;
        for (int trial = 0; trial < 4000; trial++) {
            struct pool pool = {};
            struct samples samples = {};
            while (samples.count < counts[i / 2])
                hwt_add_sample(&pool, &samples, normal(&world) * (i % 2 && uniform(&world) < 0.05 ? 100 : 1));

            struct estimate mean = hwt_interval(hwt_sorted(&pool, samples), CENTRE_MEAN, 0.05);
            held += mean.low <= 0 && mean.high >= 0;
            hwt_pool_free(&pool);
        }
        assert_in_range(held, 3770, 3960);
    }
}

/* Each sample starts afresh, and the new side's cost comes only once a sample has run for 10 ms. */
static int amortised_sample(void *context, const struct turn *turn, hwtally_error *)
{
    struct world *world = context;
    double time = 100 * exp(world->noise * normal(world));
    if (turn->side == SIDE_NEW && turn->length_ns >= 10'000'000)
        time *= 1 + world->effect;

    fake.now += 4'000'000 + turn->length_ns;
    *turn->samples = hwt_result_named(turn->pool, RESULT_BENCHMARK, "");
    turn->samples->calls = 40000;
    turn->samples->duration = hwt_duration_of(0);
    turn->samples->duration.value = time;
    return 0;
}

static void a_cost_that_brief_samples_never_reach_is_found(void)
{
    struct world world = {.seed = 7, .noise = 0.01};
    fake.now = 1;
    for (int trial = 0; trial < 100; trial++) {
        struct comparison comparison = {.rules = {.design = DESIGN_PROGRAMS, .threshold = -1}};
        struct pairing pairing = {.sample = amortised_sample,
                                  .context = &world,
                                  .limits = {.rules = &comparison.rules,
                                             .budget_ns = 200'000'000,
                                             .patience_ns = USUAL_PATIENCE_NS},
                                  .long_sample_ns = 50'000'000};
        struct contest contest = hwt_new_contest(&comparison.pool, RESULT_BENCHMARK, "", "");
        world.effect = trial % 2 ? 0.5 : 0;
        assert_int_equal(hwt_run_paired(&pairing, &comparison.pool, &contest, 1, nullptr), 0);

        hwt_compare_contest(&comparison, &contest, nullptr);
        assert_int_equal(hwt_verdict_of(&comparison), trial % 2 ? VERDICT_SLOWER : VERDICT_SAME);
        hwt_pool_free(&comparison.pool);
    }
}

/* Its name and unit are those of CPU time, so that only its quantity can say what it is. */
static struct figure figure_of(struct quantity quantity, double value)
{
    return (struct figure){
        .name = "task-clock", .unit = "ns", .quantity = quantity, .status = HWTALLY_COUNTED, .value = value};
}

static void a_verdict_follows_the_quantity_and_not_the_name(void)
{
    const struct {
        struct quantity quantity;
        double after;
        enum verdict verdict;
    } cases[] = {
        {{.role = ROLE_NONE}, 2000, VERDICT_NOT_JUDGED},
        {{.role = ROLE_INSTRUCTIONS}, 1010, VERDICT_SLOWER},
        {{.role = ROLE_INSTRUCTIONS}, 990, VERDICT_FASTER},
        {{.role = ROLE_INSTRUCTIONS, .traits = TRAIT_MORE_IS_BETTER}, 1010, VERDICT_FASTER},
        {{.role = ROLE_INSTRUCTIONS, .traits = TRAIT_MORE_IS_BETTER}, 990, VERDICT_SLOWER},
        {{.role = ROLE_INSTRUCTIONS, .traits = TRAIT_MORE_IS_BETTER}, 1001, VERDICT_SAME},
        /* One measurement of a microsecond shows nothing. */
        {{.role = ROLE_CPU_TIME, .dimension = DIMENSION_TIME}, 2000, VERDICT_INCONCLUSIVE},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct pool pool = {};
        struct figure before = figure_of(cases[i].quantity, 1000);
        struct figure after = figure_of(cases[i].quantity, cases[i].after);
        struct rules rules = {.design = DESIGN_SAVED, .threshold = -1};
        assert_int_equal(hwt_judge(&pool, &before, &after, &rules).verdict, cases[i].verdict);
        hwt_pool_free(&pool);
    }
}

static void a_total_is_a_sum_or_a_maximum(void)
{
    struct pool pool = {};
    struct result total = hwt_result_named(&pool, RESULT_REGION, "total");
    const double values[] = {3, 7, 5};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        struct result share = hwt_result_named(&pool, RESULT_REGION, "total");
        hwt_result_add_figure(&pool, &share, figure_of((struct quantity){}, values[i]));
        hwt_result_add_figure(&pool, &share,
                              figure_of((struct quantity){.traits = TRAIT_TAKES_MAXIMUM}, values[i]));
        hwt_accumulate(&pool, &total, &share, 0);
    }
    hwt_settle(&pool, &total);

    assert_int_equal(total.figures[0].value, 15);
    assert_int_equal(total.figures[1].value, 7);
    hwt_pool_free(&pool);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ISOLATED(unchanged_suites_pass),
        ISOLATED(real_changes_are_found_and_small_ones_let_pass),
        ISOLATED(great_noise_is_inconclusive_not_an_alarm),
        ISOLATED(simulated_counts_that_repeat_need_few_pairs),
        ISOLATED(simulated_counts_that_vary_are_sampled),
        ISOLATED(the_medians_interval_has_the_textbook_ranks),
        ISOLATED(the_means_interval_holds_the_truth_95_times_in_100),
        ISOLATED(a_cost_that_brief_samples_never_reach_is_found),
        ISOLATED(a_verdict_follows_the_quantity_and_not_the_name),
        ISOLATED(a_total_is_a_sum_or_a_maximum),
    };
    return run_all(argc, argv, tests, COUNT_OF(tests));
}
