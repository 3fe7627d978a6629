/* Which reports a process writes when it is done with a recording. */
#ifndef HWT_REGION_REPORT_H
#define HWT_REGION_REPORT_H

#include "region/recording.h"

/* With the session lock, once the recording has ended and this process writes no more totals. */
int hwt_report_on_leaving(struct recording *recording);

#endif
