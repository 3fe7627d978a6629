/* What is read must be in order, since adding it up relies on that. */
#include "load/call_times.h"

static uint64_t duration_field(struct document_reader *reader, json_object *object, const char *key)
{
    return field_as_whole(reader, field_get(object, key), key, LONGEST_CALL_NS + 1);
}

static void read_percentiles(struct document_reader *reader, json_object *object, struct call_times *times)
{
    times->has_percentiles = true;
    for (enum percentile which = 0; which < PERCENTILES; which++) {
        times->percentiles_ns[which] = duration_field(reader, object, hwt_percentile_keys[which]);
        if (which > 0 && times->percentiles_ns[which] < times->percentiles_ns[which - 1])
            field_reject(reader, "per_call", "is not in rising order");
    }
}

static void read_histogram(struct document_reader *reader, json_object *object, struct call_times *times)
{
    /* So that all of the buckets add up within 64 bits. */
    constexpr uint64_t MOST_CALLS = UINT64_C(1) << 53;

    json_object *from = nullptr;
    json_object *calls = nullptr;
    size_t count = field_list(reader, object, "from_ns", BUCKET_COUNT, &from);
    if (field_list(reader, object, "calls", BUCKET_COUNT, &calls) != count || !from || !calls)
        field_reject(reader, "histogram", "must have \"from_ns\" and \"calls\", of the same length");
    if (!reader->has_fault && (count > 0) != times->has_percentiles)
        field_reject(reader, "histogram", "must have calls if and only if there is a \"per_call\"");
    times->buckets = POOL_ARRAY(&reader->document.pool, struct bucket, count);

    for (size_t i = 0; times->buckets && i < count && !reader->has_fault; i++) {
        uint64_t from_ns =
            field_as_whole(reader, json_object_array_get_idx(from, i), "from_ns", LONGEST_CALL_NS + 1);
        struct bucket bucket = {
            hwt_bucket_of(from_ns),
            field_as_whole(reader, json_object_array_get_idx(calls, i), "calls", MOST_CALLS)};
        if (hwt_bucket_least_ns(bucket.index) != from_ns || bucket.calls == 0)
            field_reject(reader, "histogram",
                         "has a bucket that is empty, or has other bounds than hwtally's");
        if (i > 0 && bucket.index <= times->buckets[i - 1].index)
            field_reject(reader, "histogram", "is not in rising order");
        times->buckets[times->bucket_count++] = bucket;
    }
}

static void read_slow_call(struct document_reader *reader, json_object *object, struct slow_call *call)
{
    call->at_ns = duration_field(reader, object, "at_ns");
    call->duration_ns = duration_field(reader, object, "duration_ns");
    call->number = field_whole_or(reader, object, "call", 0, INT64_MAX);
    call->worker = field_text_or(reader, object, "worker", "");

    json_object *events = nullptr;
    size_t count = field_list(reader, object, "events", EVENT_LIST_MAX_EVENTS, &events);
    call->events = POOL_ARRAY(&reader->document.pool, struct call_event, count);
    for (size_t i = 0; call->events && i < count && !reader->has_fault; i++) {
        json_object *item = json_object_array_get_idx(events, i);
        struct call_event *event = &call->events[call->event_count++];
        event->name = field_text(reader, item, "name");
        event->status = field_word(reader, item, "status", hwt_status_names, STATUS_COUNT);
        if (event->status > HWTALLY_NOT_COUNTED)
            event->value = (double)field_number(reader, item, "value");
    }
}

static void read_slowest(struct document_reader *reader, json_object *result, struct call_times *times)
{
    json_object *list = nullptr;
    size_t count = field_list(reader, result, "slowest", SLOWEST_KEPT, &list);
    if (count)
        times->slowest = POOL_ARRAY(&reader->document.pool, struct slow_call, count);

    for (size_t i = 0; times->slowest && i < count && !reader->has_fault; i++) {
        read_slow_call(reader, json_object_array_get_idx(list, i), &times->slowest[times->slow_count++]);
        if (i > 0 && times->slowest[i].duration_ns > times->slowest[i - 1].duration_ns)
            field_reject(reader, "slowest", "does not have the slowest first");
    }
}

struct call_times *hwt_read_call_times(struct document_reader *reader, json_object *result)
{
    json_object *per_call = field_get(result, "per_call");
    json_object *histogram = field_get(result, "histogram");
    if (!per_call && !histogram)
        return nullptr;
    struct call_times *times = POOL_ARRAY(&reader->document.pool, struct call_times, 1);
    if (!times)
        return nullptr;

    times->is_summary = !histogram;
    if (per_call)
        read_percentiles(reader, per_call, times);
    if (histogram)
        read_histogram(reader, histogram, times);
    read_slowest(reader, result, times);
    return times;
}
