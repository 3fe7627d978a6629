/* Reading the kernel's small files in /proc, sysfs and tracefs. Failures are negative errnos. */
#ifndef HWT_SYS_FILES_H
#define HWT_SYS_FILES_H

#include "base/pool.h"

struct names {
    const char **items;
    size_t count;
};

/* The start of a file as a string, without blanks at its end. Safe in a signal handler. */
int hwt_sys_read_text(const char *path, char *text, size_t size);
/* The entries of a directory, sorted, without those that start with a dot. */
int hwt_sys_list_directory(struct pool *pool, const char *path, struct names *names);
int hwt_sys_open_directory(const char *path);
/* Where a file system of this type is mounted, with this option unless it is NULL. NULL if there is none. */
const char *hwt_sys_find_mount(struct pool *pool, const char *type, const char *option);

#endif
