/* Anonymous mmap and munmap, with errno put back afterwards. */
#include "sys/pages.h"

#include <errno.h>
#include <sys/mman.h>

void *hwt_sys_map_pages(size_t size)
{
    int saved_errno = errno;
    void *pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    errno = saved_errno;

    return pages == MAP_FAILED ? nullptr : pages;
}

void hwt_sys_unmap_pages(void *pages, size_t size)
{
    int saved_errno = errno;
    if (pages)
        munmap(pages, size);
    errno = saved_errno;
}
