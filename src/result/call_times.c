/* Histograms add up exactly, so percentiles are worked out again from the sum. They are by nearest rank: the
 * p90 is the least duration that 90% of the calls do not exceed. */
#include "result/call_times.h"

#include <string.h>

const char *const hwt_percentile_names[] = {"min", "median", "p90", "p99", "max"};
const char *const hwt_percentile_keys[] = {"min_ns", "median_ns", "p90_ns", "p99_ns", "max_ns"};

static void add_buckets(struct pool *pool, struct call_times *total, const struct call_times *part)
{
    size_t at = 0;
    for (size_t i = 0; i < part->bucket_count; i++) {
        struct bucket bucket = part->buckets[i];
        while (at < total->bucket_count && total->buckets[at].index < bucket.index)
            at++;
        if (at < total->bucket_count && total->buckets[at].index == bucket.index) {
            total->buckets[at].calls += bucket.calls;
            continue;
        }

        if (!POOL_APPEND(pool, total->buckets, total->bucket_count))
            return;
        memmove(&total->buckets[at + 1], &total->buckets[at], (total->bucket_count - 1 - at) * sizeof bucket);
        total->buckets[at] = bucket;
    }
}

/* The copy takes over the events of the call that it replaces, so that memory does not grow with the number
 * of parts. */
static struct slow_call copy_call(struct pool *pool, const struct slow_call *call, struct slow_call replaced)
{
    struct slow_call copy = *call;
    copy.worker = hwt_pool_label(pool, call->worker);
    copy.events = replaced.events;
    if (replaced.event_count < call->event_count)
        copy.events = POOL_ARRAY(pool, struct call_event, call->event_count);
    if (!copy.events)
        copy.event_count = 0;

    for (size_t i = 0; i < copy.event_count; i++) {
        copy.events[i] = call->events[i];
        copy.events[i].name = hwt_pool_label(pool, call->events[i].name);
    }
    return copy;
}

static void offer_slow_call(struct pool *pool, struct call_times *total, const struct slow_call *call)
{
    if (!total->slowest)
        total->slowest = POOL_ARRAY(pool, struct slow_call, SLOWEST_KEPT);
    if (!total->slowest)
        return;

    if (total->slow_count < SLOWEST_KEPT)
        total->slow_count++;
    else if (call->duration_ns <= total->slowest[SLOWEST_KEPT - 1].duration_ns)
        return;

    size_t at = total->slow_count - 1;
    struct slow_call copy = copy_call(pool, call, total->slowest[at]);
    for (; at > 0 && total->slowest[at - 1].duration_ns < call->duration_ns; at--)
        total->slowest[at] = total->slowest[at - 1];
    total->slowest[at] = copy;
}

void hwt_call_times_add(struct pool *pool, struct call_times *total, const struct call_times *part)
{
    add_buckets(pool, total, part);
    for (size_t i = 0; i < part->slow_count; i++)
        offer_slow_call(pool, total, &part->slowest[i]);
    if (!part->has_percentiles)
        return;

    uint64_t *ours = total->percentiles_ns;
    const uint64_t *theirs = part->percentiles_ns;
    if (!total->has_percentiles)
        memcpy(ours, theirs, sizeof total->percentiles_ns);
    if (theirs[PERCENTILE_MIN] < ours[PERCENTILE_MIN])
        ours[PERCENTILE_MIN] = theirs[PERCENTILE_MIN];
    if (theirs[PERCENTILE_MAX] > ours[PERCENTILE_MAX])
        ours[PERCENTILE_MAX] = theirs[PERCENTILE_MAX];
    total->has_percentiles = true;
    total->is_summary = part->is_summary;
}

const struct call_event *hwt_find_call_event(const struct slow_call *call, const char *name, size_t hint)
{
    if (hint < call->event_count && strcmp(call->events[hint].name, name) == 0)
        return &call->events[hint];

    for (size_t i = 0; i < call->event_count; i++)
        if (strcmp(call->events[i].name, name) == 0)
            return &call->events[i];
    return nullptr;
}

uint64_t hwt_calls_in_buckets(const struct bucket *buckets, size_t count)
{
    uint64_t calls = 0;
    for (size_t i = 0; i < count; i++)
        calls += buckets[i].calls;
    return calls;
}

uint64_t hwt_duration_at_rank(const struct call_times *times, uint64_t rank)
{
    const struct bucket *bucket = times->buckets;
    const struct bucket *last = &times->buckets[times->bucket_count - 1];
    for (uint64_t passed = bucket->calls; passed < rank && bucket < last; passed += bucket->calls)
        bucket++;

    /* The slowest calls are known exactly. */
    uint64_t from_top = hwt_calls_in_buckets(times->buckets, times->bucket_count) - rank;
    if (from_top < times->slow_count && hwt_bucket_of(times->slowest[from_top].duration_ns) == bucket->index)
        return times->slowest[from_top].duration_ns;
    return hwt_bucket_middle_ns(bucket->index);
}

uint64_t hwt_rank_of(enum percentile which, uint64_t calls)
{
    static const unsigned percents[PERCENTILES] = {0, 50, 90, 99, 100};

    /* In two parts, so that the product cannot overflow. */
    uint64_t rank = calls / 100 * percents[which] + (calls % 100 * percents[which] + 99) / 100;
    return rank ? rank : 1;
}

static uint64_t within_extremes(const struct call_times *times, uint64_t duration_ns)
{
    if (duration_ns < times->percentiles_ns[PERCENTILE_MIN])
        return times->percentiles_ns[PERCENTILE_MIN];
    if (duration_ns > times->percentiles_ns[PERCENTILE_MAX])
        return times->percentiles_ns[PERCENTILE_MAX];
    return duration_ns;
}

void hwt_call_times_settle(struct call_times *times)
{
    if (times->bucket_count == 0)
        return;

    uint64_t calls = hwt_calls_in_buckets(times->buckets, times->bucket_count);
    for (enum percentile which = PERCENTILE_MEDIAN; which < PERCENTILE_MAX; which++) {
        /* A bucket's middle may be above one of the slowest calls that shares it. */
        uint64_t duration_ns = within_extremes(times, hwt_duration_at_rank(times, hwt_rank_of(which, calls)));
        uint64_t below_ns = times->percentiles_ns[which - 1];
        times->percentiles_ns[which] = duration_ns > below_ns ? duration_ns : below_ns;
    }
}

struct call_times *hwt_call_times_summary(struct pool *pool, const struct call_times *times)
{
    if (!times || !times->has_percentiles)
        return nullptr;
    struct call_times *summary = POOL_ARRAY(pool, struct call_times, 1);
    if (!summary)
        return nullptr;

    *summary = (struct call_times){.has_percentiles = true, .is_summary = true};
    memcpy(summary->percentiles_ns, times->percentiles_ns, sizeof summary->percentiles_ns);
    return summary;
}
