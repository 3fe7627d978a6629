/* Adds results up figure by figure. Besides the values it merges each figure's status, mode and reason, so
 * that a total never claims to be more complete than its parts. */
#include "result/accumulate.h"

#include "result/statistics.h"

static void copy_labels(struct pool *pool, struct figure *total, const struct figure *part)
{
    total->name = hwt_pool_label(pool, part->name);
    total->unit = hwt_pool_label(pool, part->unit);
    total->quantity = part->quantity;
}

/* The figure of the total that a part's figure adds to, which is created if need be. nullptr if the pool
 * fails. If a part repeats a name, as when one event was asked for twice, each repeat gets a figure of its
 * own. */
static struct figure *find_or_add_figure(struct pool *pool, struct result *total, const struct figure *part,
                                         size_t index)
{
    bool is_first_part = total->parts == 1;
    struct figure *found = is_first_part ? nullptr : hwt_find_figure(total, part, index);

    /* Skip the figures that this part has added to already. */
    while (found && found->last_part == total->parts) {
        size_t skipped = (size_t)(found + 1 - total->figures);
        struct result rest = {.figures = found + 1, .figure_count = total->figure_count - skipped};
        found = hwt_find_figure(&rest, part, 0);
    }
    if (found)
        return found;

    struct figure *added = POOL_APPEND(pool, total->figures, total->figure_count);
    if (added)
        copy_labels(pool, added, part);
    return added;
}

static void widen_spread(struct pool *pool, struct figure *total, long double value, const char *worker)
{
    if (!total->spread)
        total->spread = POOL_ARRAY(pool, struct spread, 1);
    struct spread *spread = total->spread;
    if (!spread)
        return;

    if (spread->workers == 0 || value < spread->min) {
        spread->min = value;
        spread->min_worker = worker;
    }
    if (spread->workers == 0 || value > spread->max) {
        spread->max = value;
        spread->max_worker = worker;
    }
    spread->sum += value;
    spread->workers++;
}

/* For a part that has a value. The total takes the least trustworthy status and the lowest coverage. */
static void merge_labels(struct pool *pool, struct figure *total, const struct figure *part)
{
    if (!hwt_has_value(total)) {
        total->status = part->status;
        total->mode = part->mode;
        total->source = part->source;
        total->coverage = part->coverage;
        total->has_self = part->has_self;
        if (total->idle)
            total->reason = nullptr;
        total->idle = false;
    }

    if (part->mode != total->mode) {
        total->mode = MODE_ALL;
        total->status = HWTALLY_PARTIAL;
        total->reason = "some of it was counted in user mode only";
    }

    if (!total->reason)
        total->reason = hwt_pool_label(pool, part->reason);
    total->status = hwt_weaker(total->status, part->status);
    if (part->source > total->source)
        total->source = part->source;
    if (part->coverage < total->coverage)
        total->coverage = part->coverage;
    total->has_self &= part->has_self;
}

/* For a part that has no value. An idle part had nothing to count, so the total does not lack it, and its
 * reason gives way to any other. */
static void merge_missing_value(struct pool *pool, struct figure *total, const struct figure *part)
{
    if (part->idle) {
        total->parts++;
        if (hwt_has_value(total))
            return;
    }

    if (!total->reason || (total->idle && !part->idle)) {
        total->reason = hwt_pool_label(pool, part->reason);
        total->idle = part->idle;
    }
    if (!hwt_has_value(total) && part->status > total->status)
        total->status = part->status;
}

static long double combined(const struct figure *total, long double so_far, long double more)
{
    if (hwt_is_peak(total))
        return more > so_far ? more : so_far;
    return so_far + more;
}

static void accumulate_figure(struct pool *pool, struct figure *total, const struct figure *part,
                              const char *worker, unsigned flags)
{
    if (!hwt_has_value(part)) {
        merge_missing_value(pool, total, part);
        return;
    }

    merge_labels(pool, total, part);
    total->parts++;
    total->value = combined(total, total->value, part->value);
    total->self = combined(total, total->self, part->self);
    total->running_ns += part->running_ns;

    if (flags & ACCUMULATE_SPREAD)
        widen_spread(pool, total, part->value, worker);
    if (flags & ACCUMULATE_AS_SAMPLE)
        hwt_add_sample(pool, &total->samples, (double)part->value);
}

/* A copy of a part's figure for the list of workers. It reuses the total's strings where they are equal. */
static struct figure workers_figure(struct pool *pool, const struct figure *total, const struct figure *part)
{
    struct figure figure = *part;
    figure.name = total->name;
    figure.unit = total->unit;
    figure.samples = (struct samples){};
    figure.spread = nullptr;

    if (part->reason && total->reason && strcmp(part->reason, total->reason) == 0)
        figure.reason = total->reason;
    else
        figure.reason = hwt_pool_label(pool, part->reason);
    return figure;
}

static struct result *add_worker(struct pool *pool, struct result *total, const struct result *part)
{
    struct figure *figures = POOL_ARRAY(pool, struct figure, part->figure_count);
    if (!figures)
        return nullptr;
    struct result *worker = POOL_APPEND(pool, total->workers, total->worker_count);
    if (!worker)
        return nullptr;

    *worker = *part;
    worker->path = total->path;
    worker->depth = total->depth;
    worker->figures = figures;
    worker->warning = nullptr;
    worker->skipped = nullptr;
    worker->profile = nullptr;
    worker->first_half = nullptr;
    worker->times = hwt_call_times_summary(pool, part->times);
    worker->timeline = nullptr;
    worker->workers = nullptr;
    worker->worker_count = 0;
    return worker;
}

static void accumulate_details(struct pool *pool, struct result *total, const struct result *part)
{
    total->parts++;
    if (total->parts == 1)
        total->machine = part->machine;
    if (total->parts == 1 || !hwt_is_per_call(total)) {
        total->items += part->items;
        total->bytes += part->bytes;
    }

    total->calls += part->calls;
    total->has_exit_status |= part->has_exit_status;
    if (total->exit_status == 0)
        total->exit_status = part->exit_status;
    if (!total->warning)
        total->warning = hwt_pool_label(pool, part->warning);
    if (!total->skipped)
        total->skipped = hwt_pool_label(pool, part->skipped);
    if (total->variation < part->variation)
        total->variation = part->variation;
}

/* A total has a profile only if every part has one. */
static void accumulate_profile(struct pool *pool, struct result *total, const struct result *part,
                               unsigned flags)
{
    if (!part->profile)
        total->profile = nullptr;
    else if (total->parts == 1)
        total->profile = POOL_ARRAY(pool, struct profile, 1);
    if (!total->profile)
        return;

    hwt_profile_add(pool, total->profile, part->profile);
    if (flags & ACCUMULATE_AS_SAMPLE)
        total->profile->samples++;
}

/* The percentiles of some of the calls are not those of all, so a total has them only if every part has. */
static void accumulate_times(struct pool *pool, struct result *total, const struct result *part)
{
    if (total->parts == 1) {
        total->times = part->times ? POOL_ARRAY(pool, struct call_times, 1) : nullptr;
    } else if (!total->times || !part->times || total->times->is_summary || part->times->is_summary) {
        total->has_lost_times |= total->times || part->times;
        total->times = nullptr;
    }

    if (total->times)
        hwt_call_times_add(pool, total->times, part->times);
}

/* Several runs have no one first half. */
static void keep_lone_first_half(struct pool *pool, struct result *total, const struct result *part)
{
    total->first_half = nullptr;
    if (total->parts == 1 && part->first_half)
        total->first_half = POOL_ARRAY(pool, double, part->figure_count);
    if (total->first_half)
        memcpy(total->first_half, part->first_half, part->figure_count * sizeof *part->first_half);
}

void hwt_accumulate(struct pool *pool, struct result *total, const struct result *part, unsigned flags)
{
    accumulate_details(pool, total, part);
    accumulate_profile(pool, total, part, flags);
    accumulate_times(pool, total, part);
    keep_lone_first_half(pool, total, part);

    struct result *worker = nullptr;
    if (flags & ACCUMULATE_WORKER)
        worker = add_worker(pool, total, part);

    for (size_t i = 0; i <= part->figure_count; i++) {
        const struct figure *figure = hwt_figure_at(part, i);
        struct figure *sum = &total->duration;
        if (figure != &part->duration)
            sum = find_or_add_figure(pool, total, figure, i - 1);
        if (!sum)
            return;

        sum->last_part = total->parts;
        accumulate_figure(pool, sum, figure, part->worker.name, flags);
        if (worker)
            *hwt_figure_at(worker, i) = workers_figure(pool, sum, figure);
    }
}

static void settle_figure(struct pool *pool, struct figure *figure, const struct result *total)
{
    uint64_t parts = total->parts;
    uint64_t missing = parts - figure->parts;

    if (figure->samples.count) {
        /* Some parts may have no value, such as batches that multiplexing never gave a counter. The value is
         * then estimated from the others. */
        if (missing)
            figure->status = hwt_weaker(figure->status, HWTALLY_ESTIMATED);
        figure->coverage *= (float)figure->parts / (float)parts;
        figure->running_ns /= figure->samples.count;

        /* A command's time is that of its typical run. In all else, what is rare must not vanish. */
        bool is_typical = total->kind == RESULT_COMMAND && hwt_is_time(figure);
        hwt_summarise(pool, figure, is_typical ? CENTRE_MEDIAN : CENTRE_MEAN);
    } else if (missing && hwt_has_value(figure)) {
        const char *cause = figure->reason ? figure->reason : "it was not asked for";
        figure->status = HWTALLY_PARTIAL;
        figure->reason = hwt_pool_text(pool, "%llu of %llu workers could not count it: %s",
                                       (unsigned long long)missing, (unsigned long long)parts, cause);
    }

    if (figure->status > HWTALLY_PARTIAL)
        figure->reason = nullptr;
}

void hwt_settle(struct pool *pool, struct result *total)
{
    for (size_t i = 0; i <= total->figure_count; i++)
        settle_figure(pool, hwt_figure_at(total, i), total);

    if (total->times)
        hwt_call_times_settle(total->times);
    if (total->profile && total->profile->samples)
        hwt_profile_divide(total->profile, total->profile->samples);
}
