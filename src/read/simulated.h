/* Reading the simulated PMU, in a program that runs under `--sim`. */
#ifndef HWT_READ_SIMULATED_H
#define HWT_READ_SIMULATED_H

#include "plan/contents.h"
#include "read/reader.h"

/* For the thread that opens the set. nullptr if there is no memory, or if the simulator has no tally left, in
 * which case the outcomes say so. */
struct reader *hwt_simulated_open(struct pool *pool, const struct plan *plan, struct outcome *outcomes);

#endif
