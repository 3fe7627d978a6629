/* The order in which the two sides are sampled, and the rule for when to stop. */
#include "run/paired.h"

#include "result/accumulate.h"
#include "result/statistics.h"
#include "sys/clock.h"

#include <math.h>

enum {
    MOST_PAIRS = 100000,
    LONGEST_OVERRUN = 4 /* as a multiple of the budget */
};

/* For simulated counts. */
enum { PAIRS_TO_SHOW_REPEATING = 2, PAIRS_TO_SHOW_CHANGE = 3, PAIRS_FOR_NOISY_COUNTS = 16 };

static int run_pair(const struct pairing *pairing, bool new_first, struct pool *pool, struct result totals[2],
                    hwtally_error *error)
{
    struct pool scratch = {};
    int result = 0;
    for (int turn = 0; turn < 2 && result == 0; turn++) {
        int side = new_first ? 1 - turn : turn;
        struct result sample = {};
        result = pairing->sample(pairing->context, side, &scratch, &sample, error);
        if (result == 0 && !scratch.failed)
            hwt_accumulate(pool, &totals[side], &sample, ACCUMULATE_AS_SAMPLE);
    }

    if (result == 0 && (scratch.failed || pool->failed))
        result = OUT_OF_MEMORY(error);
    hwt_pool_free(&scratch);
    return result;
}

/* Counts that repeat need few pairs, and a change is given one more chance to show that it is only noise.
 * Counts that differ from run to run are sampled as a time would be. */
static bool has_enough_simulated(const struct pairing *pairing, const struct result totals[2], size_t pairs)
{
    struct rules rules = *pairing->rules;
    rules.interim = pairs < PAIRS_FOR_NOISY_COUNTS || pairs < hwt_fewest_pairs(&rules);
    struct standing standing = hwt_standing_of(&rules, &totals[0], &totals[1]);

    if (standing.noise == 0)
        return pairs >= (standing.verdict == VERDICT_SAME ? PAIRS_TO_SHOW_REPEATING : PAIRS_TO_SHOW_CHANGE);
    if (!hwt_is_time_to_look(pairs))
        return false;
    return standing.verdict != VERDICT_INCONCLUSIVE || pairs >= LONGEST_OVERRUN * PAIRS_FOR_NOISY_COUNTS;
}

static bool is_decided(const struct rules *rules, const struct result totals[2])
{
    return hwt_standing_of(rules, &totals[0], &totals[1]).verdict != VERDICT_INCONCLUSIVE;
}

/* Asking for a verdict after every pair would raise false alarms, so the moments to ask are fixed in advance.
 * Before the deadline they are certain numbers of pairs, and only a verdict that more samples could not
 * change is taken. The deadline is the end of the budget at first, and doubles each time it passes with no
 * verdict. Both times are counted from the start. */
static bool has_enough(const struct pairing *pairing, const struct result totals[2], size_t pairs,
                       uint64_t elapsed_ns, uint64_t *deadline_ns)
{
    if (pairing->pairs)
        return pairs >= pairing->pairs;
    if (pairing->is_simulated)
        return has_enough_simulated(pairing, totals, pairs);

    struct rules rules = *pairing->rules;
    rules.interim = elapsed_ns < *deadline_ns || pairs < hwt_fewest_pairs(&rules);
    if (rules.interim) {
        if (!hwt_is_time_to_look(pairs))
            return false;
        return pairs > MOST_PAIRS || is_decided(&rules, totals);
    }

    *deadline_ns = 2 * elapsed_ns;
    if (elapsed_ns >= LONGEST_OVERRUN * pairing->budget_ns)
        return true;
    return is_decided(&rules, totals);
}

/* Unless the number of pairs is fixed, a run needs both enough pairs and enough time. */
static double share_done(const struct pairing *pairing, size_t pairs, uint64_t elapsed_ns,
                         uint64_t deadline_ns)
{
    if (pairing->pairs)
        return (double)pairs / (double)pairing->pairs;
    if (pairing->is_simulated)
        return (double)pairs / (double)(pairs + 1);

    double share_of_pairs = (double)pairs / (double)hwt_fewest_pairs(pairing->rules);
    double share_of_time = (double)elapsed_ns / (double)deadline_ns;
    return fmin(share_of_pairs, share_of_time);
}

/* Each side runs once with as many iterations as it finds enough, and the fewer then serve for both: the more
 * could take the dearer side hours. If the two agree, those runs are the first pair. */
static int agree_on_iterations(const struct pairing *pairing, struct pool *pool, struct result totals[2],
                               size_t *pairs, hwtally_error *error)
{
    struct result trials[2] = {totals[0], totals[1]};
    int result = run_pair(pairing, false, pool, trials, error);
    if (result != 0)
        return result;

    *pairing->iterations = trials[0].calls < trials[1].calls ? trials[0].calls : trials[1].calls;
    if (trials[0].calls == trials[1].calls) {
        memcpy(totals, trials, sizeof trials);
        *pairs = 1;
    }
    return 0;
}

int hwt_run_paired(const struct pairing *pairing, struct pool *pool, struct result totals[2],
                   hwtally_error *error)
{
    uint64_t start_ns = hwt_sys_now();
    uint64_t deadline_ns = pairing->budget_ns;
    uint64_t coin = start_ns | 1; /* its state must not be 0 */
    bool new_first = false;

    size_t pairs = 0;
    if (pairing->iterations && *pairing->iterations == 0) {
        int result = agree_on_iterations(pairing, pool, totals, &pairs, error);
        if (result != 0)
            return result;
    }

    while (pairs == 0 || !has_enough(pairing, totals, pairs, hwt_sys_now() - start_ns, &deadline_ns)) {
        if (pairs > 0 && pairing->progress)
            pairing->progress(pairing->progress_context,
                              share_done(pairing, pairs, hwt_sys_now() - start_ns, deadline_ns));
        pairs++;

        /* Two pairs make a block, which is old-new-new-old or new-old-old-new at random, so that neither a
         * drift nor a periodic disturbance favours one side. A simulation has neither. */
        bool starts_block = pairs % 2 == 1;
        if (starts_block)
            new_first = hwt_toss(&coin) && !pairing->is_simulated;
        else
            new_first = !new_first;

        int result = run_pair(pairing, new_first, pool, totals, error);
        if (result != 0)
            return result;
    }

    hwt_settle(pool, &totals[0]);
    hwt_settle(pool, &totals[1]);
    if (pool->failed)
        return OUT_OF_MEMORY(error);
    return 0;
}
