/* From a recording's list of events to the counters of one thread, without calling malloc in a marker. */
#ifndef HWT_REGION_OPEN_COUNTERS_H
#define HWT_REGION_OPEN_COUNTERS_H

#include "region/recording.h"

/* Vendor names need libpfm4, which calls malloc, so a list that is parsed now spares a marker that. Call it
 * in isolated work without malloc. It takes the recording lock itself. */
void hwt_parse_events_ahead(struct recording *recording, const char *events, const char *origin);

/* With the recording lock, once the events are final: opens the calling thread's counters. They come from
 * perf if it can be had and the descriptors can be spared, and else from getrusage. */
int hwt_open_thread_counters(struct recording *recording, hwtally_counters **set);

#endif
