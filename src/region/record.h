#ifndef HWT_REGION_RECORD_H
#define HWT_REGION_RECORD_H

#include "region/recording.h"

/* Adds a set's totals to the ledger as one call. It takes the recording lock. */
int hwt_record_set(enum result_kind kind, const char *name, hwtally_counters *set);

#endif
