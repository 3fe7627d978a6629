/* Making a software event or tracepoint write one record the next time it happens, and none after that.
 *
 * The event is opened with a sample period so long that it never ends. Setting the period again zeroes what
 * is left of it, so the next hit writes a record, which starts another endless period. */
#ifndef HWT_READ_ONE_SHOT_H
#define HWT_READ_ONE_SHOT_H

#include "sys/perf.h"

/* No manual promises this behaviour, so it is tested, once in a process. */
bool hwt_one_shot_works(void);
/* Call it before the event is opened. */
void hwt_one_shot_prepare(struct perf_event_attr *attr);
int hwt_one_shot_arm(int descriptor);

#endif
