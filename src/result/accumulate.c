#include "result/accumulate.h"

#include "result/statistics.h"

static void copy_labels(struct pool *pool, struct figure *total, const struct figure *share)
{
    total->name = hwt_pool_label(pool, share->name);
    total->unit = hwt_pool_label(pool, share->unit);
    total->quantity = share->quantity;
}

/* A name that a share repeats, such as one event asked for twice, gets a figure for each time. */
static struct figure *counterpart(struct pool *pool, struct result *total, const struct figure *share,
                                  size_t index)
{
    struct figure *found = total->shares > 1 ? hwt_find_figure(total, share, index) : NULL;
    while (found && found->last_share == total->shares) {
        struct result rest = {.figures = found + 1,
                              .figure_count = total->figure_count - (size_t)(found + 1 - total->figures)};
        found = hwt_find_figure(&rest, share, 0);
    }
    if (found)
        return found;
    found = POOL_APPEND(pool, total->figures, total->figure_count);
    if (found)
        copy_labels(pool, found, share);
    return found;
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

/* A total is no stronger than its weakest part. */
static void merge_labels(struct pool *pool, struct figure *total, const struct figure *share)
{
    if (!hwt_has_value(total)) {
        total->status = share->status;
        total->mode = share->mode;
        total->source = share->source;
        total->coverage = share->coverage;
        total->has_self = share->has_self;
        if (total->idle)
            total->reason = NULL;
        total->idle = false;
    }
    if (share->mode != total->mode) {
        total->mode = MODE_ALL;
        total->status = HWTALLY_PARTIAL;
        total->reason = "some of it was counted in user mode only";
    }
    if (!total->reason)
        total->reason = hwt_pool_label(pool, share->reason);
    total->status = hwt_weaker(total->status, share->status);
    if (share->source > total->source)
        total->source = share->source;
    if (share->coverage < total->coverage)
        total->coverage = share->coverage;
    total->has_self &= share->has_self;
}

static void note_absence(struct pool *pool, struct figure *total, const struct figure *share)
{
    total->shares += share->idle;
    if (hwt_has_value(total) && share->idle)
        return;
    if (!total->reason || (total->idle && !share->idle)) {
        total->reason = hwt_pool_label(pool, share->reason);
        total->idle = share->idle;
    }
    if (!hwt_has_value(total) && share->status > total->status)
        total->status = share->status;
}

static long double combined(const struct figure *total, long double so_far, long double more)
{
    if (total->quantity.traits & TRAIT_TAKES_MAXIMUM)
        return more > so_far ? more : so_far;
    return so_far + more;
}

static void accumulate_figure(struct pool *pool, struct figure *total, const struct figure *share,
                              const char *worker, unsigned flags)
{
    if (!hwt_has_value(share)) {
        note_absence(pool, total, share);
        return;
    }
    merge_labels(pool, total, share);
    total->shares++;
    total->value = combined(total, total->value, share->value);
    total->self = combined(total, total->self, share->self);
    total->running_ns += share->running_ns;
    if (flags & ACCUMULATE_SPREAD)
        widen_spread(pool, total, share->value, worker);
    double *sample =
        flags & ACCUMULATE_AS_SAMPLE ? POOL_APPEND(pool, total->samples.items, total->samples.count) : NULL;
    if (sample)
        *sample = (double)share->value;
}

/* A worker's figure shares its strings with the total's wherever they are the same. */
static struct figure workers_figure(struct pool *pool, const struct figure *total, const struct figure *share)
{
    struct figure figure = *share;
    figure.name = total->name;
    figure.unit = total->unit;
    bool same_reason = share->reason && total->reason && strcmp(share->reason, total->reason) == 0;
    figure.reason = same_reason ? total->reason : hwt_pool_label(pool, share->reason);
    figure.samples = (struct samples){0};
    figure.spread = NULL;
    return figure;
}

static struct result *add_worker(struct pool *pool, struct result *total, const struct result *share)
{
    struct figure *figures = POOL_ARRAY(pool, struct figure, share->figure_count);
    struct result *worker = figures ? POOL_APPEND(pool, total->workers, total->worker_count) : NULL;
    if (!worker)
        return NULL;
    *worker = *share;
    worker->path = total->path;
    worker->depth = total->depth;
    worker->figures = figures;
    worker->warning = NULL;
    worker->workers = NULL;
    worker->worker_count = 0;
    return worker;
}

static void accumulate_details(struct pool *pool, struct result *total, const struct result *share)
{
    if (total->shares++ == 0) {
        total->machine = share->machine;
        total->items = share->items;
        total->bytes = share->bytes;
    }
    total->calls += share->calls;
    total->has_exit_status |= share->has_exit_status;
    if (total->exit_status == 0)
        total->exit_status = share->exit_status;
    if (!total->warning)
        total->warning = hwt_pool_label(pool, share->warning);
}

void hwt_accumulate(struct pool *pool, struct result *total, const struct result *share, unsigned flags)
{
    accumulate_details(pool, total, share);
    struct result *worker = flags & ACCUMULATE_WORKER ? add_worker(pool, total, share) : NULL;
    for (size_t i = 0; i <= share->figure_count; i++) {
        const struct figure *part = hwt_figure_at(share, i);
        struct figure *whole = i ? counterpart(pool, total, part, i - 1) : &total->duration;
        if (!whole)
            return;
        whole->last_share = total->shares;
        accumulate_figure(pool, whole, part, share->worker.name, flags);
        if (worker)
            *hwt_figure_at(worker, i) = workers_figure(pool, whole, part);
    }
}

static void settle_figure(struct pool *pool, struct figure *figure, uint64_t shares)
{
    uint64_t missing = shares - figure->shares;
    if (figure->samples.count) {
        /* Samples that lack a value, such as batches that missed their turn on a counter, are stood in for by
         * the rest. */
        if (missing)
            figure->status = hwt_weaker(figure->status, HWTALLY_ESTIMATED);
        figure->coverage *= (float)figure->shares / (float)shares;
        figure->running_ns /= figure->samples.count;
        hwt_summarise(pool, figure);
    } else if (missing && hwt_has_value(figure)) {
        figure->status = HWTALLY_PARTIAL;
        figure->reason = hwt_pool_text(pool, "%llu of %llu workers could not count it: %s",
                                       (unsigned long long)missing, (unsigned long long)shares,
                                       figure->reason ? figure->reason : "it was not asked for");
    }
    if (figure->status > HWTALLY_PARTIAL)
        figure->reason = NULL;
}

void hwt_settle(struct pool *pool, struct result *total)
{
    for (size_t i = 0; i <= total->figure_count; i++)
        settle_figure(pool, hwt_figure_at(total, i), total->shares);
}
