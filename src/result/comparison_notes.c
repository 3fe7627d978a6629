/* The most telling remark on a row comes first, and a pass adds what it may have missed. */
#include "result/comparison_notes.h"

#include <math.h>

/* Advice for when a change is too noisy to rely on, or the duration's too small. nullptr if there is none. */
static const char *note_on_time(const struct compared *row, const struct rules *rules)
{
    if (!row->changes || !hwt_has_value(&row->before->duration))
        return nullptr;
    if (row->verdict == VERDICT_SAME || row->verdict == VERDICT_CANNOT_COMPARE)
        return nullptr;

    const struct change *time = &row->changes[0];
    if (row->verdict == VERDICT_INCONCLUSIVE) {
        if (time->verdict == VERDICT_NOT_JUDGED)
            return "too noisy to tell; measure for longer, or raise --threshold";
        if (time->has_centres)
            return "too noisy to tell; measure for longer, raise --threshold, or count with --sim";
        return "one measurement of time shows only gross changes; repeat it, or count with --sim";
    }

    bool is_small = fabs(hwt_deciding_effect(time)->middle) < LAYOUT_EFFECT;
    if (time->verdict == row->verdict && is_small && rules->design != DESIGN_SAVED)
        return "a difference in time under 3% can come from the layout of code or data alone; "
               "--sim counts the work itself";
    return nullptr;
}

/* nullptr unless the row's verdict rests on means alone. */
static const char *note_on_tail(const struct compared *row)
{
    if (!row->only_tail)
        return nullptr;
    if (row->verdict == VERDICT_INCONCLUSIVE)
        return "the typical run is no slower, but some took far longer, too few to tell whether that is the "
               "code's doing; measure for longer";
    if (row->verdict == VERDICT_FASTER)
        return "only the tail moved: the typical run is no faster, but the mean is";
    return "only the tail moved: the typical run is not clearly slower, but the mean is";
}

/* For simulated counts that may not repeat. nullptr for any others. */
static const char *note_on_noise(struct pool *pool, const struct compared *row)
{
    if (row->noise == 0 || row->verdict == VERDICT_CANNOT_COMPARE)
        return nullptr;

    if (hwt_leading_figure(row->before)->samples.count > 1 ||
        hwt_leading_figure(row->after)->samples.count > 1)
        return hwt_pool_text(pool, "the counts do not repeat: runs of one side differ by up to %.2g%%",
                             100 * row->noise);
    if (row->verdict == VERDICT_INCONCLUSIVE)
        return "the program uses threads or random numbers, so its counts may not repeat; `compare` and "
               "`stat -r` find out";
    return nullptr;
}

static bool is_simulated_benchmark(const struct result *result)
{
    return result->kind == RESULT_BENCHMARK && hwt_leading_figure(result)->source == SOURCE_VALGRIND;
}

static bool judges_a_total(const struct compared *row)
{
    for (size_t i = 0; i < row->change_count; i++) {
        const struct change *change = &row->changes[i];
        if (change->verdict != VERDICT_NOT_JUDGED &&
            (change->reason ||
             !(change->before->quantity.traits & (TRAIT_IS_PERCENTILE | TRAIT_IS_PER_AMOUNT))))
            return true;
    }
    return false;
}

static const char *main_note(struct pool *pool, const struct compared *row, const struct rules *rules)
{
    if (row->verdict == VERDICT_NOT_JUDGED)
        return "none of the events to be judged was measured";

    if (note_on_tail(row))
        return note_on_tail(row);
    if (row->after->warning)
        return row->after->warning;
    if (row->before->warning)
        return row->before->warning;

    if (!hwt_is_per_call(row->before) && row->before->calls != row->after->calls && judges_a_total(row))
        return "the number of calls differs, and it is the totals that are compared";
    if (is_simulated_benchmark(row->before) && row->before->calls != row->after->calls)
        return "the two sides ran different numbers of iterations; --iterations or `compare` makes them the "
               "same";

    const char *note = note_on_noise(pool, row);
    return note ? note : note_on_time(row, rules);
}

const char *hwt_note_on_row(struct pool *pool, const struct compared *row, const struct rules *rules)
{
    const char *note = main_note(pool, row, rules);
    if (row->unseen_tail <= RAREST_TAIL)
        return note;

    return hwt_pool_text(pool,
                         "%s%sthere were few %s, so a rare cost that falls on under %.0f%% of them could "
                         "have been missed",
                         note ? note : "", note ? "; " : "",
                         row->before->kind == RESULT_COMMAND ? "runs" : "iterations",
                         ceil(100 * row->unseen_tail));
}
