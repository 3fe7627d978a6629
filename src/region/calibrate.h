/* Measuring what the markers cost on the calling thread. */
#ifndef HWT_REGION_CALIBRATE_H
#define HWT_REGION_CALIBRATE_H

#include "region/thread_state.h"

/* The functions that users call. Only the very same code has the same number of instructions. */
struct markers {
    int (*begin)(const char *name);
    int (*end)(const char *name);
};

/* Sets the fixed overheads of the calling thread's state, and leaves it without a worker's record. Gives the
 * nanoseconds that a begin and end take, which is 0 under --sim, or a negative errno. */
int64_t hwt_calibrate(struct region_thread *thread, struct markers markers);

#endif
