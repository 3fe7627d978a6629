/* Reading a region's percentiles, histogram and slowest calls. */
#ifndef HWT_CLI_LOAD_CALL_TIMES_H
#define HWT_CLI_LOAD_CALL_TIMES_H

#include "load/fields.h"

/* nullptr if the result has none of them, as in an older file. */
struct call_times *hwt_read_call_times(struct document_reader *reader, json_object *result);

#endif
