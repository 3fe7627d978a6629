/* Asking for a verdict after every pair would raise false alarms, so the moments to ask are fixed in advance.
 * At certain numbers of pairs, only a verdict that more samples could not change is taken. The first deadline
 * is the end of the budget, and each is twice as late as the last. Any pass is taken at a deadline, and any
 * "slower" at the first and the last. */
#include "run/stopping.h"

#include <math.h>

/* An unclear contest goes on for this many times the budget, and this many times the pairs that it takes to
 * see a tail. That is enough of a tail's runs to tell them from chance. */
enum { OVERRUN = 4 };
enum { FIRST_LOOK = 8, MOST_PAIRS = 100000 };

/* For simulated counts. */
enum { PAIRS_TO_SHOW_REPEATING = 2, PAIRS_TO_SHOW_CHANGE = 3, PAIRS_FOR_NOISY_COUNTS = 16 };

size_t hwt_calls_for_a_tail(void)
{
    return (size_t)ceil(log1p(-hwt_unseen_tail(1)) / log1p(-RAREST_TAIL));
}

/* At each power of two and halfway to the next: 8, 12, 16, 24, 32, 48 and so on. */
static bool is_time_to_look(size_t pairs)
{
    if (pairs < FIRST_LOOK)
        return false;

    size_t odd_part = pairs >> __builtin_ctzl(pairs);
    return odd_part == 1 || odd_part == 3;
}

/* One pair can show a change, but it takes many to show that there is none in the tail. */
static bool is_decided(const struct limits *limits, const struct contest *contest, struct standing standing)
{
    if (!hwt_passes(standing.verdict))
        return standing.verdict != VERDICT_INCONCLUSIVE;
    if (contest->spent_ns >= limits->patience_ns)
        return true;

    if (limits->samples_are_batches)
        return hwt_pairs_of(contest) >= hwt_calls_for_a_tail();
    return standing.unseen_tail <= RAREST_TAIL;
}

/* Counts that repeat need few pairs, and a change is given one more chance to show that it is only noise.
 * Counts that differ from run to run are sampled as a time would be. */
static bool has_enough_simulated(const struct limits *limits, const struct contest *contest)
{
    size_t pairs = hwt_pairs_of(contest);
    struct rules rules = *limits->rules;
    rules.interim = pairs < PAIRS_FOR_NOISY_COUNTS || pairs < hwt_fewest_pairs(&rules);
    struct standing standing = hwt_standing_of(&rules, contest->totals);

    if (standing.noise == 0) {
        if (pairs < (standing.verdict == VERDICT_SAME ? PAIRS_TO_SHOW_REPEATING : PAIRS_TO_SHOW_CHANGE))
            return false;
        return standing.verdict == VERDICT_INCONCLUSIVE || is_decided(limits, contest, standing);
    }

    if (!is_time_to_look(pairs))
        return false;
    if (standing.verdict == VERDICT_INCONCLUSIVE)
        return pairs >= OVERRUN * PAIRS_FOR_NOISY_COUNTS;
    return is_decided(limits, contest, standing);
}

static uint64_t deadline_of(const struct limits *limits, const struct contest *contest)
{
    return contest->deadline_ns ? contest->deadline_ns : limits->budget_ns;
}

static bool has_overrun(const struct limits *limits, const struct contest *contest)
{
    if (contest->spent_ns < OVERRUN * limits->budget_ns)
        return false;

    /* Batches are so short that many more of them are worth the wait. */
    size_t most_pairs = OVERRUN * hwt_calls_for_a_tail() * (limits->samples_are_batches ? OVERRUN : 1);
    return hwt_pairs_of(contest) >= most_pairs || contest->spent_ns >= OVERRUN * limits->patience_ns;
}

bool hwt_has_enough(const struct limits *limits, struct contest *contest)
{
    size_t pairs = hwt_pairs_of(contest);
    if (hwt_is_skipped(contest))
        return true;
    if (limits->pairs)
        return pairs >= limits->pairs;
    if (limits->is_simulated)
        return has_enough_simulated(limits, contest);

    struct rules rules = *limits->rules;
    rules.interim = contest->spent_ns < deadline_of(limits, contest) || pairs < hwt_fewest_pairs(&rules);
    if (rules.interim && !is_time_to_look(pairs))
        return false;

    struct standing standing = hwt_standing_of(&rules, contest->totals);
    if (standing.verdict == VERDICT_SLOWER && !rules.interim && contest->deadline_ns) {
        struct rules stricter = rules;
        stricter.interim = true;
        standing = hwt_standing_of(&stricter, contest->totals);
    }
    if (pairs > MOST_PAIRS || is_decided(limits, contest, standing))
        return true;
    if (rules.interim)
        return false;

    contest->deadline_ns = 2 * contest->spent_ns;
    if (contest->spent_ns < limits->patience_ns && contest->deadline_ns > limits->patience_ns)
        contest->deadline_ns = limits->patience_ns;
    return has_overrun(limits, contest);
}

double hwt_share_done(const struct limits *limits, const struct contest *contest)
{
    double pairs = (double)hwt_pairs_of(contest);
    if (contest->is_over)
        return 1;
    if (limits->pairs)
        return pairs / (double)limits->pairs;
    if (limits->is_simulated)
        return pairs / (pairs + 1);

    /* It needs both enough pairs and enough time. */
    double share_of_time = (double)contest->spent_ns / (double)deadline_of(limits, contest);
    return fmin(1, fmin(pairs / (double)hwt_fewest_pairs(limits->rules), share_of_time));
}
