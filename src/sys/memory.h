/* Large shared mappings that cost only what is touched. Failures are negative errnos. */
#ifndef HWT_SYS_MEMORY_H
#define HWT_SYS_MEMORY_H

#include "sys/files.h"

struct mapping {
    char *bytes;
    size_t size;
    size_t usable; /* the bytes at its start that may be touched */
    bool has_file; /* the two that follow are set */
    int descriptor;
    uint64_t inode;
};

/* Zeroed memory that forked children share. It is smaller than asked where address space is limited. It is a
 * memfd if that can be had, so that other programs can map it too. */
int hwt_sys_map_shared(size_t size, struct mapping *mapping);

/* These map such a memfd that another program made: by a descriptor that was inherited, by a new one, which
 * is closed on failure, or by a path under /proc. Any other file is left untouched, and gives -EINVAL. So
 * does another inode than the one that is asked for, unless that is 0. */
int hwt_sys_map_inherited(int descriptor, uint64_t inode, struct mapping *mapping);
int hwt_sys_map_received(int descriptor, uint64_t inode, struct mapping *mapping);
int hwt_sys_map_path(const char *path, uint64_t inode, struct mapping *mapping);

/* The numbers of a process's descriptors that are such memfds, as text. A pid of 0 is the caller. */
struct names hwt_sys_list_shared(struct pool *pool, int pid);
/* How many of this process's mappings are of that memfd. 0 if it cannot be told. */
size_t hwt_sys_count_mappings(const struct mapping *mapping);

/* Lets the programs that this process starts or becomes inherit the descriptor. */
void hwt_sys_pass_on(const struct mapping *mapping);
/* Makes at least that many bytes usable. Any thread may call it. */
int hwt_sys_make_usable(struct mapping *mapping, size_t size);
/* Closes the descriptor, unless the host has already. */
void hwt_sys_close_shared(struct mapping *mapping);
/* Leaves the descriptor open. */
void hwt_sys_unmap(struct mapping *mapping);

#endif
