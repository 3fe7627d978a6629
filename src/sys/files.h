/* Reading the kernel's small files in /proc, sysfs and tracefs. Failures are negative errnos.
 * Nothing here calls malloc, unless a pool does. */
#ifndef HWT_SYS_FILES_H
#define HWT_SYS_FILES_H

#include "base/pool.h"

struct names {
    const char **items;
    size_t count;
};

/* The start of a file as a string, without blanks at its end. Safe in a signal handler. */
int hwt_sys_read_text(const char *path, char *text, size_t size);
/* All of a file, followed by a NUL. nullptr if it cannot be read. */
const char *hwt_sys_read_whole(struct pool *pool, const char *path, size_t *length);
/* The entries of a directory, sorted, without those that start with a dot. */
int hwt_sys_list_directory(struct pool *pool, const char *path, struct names *names);
int hwt_sys_open_directory(const char *path);
/* Where a file system of this type is mounted, with this option unless it is nullptr. nullptr if there is
 * none. */
const char *hwt_sys_find_mount(struct pool *pool, const char *type, const char *option);

/* Where a field of /proc/PID/stat starts, from the third on, as proc(5) numbers them. "" if it is missing. */
const char *hwt_stat_field(const char *text, int number);

#endif
