/* Regions over the life of a process: waking at its start, a fork, and the report at its exit. */
#ifndef HWT_REGION_LIFE_H
#define HWT_REGION_LIFE_H

#include "region/thread.h"

/* Reads the environment, if that has not been done. A marker may come before the library's constructor. */
void hwt_regions_start_up(void);

/* For a marker that is off its hot path: REGIONS_AWAKE, REGIONS_DORMANT, or a negative errno that says why it
 * is refused. It starts up if need be, and needs no lock. */
int hwt_regions_status(void);

/* Both need the session lock, in isolated work. The second writes the report, and leaves regions dormant. */
int hwt_regions_wake(void);
int hwt_regions_finish(void);

#endif
