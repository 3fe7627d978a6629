/* What a benchmark's function says about itself. It has no pointers, since it passes between processes. */
#ifndef HWT_BENCH_REMARKS_H
#define HWT_BENCH_REMARKS_H

#include "base/error.h"
#include "result/document.h"

enum { MOST_OWN_COUNTERS = 32, OWN_COUNTER_NAME_SIZE = 128, REMARK_SIZE = 256 };

struct own_counter {
    double per_iteration;
    char name[OWN_COUNTER_NAME_SIZE];
};

struct remarks {
    double items;
    double bytes;
    char failure[REMARK_SIZE]; /* why it failed, or "" */
    char skipped[REMARK_SIZE]; /* why it chose not to run, or "" */
    size_t counter_count;
    struct own_counter counters[MOST_OWN_COUNTERS];
};

/* Keeps the first message. It may be nullptr. */
void hwt_set_remark(char remark[REMARK_SIZE], const char *message);
void hwt_set_own_counter(struct remarks *remarks, const char *name, double per_iteration);

/* Puts them into a result that has its events. `samples` is how many of the result's samples they stand for,
 * or 0 if it has only values. */
int hwt_apply_remarks(const struct remarks *remarks, uint32_t samples, struct pool *pool,
                      struct result *result, hwtally_error *error);

#endif
