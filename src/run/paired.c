/* The order in which the two sides are sampled, and the check that a benchmark's samples were long enough. */
#include "run/paired.h"

#include "result/accumulate.h"
#include "sys/clock.h"

#include <math.h>

/* Contests that are sampled together. */
struct series {
    const struct pairing *pairing;
    struct pool *pool;
    struct contest *contests;
    size_t count;
    uint64_t length_ns; /* as in a turn */
    hwtally_error *error;
};

struct contest hwt_new_contest(struct pool *pool, enum result_kind kind, const char *old_name,
                               const char *new_name)
{
    return (struct contest){
        .totals = {hwt_result_named(pool, kind, old_name), hwt_result_named(pool, kind, new_name)}};
}

/* The same contest with no samples. */
static struct contest started_anew(struct pool *pool, const struct contest *contest)
{
    const struct result *totals = contest->totals;
    return hwt_new_contest(pool, totals->kind, hwt_result_name(&totals[SIDE_OLD]),
                           hwt_result_name(&totals[SIDE_NEW]));
}

static int take_turn(const struct series *series, enum side side, struct pool *scratch,
                     struct result **samples)
{
    *samples = POOL_ARRAY(scratch, struct result, series->count);
    if (!*samples)
        return OUT_OF_MEMORY(series->error);

    struct turn turn = {.side = side,
                        .contests = series->contests,
                        .count = series->count,
                        .length_ns = series->length_ns,
                        .pool = scratch,
                        .samples = *samples};
    int result = series->pairing->sample(series->pairing->context, &turn, series->error);

    for (size_t i = 0; i < series->count; i++)
        if (series->contests[i].failure)
            series->contests[i].is_over = true;
    if (result == 0 && scratch->failed)
        return OUT_OF_MEMORY(series->error);
    return result;
}

static int run_pair(const struct series *series, enum side first)
{
    struct pool scratch = {};
    struct result *samples[SIDES] = {};
    int result = take_turn(series, first, &scratch, &samples[first]);
    if (result == 0)
        result = take_turn(series, !first, &scratch, &samples[!first]);

    for (size_t i = 0; i < series->count && result == 0; i++) {
        struct contest *contest = &series->contests[i];
        for (enum side side = 0; side < SIDES && !contest->is_over; side++)
            hwt_accumulate(series->pool, &contest->totals[side], &samples[side][i], ACCUMULATE_AS_SAMPLE);
    }

    hwt_pool_free(&scratch);
    if (result == 0 && series->pool->failed)
        return OUT_OF_MEMORY(series->error);
    return result;
}

/* Each side runs once with as many iterations as it finds enough, and the fewer then serve for both: the more
 * could take the dearer side hours. If the two agree, those runs are the first pair. */
static int agree_on_iterations(const struct series *series)
{
    struct contest *contest = series->contests;
    int result = run_pair(series, SIDE_OLD);
    if (result != 0 || contest->is_over || hwt_is_skipped(contest))
        return result;

    uint64_t old_calls = contest->totals[SIDE_OLD].calls;
    uint64_t new_calls = contest->totals[SIDE_NEW].calls;
    *series->pairing->iterations = old_calls < new_calls ? old_calls : new_calls;
    if (old_calls != new_calls)
        *contest = started_anew(series->pool, contest);
    return 0;
}

/* Shares the time out among the contests that used it, ends those that have enough, and gives how many go on.
 */
static size_t review_contests(const struct series *series, uint64_t elapsed_ns, size_t were_going)
{
    const struct limits *limits = &series->pairing->limits;
    size_t going = 0;
    double done = 0;

    for (size_t i = 0; i < series->count; i++) {
        struct contest *contest = &series->contests[i];
        if (!contest->is_over) {
            contest->spent_ns += elapsed_ns / were_going;
            contest->is_over = hwt_pairs_of(contest) > 0 && hwt_has_enough(limits, contest);
        }
        going += !contest->is_over;
        done += hwt_share_done(limits, contest);
    }

    if (series->pairing->progress)
        hwt_progress_draw(series->pairing->progress, done);
    return going;
}

static int run_series(const struct series *series)
{
    const struct pairing *pairing = series->pairing;
    uint64_t reviewed_ns = hwt_sys_now();
    uint64_t coin = reviewed_ns | 1; /* its state must not be 0 */
    enum side first = SIDE_OLD;

    int result = 0;
    size_t going = review_contests(series, 0, series->count);
    for (size_t pair = 0; going > 0 && result == 0; pair++) {
        /* Two pairs make a block, which is old-new-new-old or new-old-old-new at random, so that neither a
         * drift nor a periodic disturbance favours one side. A simulation has neither. */
        if (pair % 2 == 0)
            first = hwt_toss(&coin) && !pairing->limits.is_simulated;
        else
            first = !first;

        if (pair == 0 && pairing->iterations && *pairing->iterations == 0)
            result = agree_on_iterations(series);
        else
            result = run_pair(series, first);

        uint64_t now = hwt_sys_now();
        if (result == 0)
            going = review_contests(series, now - reviewed_ns, going);
        reviewed_ns = now;
    }

    for (size_t i = 0; i < series->count; i++)
        for (enum side side = 0; side < SIDES; side++)
            hwt_settle(series->pool, &series->contests[i].totals[side]);
    if (result == 0 && series->pool->failed)
        return OUT_OF_MEMORY(series->error);
    return result;
}

/* One sample of a series of one contest, outside any pair. The time is 0 if it failed. */
static int time_iteration(const struct series *series, enum side side, long double *iteration_ns)
{
    struct pool scratch = {};
    struct result *sample = nullptr;
    series->contests->is_over = false;
    int result = take_turn(series, side, &scratch, &sample);

    *iteration_ns = result == 0 && !series->contests->failure ? sample->duration.value : 0;
    series->contests->is_over = true;
    hwt_pool_free(&scratch);
    return result;
}

/* Whether a side's iterations cost more in a long sample than they usually do. So they may on a machine that
 * has just slowed down, so that must hold each time, and mostly against a brief sample in between too. */
static int find_amortised_cost(const struct series *brief, const struct series *lengthy, enum side side,
                               double usual_ns, bool *is_found)
{
    enum { TRIES = 3 };
    int above_brief = 0;
    *is_found = false;

    for (int try = 0; try < TRIES; try++) {
        long double long_ns = 0;
        long double brief_ns = 0;
        int result = time_iteration(lengthy, side, &long_ns);
        if (result != 0 || long_ns <= (1 + STALLS_EFFECT) * usual_ns)
            return result;

        result = time_iteration(brief, side, &brief_ns);
        if (result != 0 || brief->contests->failure)
            return result;
        above_brief += long_ns > (1 + STALLS_EFFECT) * brief_ns;
    }

    *is_found = 2 * above_brief > TRIES;
    return 0;
}

/* Batches have equal numbers of iterations, so their mean is true. A sample of a fixed time has few
 * iterations just when it meets a rare cost, which their mean would make too much of. */
static double usual_time_of(const struct series *series, const struct result *total)
{
    if (series->pairing->limits.samples_are_batches)
        return (double)total->duration.value;
    return hwt_median(series->pool, total->duration.samples);
}

/* Long enough for a tail's worth of iterations too, if patience allows. 0 if that is no more than a few. */
static uint64_t long_length_for(const struct pairing *pairing, const struct contest *contest)
{
    constexpr int SHARES_OF_PATIENCE = 8;
    double iteration_ns = (double)contest->totals[SIDE_NEW].duration.value;
    double most_ns = (double)pairing->limits.patience_ns / SHARES_OF_PATIENCE;

    double length_ns = fmin(iteration_ns * (double)hwt_calls_for_a_tail(), most_ns);
    length_ns = fmax(length_ns, (double)pairing->long_sample_ns);
    return length_ns > 2 * iteration_ns ? (uint64_t)length_ns : 0;
}

/* Each sample starts a benchmark afresh, so brief ones may all end before its first flush or rehash. Unless a
 * contest is slower already, each side gets one long sample. If that shows more, it is run again with long
 * ones only. */
static int check_length(const struct series *all, struct contest *contest)
{
    struct pairing pairing = *all->pairing;
    pairing.limits.samples_are_batches = false;
    struct series brief = *all;
    brief.pairing = &pairing;
    brief.contests = contest;
    brief.count = 1;

    struct series lengthy = brief;
    lengthy.length_ns = long_length_for(&pairing, contest);
    if (contest->failure || lengthy.length_ns == 0 || hwt_pairs_of(contest) == 0)
        return 0;
    enum verdict verdict = hwt_standing_of(pairing.limits.rules, contest->totals).verdict;
    if (!hwt_passes(verdict) && verdict != VERDICT_INCONCLUSIVE)
        return 0;

    bool is_found = false;
    int result = 0;
    for (enum side side = 0; side < SIDES && !is_found && result == 0; side++)
        result = find_amortised_cost(&brief, &lengthy, side, usual_time_of(all, &contest->totals[side]),
                                     &is_found);
    if (result != 0 || !is_found)
        return result;

    *contest = started_anew(all->pool, contest);
    return run_series(&lengthy);
}

int hwt_run_paired(const struct pairing *pairing, struct pool *pool, struct contest *contests, size_t count,
                   hwtally_error *error)
{
    struct series series = {
        .pairing = pairing, .pool = pool, .contests = contests, .count = count, .error = error};
    int result = run_series(&series);

    for (size_t i = 0; i < count && result == 0 && pairing->long_sample_ns; i++)
        result = check_length(&series, &contests[i]);
    return result;
}

void hwt_compare_contest(struct comparison *comparison, const struct contest *contest, const char *cause)
{
    const struct result *totals = contest->totals;
    if (contest->failure)
        cause = contest->failure;
    else if (hwt_pairs_of(contest) > 0 || hwt_is_skipped(contest))
        cause = nullptr;

    if (cause)
        hwt_refuse_results(comparison, &totals[SIDE_OLD], &totals[SIDE_NEW], cause);
    else
        hwt_compare_results(comparison, &totals[SIDE_OLD], &totals[SIDE_NEW]);
}
