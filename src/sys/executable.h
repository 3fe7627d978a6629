/* Where the program's own string literals are. */
#ifndef HWT_SYS_EXECUTABLE_H
#define HWT_SYS_EXECUTABLE_H

#include "base/compiler.h"

struct address_range {
    uintptr_t start;
    uintptr_t size;
};

static inline bool hwt_is_within(struct address_range range, const void *address)
{
    return (uintptr_t)address - range.start < range.size;
}

/* The read-only segments at the start of the executable. Unlike a library's, they are never unloaded, so what
 * is there stays as it is. It is empty if they cannot be found. It takes no lock. */
struct address_range hwt_sys_read_only_part(void);

#endif
