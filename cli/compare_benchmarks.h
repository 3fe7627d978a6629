/* `hwtally compare --bench`, for two builds of a benchmark program. */
#ifndef HWT_CLI_COMPARE_BENCHMARKS_H
#define HWT_CLI_COMPARE_BENCHMARKS_H

#include "compare_request.h"

/* Adds a row to the request's comparison for each benchmark that either build has. */
int compare_benchmarks(struct compare_request *request);

#endif
