/* Putting results together: workers into a total, or runs into a typical one. */
#ifndef HWT_RESULT_ACCUMULATE_H
#define HWT_RESULT_ACCUMULATE_H

#include "result/document.h"

enum accumulate_flag {
    ACCUMULATE_AS_SAMPLE = 1 << 0, /* each share is one sample; otherwise they add up */
    ACCUMULATE_SPREAD = 1 << 1,    /* record the least and the most */
    ACCUMULATE_WORKER = 1 << 2     /* keep the share in the total's list of workers */
};

/* Adds a share to a total that has a kind and a path, copying into the pool what it keeps. The share's worker
 * name is kept as it is, and must live as long as the total. */
void hwt_accumulate(struct pool *pool, struct result *total, const struct result *share, unsigned flags);

/* Call it after the last share. A sum that some shares are missing from becomes partial. */
void hwt_settle(struct pool *pool, struct result *total);

#endif
