/* A temporary directory for the files that a launched program leaves for us. */
#ifndef HWT_RUN_SCRATCH_H
#define HWT_RUN_SCRATCH_H

#include "base/error.h"
#include "sys/storage.h"

#include <string.h>

/* The caller removes it with hwt_sys_remove_directory. */
static inline int hwt_make_scratch_directory(struct pool *pool, const char **path, hwtally_error *error)
{
    int result = hwt_sys_make_scratch_directory(pool, path);
    if (result < 0)
        return FAIL(error, -result, "cannot make a temporary directory: %s", strerror(-result));
    return 0;
}

#endif
