/* Users' files and streams. Failures are negative errnos. */
#ifndef HWT_SYS_STORAGE_H
#define HWT_SYS_STORAGE_H

#include "base/pool.h"

#include <stdio.h>

/* All of a file or pipe, followed by a NUL; the caller frees it. -EFBIG past the limit. */
int hwt_sys_read_file(const char *path, size_t limit, char **bytes, size_t *length);

/* A regular file is written beside its place and renamed, so a failure leaves the old one. A device or a pipe
 * is simply written. Neither call lets a closed pipe or a size limit raise a signal. */
int hwt_sys_write_file(const char *path, int (*write)(FILE *stream, const void *context),
                       const void *context);
int hwt_sys_write_stream(FILE *stream, const char *bytes, size_t length);
/* Whether hwt_sys_write_file is likely to succeed. Changes nothing. */
int hwt_sys_check_writable(const char *path);
bool hwt_sys_is_written_in_place(const char *path);
bool hwt_sys_is_terminal(FILE *stream);

/* The path as seen from the present working directory, which may change later. */
const char *hwt_sys_absolute_path(struct pool *pool, const char *path);

int hwt_sys_make_scratch_directory(struct pool *pool, const char **path);
void hwt_sys_remove_file(const char *path);
/* Removes a directory and the files in it. */
void hwt_sys_remove_directory(const char *path);

#endif
