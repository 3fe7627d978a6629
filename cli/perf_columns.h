/* A command's result in the columns of `perf stat -x`, for scripts that were written against perf. */
#ifndef HWT_CLI_PERF_COLUMNS_H
#define HWT_CLI_PERF_COLUMNS_H

#include "format/view.h"
#include "result/document.h"

struct perf_columns {
    const struct document *document;
    const char *separator;
    const char
        *cgroup; /* if it is set, any workers are cgroups too; perf puts their names after the event's */
};

/* The view's subject is a struct perf_columns. */
writer hwt_write_perf_columns;

#endif
