/* What others need to know about the CPU vendors' event names, which come from libpfm4. */
#ifndef HWT_EVENT_VENDOR_H
#define HWT_EVENT_VENDOR_H

#include "base/text.h"

/* libpfm4's names have unit masks and attributes after colons, as in INST_RETIRED:ANY_P:c=1. */
#define VENDOR_NAME_CHARACTERS NAME_CHARACTERS ":="

/* Loads libpfm4 on the first call. */
bool hwt_vendor_names_available(void);
/* True if libpfm4 is there and has a table for this CPU's cores. */
bool hwt_vendor_knows_cpu(void);
/* The names of this CPU's that are most like an unknown one, with commas between them. nullptr if there are
 * none. */
const char *hwt_similar_vendor_names(struct pool *pool, const char *name);

#endif
