/* A counter set's totals as one call in the ledger: for hwtally_record, and for the session's total. */
#ifndef HWT_REGION_RECORD_H
#define HWT_REGION_RECORD_H

#include "region/recording.h"

/* It takes the recording lock, and does nothing if regions are dormant. */
int hwt_record_set(enum result_kind kind, const char *name, hwtally_counters *set);

/* With the session lock: records the session's total, and closes it. -EINVAL if none is open. */
int hwt_record_session(void);

#endif
