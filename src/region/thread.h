/* The life of a thread's state: made at its first marker, and given back at its exit. */
#ifndef HWT_REGION_THREAD_H
#define HWT_REGION_THREAD_H

#include "region/calibrate.h"

enum { REGIONS_DORMANT = 0, REGIONS_AWAKE = 1 };

/* Makes the calling thread's state for the present recording, in place of any that it has. Gives
 * REGIONS_AWAKE, REGIONS_DORMANT if the recording has ended meanwhile, or a negative errno. */
int hwt_thread_set_up(struct markers markers);

/* With the recording lock, once, before any thread is set up. */
void hwt_thread_watch_exits(void);
/* No thread's exit runs the library's code after this. */
void hwt_thread_stop_watching_exits(void);

#endif
