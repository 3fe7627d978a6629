/* A file holds either one document, which is kept as it is, or a stream of intervals, which are added up. */
#include "load/collector.h"

#include "flatten.h"
#include "load/intervals.h"

int hwt_collector_add_result(struct collector *collector, json_object *result)
{
    struct document_reader *reader = &collector->reader;
    if (!reader->has_fault) {
        hwt_read_result(reader, result);
        return 0;
    }

    /* After a fault the parser goes on for a while, because there may be a better explanation to give: that
     * the file is not hwtally's, is from a newer release, or is truncated. */
    enum { MOST_SKIPPED = 10000 };
    collector->skipped_results++;
    if (collector->skipped_results > MOST_SKIPPED)
        return FAIL(collector->error, reader->fault.code, "%s", reader->fault.message);
    return 0;
}

static void add_interval(struct collector *collector, const struct document *interval)
{
    collector->has_intervals = true;
    collector->intervals.document = collector->document;
    hwt_add_interval(&collector->intervals, interval);
}

int hwt_collector_end_document(struct collector *collector, json_object *head)
{
    int result = hwt_read_head(&collector->reader, head, collector->error);
    struct document parsed = collector->reader.document;
    collector->reader = (struct document_reader){};
    if (result == 0 && collector->flattens)
        hwt_flatten(&parsed);
    if (result == 0 && parsed.pool.failed)
        result = OUT_OF_MEMORY(collector->error);

    bool is_first = collector->document_count == 0;
    bool is_interval = parsed.time_ns != 0;
    collector->document_count++;
    if (is_first && !is_interval) {
        *collector->document = parsed;
        return result;
    }

    bool all_are_intervals = is_interval && (is_first || collector->has_intervals);
    if (result == 0 && !all_are_intervals)
        result = FAIL(collector->error, EINVAL, "it holds several documents; give each a file of its own");
    if (result == 0)
        add_interval(collector, &parsed);

    hwt_pool_free(&parsed.pool);
    return result;
}

int hwt_collector_end_truncated(struct collector *collector, const char *complaint)
{
    if (!collector->has_intervals)
        return FAIL(collector->error, EINVAL, "%s", complaint);

    hwt_document_note(collector->document, "The file ends in the middle of an interval, which is left out.");
    return 0;
}

int hwt_collector_finish(struct collector *collector)
{
    hwt_pool_free(&collector->reader.document.pool);
    return collector->has_intervals ? hwt_finish_intervals(&collector->intervals) : 0;
}

int hwt_check_growth(size_t containers, size_t bytes, hwtally_error *error)
{
    enum { ALWAYS_ALLOWED = 50000, LEAST_BYTES_FOR_EACH = 16 };
    if (containers <= ALWAYS_ALLOWED || bytes / containers >= LEAST_BYTES_FOR_EACH)
        return 0;
    return FAIL(error, EINVAL, "it is not a hwtally result: it has over %d nearly empty objects or lists",
                ALWAYS_ALLOWED);
}
