#include "run/paired.h"

#include "result/accumulate.h"
#include "result/statistics.h"
#include "sys/clock.h"

#include <math.h>

enum { MOST_PAIRS = 100000, LONGEST_OVERRUN = 4 };

static int run_pair(const struct pairing *pairing, bool new_first, struct pool *pool, struct result totals[2],
                    hwtally_error *error)
{
    struct pool scratch = {0};
    int result = 0;
    for (int turn = 0; turn < 2 && result == 0; turn++) {
        int side = turn ^ new_first;
        struct result sample = {0};
        result = pairing->sample(pairing->context, side, &scratch, &sample, error);
        if (result == 0 && !scratch.failed)
            hwt_accumulate(pool, &totals[side], &sample, ACCUMULATE_AS_SAMPLE);
    }
    if (result == 0 && (scratch.failed || pool->failed))
        result = OUT_OF_MEMORY(error);
    hwt_pool_free(&scratch);
    return result;
}

/* The moments for a verdict are fixed in advance: certain numbers of pairs, where only a verdict that more
 * samples could not change is taken, and the end of the budget and its doublings. */
static bool has_enough(const struct pairing *pairing, const struct result totals[2], size_t pairs,
                       uint64_t elapsed, uint64_t *budget)
{
    if (pairing->pairs)
        return pairs >= pairing->pairs;
    struct rules rules = *pairing->rules;
    rules.interim = elapsed < *budget || pairs < hwt_fewest_pairs(&rules);
    if (rules.interim)
        return hwt_is_time_to_look(pairs) &&
               (hwt_is_decided(&rules, &totals[0], &totals[1]) || pairs > MOST_PAIRS);
    *budget = 2 * elapsed;
    return elapsed >= LONGEST_OVERRUN * pairing->budget_ns || hwt_is_decided(&rules, &totals[0], &totals[1]);
}

int hwt_run_paired(const struct pairing *pairing, struct pool *pool, struct result totals[2],
                   hwtally_error *error)
{
    uint64_t start = hwt_sys_now();
    uint64_t budget = pairing->budget_ns;
    uint64_t coin = start | 1;
    bool new_first = false;
    for (size_t pairs = 1;; pairs++) {
        /* Blocks of old-new-new-old or new-old-old-new, at random: neither drift nor a rhythm favours a side.
         */
        new_first = pairs % 2 ? hwt_toss(&coin) : !new_first;
        int result = run_pair(pairing, new_first, pool, totals, error);
        if (result != 0)
            return result;
        uint64_t elapsed = hwt_sys_now() - start;
        if (has_enough(pairing, totals, pairs, elapsed, &budget))
            break;
        double needed = (double)(pairing->pairs ? pairing->pairs : hwt_fewest_pairs(pairing->rules));
        if (pairing->progress)
            pairing->progress(
                pairing->progress_context,
                fmin((double)pairs / needed, pairing->pairs ? 1 : (double)elapsed / (double)budget));
    }
    hwt_settle(pool, &totals[0]);
    hwt_settle(pool, &totals[1]);
    return pool->failed ? OUT_OF_MEMORY(error) : 0;
}
