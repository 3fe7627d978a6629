/* How long a region's single calls took: their distribution, and the slowest few with what they counted. */
#ifndef HWT_RESULT_CALL_TIMES_H
#define HWT_RESULT_CALL_TIMES_H

#include "base/pool.h"
#include "result/buckets.h"

enum { SLOWEST_KEPT = 5 };

enum percentile {
    PERCENTILE_MIN,
    PERCENTILE_MEDIAN,
    PERCENTILE_90,
    PERCENTILE_99,
    PERCENTILE_MAX,
    PERCENTILES
};

/* "p99" for people, and "p99_ns" as a key or a column. */
extern const char *const hwt_percentile_names[PERCENTILES];
extern const char *const hwt_percentile_keys[PERCENTILES];

/* What one call counted of an event. Its unit is that of the region's event of that name. */
struct call_event {
    const char *name;
    double value;
    uint8_t status;
};

struct slow_call {
    uint64_t at_ns; /* when it began, from the start of its run */
    uint64_t duration_ns;
    uint64_t number; /* among its worker's calls of that path, from 1 */
    const char *worker;
    struct call_event *events;
    size_t event_count;
};

/* A zeroed one has no calls. */
struct call_times {
    bool has_percentiles;
    bool is_summary; /* it has only the percentiles, so it cannot be added to another */
    uint64_t percentiles_ns[PERCENTILES];
    struct bucket *buckets; /* by rising index */
    size_t bucket_count;
    struct slow_call *slowest; /* the slowest first */
    size_t slow_count;
};

/* Adds a part to a total that has only ever grown through this call, and copies what it keeps. */
void hwt_call_times_add(struct pool *pool, struct call_times *total, const struct call_times *part);
/* Works out the percentiles between the least and the most, which must be set. */
void hwt_call_times_settle(struct call_times *times);
/* Only the percentiles, for a worker's share. nullptr if there are none. */
struct call_times *hwt_call_times_summary(struct pool *pool, const struct call_times *times);

/* The call's event of that name, or nullptr. The one at index `hint` is tried first. */
const struct call_event *hwt_find_call_event(const struct slow_call *call, const char *name, size_t hint);

uint64_t hwt_calls_in_buckets(const struct bucket *buckets, size_t count);
/* The duration of the call of that rank, where the quickest has 1, to within its bucket. There must be one.
 */
uint64_t hwt_duration_at_rank(const struct call_times *times, uint64_t rank);
uint64_t hwt_rank_of(enum percentile which, uint64_t calls);

#endif
