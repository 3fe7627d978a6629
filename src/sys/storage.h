/* Users' files and streams. Failures are negative errnos. No write lets a closed pipe or a size limit raise a
 * signal. */
#ifndef HWT_SYS_STORAGE_H
#define HWT_SYS_STORAGE_H

#include "base/pool.h"

#include <stdio.h>

/* Gives 0 or a negative errno, and may leave errors of the stream to its caller. */
typedef int file_writer(FILE *stream, const void *context);

/* -EFBIG if the file is known to have `limit` bytes or more. */
int hwt_sys_open_to_read(const char *path, size_t limit, FILE **stream);
/* All of a file or pipe, followed by a NUL; the caller frees it. -EFBIG past the limit. */
int hwt_sys_read_file(const char *path, size_t limit, char **bytes, size_t *length);

/* True for what is added to instead of replaced: a device, a pipe, or a file that is open as our output. */
bool hwt_sys_is_written_in_place(const char *path);
/* Gives a descriptor for such a path. Any other file is created or emptied. */
int hwt_sys_open_to_write(const char *path);
int hwt_sys_open_stream(const char *path, FILE **stream);
/* Has `write` write to the descriptor through a stream, and then closes the descriptor, even on failure. */
int hwt_sys_write_descriptor(int descriptor, file_writer *write, const void *context);
int hwt_sys_write_stream(FILE *stream, const char *bytes, size_t length);
bool hwt_sys_is_terminal(FILE *stream);

/* The path as seen from the present working directory, which may change later. */
const char *hwt_sys_absolute_path(struct pool *pool, const char *path);

int hwt_sys_make_scratch_directory(struct pool *pool, const char **path);
void hwt_sys_remove_file(const char *path);
/* Removes a directory and the files in it. */
void hwt_sys_remove_directory(const char *path);

#endif
