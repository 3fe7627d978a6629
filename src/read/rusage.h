/* getrusage as a way of reading: for the tool events, and for software events that perf may not count. */
#ifndef HWT_READ_RUSAGE_H
#define HWT_READ_RUSAGE_H

#include "plan/contents.h"
#include "read/failures.h"
#include "read/reader.h"

/* Call it on the thread that opens the set. The items are usage_items. nullptr if there is no memory. */
struct reader *hwt_rusage_open(struct pool *pool, struct slot_items items, const struct target *target,
                               struct failures *failures);

#endif
