/* Choosing benchmarks by --filter. */
#ifndef HWT_RUN_BENCH_FILTER_H
#define HWT_RUN_BENCH_FILTER_H

#include "run/options.h"

#include <fnmatch.h>

/* True if there are no patterns, or the name holds one of them or matches it as a glob. */
static inline bool hwt_passes_filters(const char *name, struct texts patterns)
{
    for (size_t i = 0; i < patterns.count; i++)
        if (strcasestr(name, patterns.items[i]) || fnmatch(patterns.items[i], name, FNM_CASEFOLD) == 0)
            return true;
    return patterns.count == 0;
}

#endif
