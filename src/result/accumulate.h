/* Putting results together: workers into a total, or runs into a typical one. */
#ifndef HWT_RESULT_ACCUMULATE_H
#define HWT_RESULT_ACCUMULATE_H

#include "result/document.h"

enum accumulate_flag {
    ACCUMULATE_AS_SAMPLE = 1 << 0, /* each part is one sample; otherwise the parts add up */
    ACCUMULATE_SPREAD = 1 << 1,    /* record the smallest part and the largest */
    ACCUMULATE_WORKER = 1 << 2     /* keep the part in the total's list of workers */
};

/* Adds a part (one worker's result, or one run's) to a total that has a kind and a path. What the total keeps
 * is copied into the pool, except for the part's worker name, which must live as long as the total. */
void hwt_accumulate(struct pool *pool, struct result *total, const struct result *part, unsigned flags);

/* Finishes a total after its last part. Samples are reduced to a value and an interval, and a sum that some
 * parts are missing from is marked as partial. */
void hwt_settle(struct pool *pool, struct result *total);

#endif
