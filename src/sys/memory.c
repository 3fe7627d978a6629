#include "sys/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

int hwt_sys_make_usable(struct mapping *mapping, size_t size)
{
    enum { STEP = 1 << 20 };
    size_t usable = LOAD_ACQUIRE(mapping->usable);
    if (size <= usable)
        return 0;
    size = size < mapping->size && mapping->size - size > STEP ? size + STEP : mapping->size;
    if (mprotect(mapping->bytes, size, PROT_READ | PROT_WRITE) < 0)
        return -errno;
    while (usable < size && !__atomic_compare_exchange_n(&mapping->usable, &usable, size, false,
                                                         __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        continue;
    return 0;
}

/* What is not yet needed stays without access, or a host that calls mlockall would have all of it made
 * resident. */
static int map(size_t size, int descriptor, struct mapping *mapping)
{
    int flags = MAP_SHARED | MAP_NORESERVE | (descriptor < 0 ? MAP_ANONYMOUS : 0);
    char *bytes = mmap(NULL, size, PROT_NONE, flags, descriptor, 0);
    if (bytes == MAP_FAILED)
        return -errno;
    munlock(bytes, size);
    madvise(bytes, size, MADV_DONTDUMP);
    *mapping = (struct mapping){.bytes = bytes, .size = size};
    int result = hwt_sys_make_usable(mapping, 1);
    if (result < 0)
        hwt_sys_unmap(mapping);
    return result;
}

static size_t within_limit(size_t size, unsigned resource, size_t share)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur / share < size ? limit.rlim_cur / share : size;
}

int hwt_sys_map_shared(size_t size, struct mapping *mapping)
{
    int result = map(within_limit(size, RLIMIT_AS, 32), -1, mapping);
    if (result != -EAGAIN)
        return result;
    /* Under mlockall even a mapping without access must fit the limit on locked memory for a moment. */
    return map(within_limit(size, RLIMIT_MEMLOCK, 8), -1, mapping);
}

int hwt_sys_map_named(size_t size, struct mapping *mapping, char path[64])
{
    int descriptor = memfd_create("hwtally-regions", MFD_CLOEXEC);
    if (descriptor < 0)
        return -errno;
    size = within_limit(within_limit(size, RLIMIT_AS, 32), RLIMIT_FSIZE, 1);
    int result = ftruncate(descriptor, (off_t)size) < 0 ? -errno : map(size, descriptor, mapping);
    if (result < 0)
        close(descriptor);
    else
        mapping->kept_open = descriptor + 1;
    snprintf(path, 64, "/proc/%d/fd/%d", getpid(), descriptor);
    return result;
}

int hwt_sys_map_existing(const char *path, struct mapping *mapping)
{
    int descriptor = open(path, O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (descriptor < 0)
        return -errno;
    struct stat status;
    int result = fstat(descriptor, &status) < 0 ? -errno : map((size_t)status.st_size, descriptor, mapping);
    close(descriptor);
    return result;
}

void hwt_sys_unmap(struct mapping *mapping)
{
    if (mapping->bytes)
        munmap(mapping->bytes, mapping->size);
    if (mapping->kept_open)
        close(mapping->kept_open - 1);
    *mapping = (struct mapping){0};
}
