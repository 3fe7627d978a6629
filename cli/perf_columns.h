/* A command's result in the columns of `perf stat -x`, for scripts that were written against perf. */
#ifndef HWT_CLI_PERF_COLUMNS_H
#define HWT_CLI_PERF_COLUMNS_H

#include "format/view.h"
#include "result/document.h"

struct perf_columns {
    const struct document *document;
    const char *separator;
    /* nullptr unless there is a column for the cgroup, which perf puts after the event's name. The result's
     * workers, if it has any, are then cgroups too, and their names go there instead. */
    const char *cgroup;
};

/* The view's subject is a struct perf_columns. */
writer hwt_write_perf_columns;

#endif
