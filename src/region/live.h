/* The regions' totals so far, for the running program itself. hwtally.h has the contract. */
#ifndef HWT_REGION_LIVE_H
#define HWT_REGION_LIVE_H

#include "hwtally.h"

int hwt_live_read(int (*visit)(const hwtally_region_totals *region, void *context), void *context);
int hwt_live_print(FILE *stream, const char *format);

#endif
