/* Whatever comes from the ledger may be damaged, so any index is brought into range first. */
#include "region/share_result.h"

/* ---- Figures ---- */

static struct figure labels_of(struct ledger *ledger, const struct ledger_event *event)
{
    const char *name = hwt_ledger_text(ledger, event->name);
    const char *unit = hwt_ledger_text(ledger, event->unit);
    struct quantity quantity = event->quantity;
    quantity.dimension %= DIMENSIONS;

    return (struct figure){.name = name ? name : "",
                           .unit = unit ? unit : "",
                           .quantity = quantity,
                           .reason = hwt_ledger_text(ledger, event->reason),
                           .mode = (enum mode)(event->mode % MODE_COUNT),
                           .source = (enum source)(event->source % SOURCE_COUNT)};
}

/* The event's, with the mark of an interruption if one has hit any of the share's calls. */
static struct scaling scaling_of(const struct ledger_event *event, const struct figure *labels,
                                 const struct share *share)
{
    struct scaling scaling = hwt_load_scaling(&event->scaling);
    bool is_available = !(scaling.flags & SCALING_UNAVAILABLE);
    if (is_available && hwt_share_mishaps(share, MISHAP_INTERRUPTED) && labels->source == SOURCE_PERF)
        scaling.flags |= SCALING_INTERRUPTED;
    return scaling;
}

static struct figure figure_of_reading(const struct figure *labels, const struct scaling *scaling,
                                       struct reading reading)
{
    hwtally_value value;
    hwt_value_of(scaling, reading, &value);
    return hwt_figure_of(labels, scaling, &value);
}

/* Why the totals lack some call, or nullptr. */
static const char *why_partial(const struct share *share)
{
    if (hwt_share_mishaps(share, MISHAP_ENDED_ELSEWHERE))
        return "a call was ended on another thread, so what it took is not known";
    if (hwt_share_mishaps(share, MISHAP_LEFT_OPEN))
        return "a call was still open when the one around it ended, so what it took is not known";
    if (share->now->is_open)
        return "a call was still open when its worker ended or the report was written";
    return nullptr;
}

static bool has_self(const struct claimed_worker *worker, const struct share *share)
{
    if (share->now->self_is_unknown || (share->before && share->before->self_is_unknown))
        return false;
    return worker->source.record->kind == RESULT_REGION;
}

/* The share's reading less those of the regions nested in it. */
static struct reading self_reading(const struct share *share, size_t slot, size_t reading_count)
{
    struct reading reading = hwt_share_reading(share, slot, reading_count);
    for (const struct share *child = share->first_child; child; child = child->next_sibling)
        reading = hwt_reading_plus(reading, EDGE_OPENING, hwt_share_reading(child, slot, reading_count));
    return reading;
}

static struct figure figure_of(const struct claimed_worker *worker, const struct share *share, size_t slot)
{
    const struct worker_source *source = &worker->source;
    const struct ledger_event *event = &source->record->events[slot];
    struct figure labels = labels_of(source->ledger, event);
    struct scaling scaling = scaling_of(event, &labels, share);
    if (!(scaling.flags & SCALING_UNAVAILABLE) && why_partial(share)) {
        scaling.flags |= SCALING_INCOMPLETE;
        labels.reason = why_partial(share);
    }

    struct figure figure =
        figure_of_reading(&labels, &scaling, hwt_share_reading(share, slot, source->reading_count));
    struct figure self =
        figure_of_reading(&labels, &scaling, self_reading(share, slot, source->reading_count));
    figure.has_self = has_self(worker, share) && hwt_has_value(&self);
    figure.self = self.value < figure.value ? self.value : figure.value;
    return figure;
}

static struct figure duration_of(const struct claimed_worker *worker, const struct share *share)
{
    if (worker->source.record->is_simulated)
        return hwt_no_duration();

    uint64_t nested_ns = 0;
    for (const struct share *child = share->first_child; child; child = child->next_sibling)
        nested_ns += hwt_share_wall_ns(child);

    uint64_t wall_ns = hwt_share_wall_ns(share);
    struct figure duration = hwt_duration_of(wall_ns);
    duration.has_self = has_self(worker, share);
    duration.self = wall_ns > nested_ns ? wall_ns - nested_ns : 0;
    if (why_partial(share))
        hwt_make_partial(&duration, why_partial(share));
    return duration;
}

/* ---- Single calls ---- */

struct worker hwt_worker_of(struct pool *pool, const struct ledger_worker *record)
{
    uint32_t threads = LOAD(record->threads);
    if (threads > 1)
        return (struct worker){hwt_pool_text(pool, "%u threads of %d", threads, record->pid), record->pid, 0};
    return (struct worker){hwt_pool_text(pool, "%.15s-%d", record->thread_name, record->tid), record->pid,
                           record->tid};
}

static void subtract_buckets(struct pool *pool, const struct share *share, size_t reading_count,
                             struct call_times *times)
{
    const struct bucket *now = hwt_state_buckets(share->now, reading_count);
    times->buckets = POOL_ARRAY(pool, struct bucket, share->now->bucket_count);

    for (size_t i = 0; times->buckets && i < share->now->bucket_count; i++) {
        uint64_t calls = hwt_calls_since(share->before, reading_count, now[i]);
        if (calls)
            times->buckets[times->bucket_count++] = (struct bucket){now[i].index, calls};
    }
}

/* The entry's extremes are exact, and are the share's too if they came within it. Otherwise they only bound
 * what the buckets say. */
static void set_extremes(const struct share *share, struct call_times *times)
{
    const struct entry_totals *now = &share->now->totals;
    uint64_t least_ns = hwt_duration_at_rank(times, 1);
    uint64_t most_ns = hwt_duration_at_rank(times, hwt_calls_in_buckets(times->buckets, times->bucket_count));

    bool has_all_calls = !share->before || hwt_calls_timed(share->before) == 0;
    if (has_all_calls || now->most_ns > share->before->totals.most_ns || most_ns > now->most_ns)
        most_ns = now->most_ns;
    if (has_all_calls || now->least_ns < share->before->totals.least_ns || least_ns < now->least_ns)
        least_ns = now->least_ns;
    if (most_ns < now->least_ns)
        most_ns = now->least_ns;

    times->percentiles_ns[PERCENTILE_MIN] = least_ns < most_ns ? least_ns : most_ns;
    times->percentiles_ns[PERCENTILE_MAX] = most_ns;
    times->has_percentiles = true;
}

/* The entry knows only that some call lost its counters, so each may be the one. */
static void add_events_of_call(struct pool *pool, const struct worker_source *source,
                               const struct share *share, const struct slow_record *record,
                               struct slow_call *call)
{
    call->events = POOL_ARRAY(pool, struct call_event, source->reading_count);
    for (size_t slot = 0; call->events && slot < source->reading_count; slot++) {
        const struct ledger_event *event = &source->record->events[slot];
        struct figure labels = labels_of(source->ledger, event);
        struct scaling scaling = scaling_of(event, &labels, share);
        if (scaling.flags & SCALING_UNAVAILABLE)
            continue;

        struct figure figure = figure_of_reading(&labels, &scaling, record->readings[slot]);
        call->events[call->event_count++] =
            (struct call_event){figure.name, (double)figure.value, figure.status};
    }
}

static void add_slow_calls(struct pool *pool, const struct worker_source *source, const struct share *share,
                           struct call_times *times)
{
    size_t count = share->slowest.count < SLOWEST_KEPT ? share->slowest.count : SLOWEST_KEPT;
    times->slowest = POOL_ARRAY(pool, struct slow_call, count);
    if (!times->slowest || count == 0)
        return;

    uint64_t origin_ns = LOAD(hwt_ledger_head(source->ledger)->began_ns);
    const char *worker = hwt_worker_of(pool, source->record).name;
    for (size_t i = 0; i < count; i++) {
        const struct slow_record *record = &share->slowest.items[i];
        struct slow_call *call = &times->slowest[times->slow_count++];
        *call = (struct slow_call){.at_ns = record->began_ns > origin_ns ? record->began_ns - origin_ns : 0,
                                   .duration_ns = record->duration_ns,
                                   .number = record->number,
                                   .worker = worker};
        add_events_of_call(pool, source, share, record, call);
    }
}

bool hwt_share_has_statistics(const struct share *share)
{
    return share->now->has_statistics && (!share->before || share->before->has_statistics);
}

static struct call_times *call_times_of(struct pool *pool, const struct worker_source *source,
                                        const struct share *share)
{
    if (!hwt_share_has_statistics(share))
        return nullptr;
    struct call_times *times = POOL_ARRAY(pool, struct call_times, 1);
    if (!times)
        return nullptr;

    subtract_buckets(pool, share, source->reading_count, times);
    add_slow_calls(pool, source, share, times);
    if (times->bucket_count)
        set_extremes(share, times);
    hwt_call_times_settle(times);
    return times;
}

/* ---- The whole ---- */

/* Looks among the shares nested in `within`, and deeper inside those that the exit ended too. */
static bool is_begun_again(const char *name, const struct share *within)
{
    for (const struct share *child = within->first_child; child; child = child->next_sibling) {
        if (strcmp(child->name, name) == 0)
            return true;
        if (hwt_share_mishaps(child, MISHAP_ENDED_BY_EXIT) && is_begun_again(name, child))
            return true;
    }
    return false;
}

bool hwt_share_looks_unended(const struct share *share)
{
    return hwt_share_mishaps(share, MISHAP_ENDED_BY_EXIT) && is_begun_again(share->name, share);
}

static const char *warning_for(const struct share *share)
{
    if (hwt_share_mishaps(share, MISHAP_ENDED_FIRST))
        return "a call ended before one that was begun inside it, and includes that one's work so far";
    if (hwt_share_looks_unended(share))
        return "a call was never ended, and includes all that its thread did afterwards";
    return nullptr;
}

void hwt_share_into_result(struct pool *pool, const struct claimed_worker *worker, const struct share *share,
                           struct result *result)
{
    result->calls = hwt_share_calls(share);
    result->warning = warning_for(share);
    result->items = share->now->amounts.items - (share->before ? share->before->amounts.items : 0);
    result->bytes = share->now->amounts.bytes - (share->before ? share->before->amounts.bytes : 0);
    result->times = call_times_of(pool, &worker->source, share);

    result->duration = duration_of(worker, share);
    result->figure_count = worker->source.event_count;
    for (size_t slot = 0; slot < result->figure_count; slot++)
        result->figures[slot] = figure_of(worker, share, slot);
}
