/* Large mappings that cost only what is touched. Failures are negative errnos. */
#ifndef HWT_SYS_MEMORY_H
#define HWT_SYS_MEMORY_H

#include "base/compiler.h"

struct mapping {
    char *bytes;
    size_t size;
    size_t usable; /* the bytes at its start that may be touched */
    int kept_open; /* a descriptor plus one, or 0 */
};

/* Zeroed memory that forked children share. It is smaller than asked where address space is limited. */
int hwt_sys_map_shared(size_t size, struct mapping *mapping);
/* The same, for programs that this one starts: they pass `path` to hwt_sys_map_existing while it lives. */
int hwt_sys_map_named(size_t size, struct mapping *mapping, char path[64]);
int hwt_sys_map_existing(const char *path, struct mapping *mapping);
/* Makes at least that many bytes usable. Any thread may call it. */
int hwt_sys_make_usable(struct mapping *mapping, size_t size);
void hwt_sys_unmap(struct mapping *mapping);

#endif
