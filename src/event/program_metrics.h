/* The metrics of the program that the library is in: those of hwtally_define_metric, and HWTALLY_METRICS. */
#ifndef HWT_EVENT_PROGRAM_METRICS_H
#define HWT_EVENT_PROGRAM_METRICS_H

#include "base/pool.h"

/* As one list for hwt_parse_metrics, or nullptr if there are none. */
const char *hwt_program_metrics(struct pool *pool);

#endif
