/* Large shared memory that costs only what is used. It is mapped one window at a time, because even address
 * space that is never touched counts against a host's RLIMIT_AS and mlockall.
 * Failures are negative errnos. */
#ifndef HWT_SYS_MAPPING_H
#define HWT_SYS_MAPPING_H

#include <stddef.h>
#include <stdint.h>

/* Each window reaches into the next, so up to WINDOW_OVERLAP bytes from any offset lie in one window. */
enum { WINDOW_STEP = 1 << 20, WINDOW_OVERLAP = 320 << 10, MOST_WINDOWS = 512 };

struct mapping {
    size_t size;
    bool has_file; /* `descriptor` and `inode` are set */
    int descriptor;
    uint64_t inode;
    char *windows[MOST_WINDOWS]; /* those that are mapped come first */
};

static inline bool hwt_is_mapped(const struct mapping *mapping)
{
    return mapping->windows[0] != nullptr;
}

/* These map the first window: of a sealed memfd, and of new zeroed memory. */
int hwt_sys_map_file(int descriptor, uint64_t inode, size_t size, struct mapping *mapping);
int hwt_sys_map_without_file(size_t size, struct mapping *mapping);

/* Lets the programs that this process starts or becomes inherit the descriptor. */
void hwt_sys_pass_on(const struct mapping *mapping);
/* The address of an offset, which is always the same. Every lower offset is mapped too from then on. nullptr
 * if it is past the end or cannot be mapped. Any thread may call it. */
char *hwt_sys_shared_at(struct mapping *mapping, size_t offset);
/* Closes the descriptor, unless the host has already closed it. */
void hwt_sys_close_shared(struct mapping *mapping);
/* Unmaps every window, and leaves the descriptor open. */
void hwt_sys_unmap(struct mapping *mapping);

#endif
