/* Private memory straight from the kernel, for code that may be running inside the host's allocator. */
#ifndef HWT_SYS_PAGES_H
#define HWT_SYS_PAGES_H

#include "base/compiler.h"

/* Zeroed memory, or nullptr. Both leave errno alone. */
void *hwt_sys_map_pages(size_t size);
void hwt_sys_unmap_pages(void *pages, size_t size);

#endif
