/* Regions over the life of a process: waking at its start, a fork, and the report at its exit. */
#ifndef HWT_REGION_LIFE_H
#define HWT_REGION_LIFE_H

#include "base/compiler.h"

enum { REGIONS_DORMANT = 0, REGIONS_AWAKE = 1 };

/* Reads the environment, if that has not been done. A marker may come before the library's constructor. */
void hwt_regions_start_up(void);

/* For a marker that cannot take the quick way: one of the two values above, or why it is refused. It needs no
 * lock. */
int hwt_regions_status(void);

/* Call it after taking the recording lock, in isolated work. It catches up with a fork that libc did not tell
 * of, and gives 0 or why the caller must leave the recording alone. */
int hwt_regions_check(void);

/* Both need the session lock, in isolated work. The second writes the report, and leaves regions dormant. */
int hwt_regions_wake(void);
int hwt_regions_finish(void);

#endif
