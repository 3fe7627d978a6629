/* Making shared memory, and finding that of another program. Failures are negative errnos. */
#ifndef HWT_SYS_MEMORY_H
#define HWT_SYS_MEMORY_H

#include "sys/files.h"
#include "sys/mapping.h"

/* Zeroed memory that forked children share. It is smaller than asked where address space is limited. It is a
 * memfd if that can be had, so that other programs can map it too. */
int hwt_sys_map_shared(size_t size, struct mapping *mapping);

/* These map such a memfd that another program made: by a descriptor that was inherited, by one that was just
 * received, which is closed on failure, or by a path under /proc. Any other file is left untouched, and gives
 * -EINVAL. So does a memfd with the wrong inode; an `inode` of 0 accepts any. */
int hwt_sys_map_inherited(int descriptor, uint64_t inode, struct mapping *mapping);
int hwt_sys_map_received(int descriptor, uint64_t inode, struct mapping *mapping);
int hwt_sys_map_path(const char *path, uint64_t inode, struct mapping *mapping);

/* The numbers of a process's descriptors that are such memfds, as text. A pid of 0 is the caller. */
struct names hwt_sys_list_shared(struct pool *pool, int pid);
/* How many of this process's mappings are of that memfd. 0 if it cannot be told. */
size_t hwt_sys_count_mappings(const struct mapping *mapping);

#endif
