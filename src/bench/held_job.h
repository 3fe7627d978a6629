/* The side of a held benchmark that runs it; see held_protocol.h. */
#ifndef HWT_BENCH_HELD_JOB_H
#define HWT_BENCH_HELD_JOB_H

#include "bench/harness.h"

/* If this process was started to hold a benchmark, does so until it is let go, and gives true. The harness's
 * instrument must be open. */
bool hwt_do_held_job(struct harness *harness);

#endif
