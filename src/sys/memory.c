#include "sys/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* Mapped without access at first, or a host that has called mlockall would have all of it made resident. */
static int map(size_t size, int flags, int descriptor, size_t guard, struct mapping *mapping)
{
    char *bytes = mmap(NULL, size, PROT_NONE, flags | MAP_NORESERVE, descriptor, 0);
    if (bytes == MAP_FAILED)
        return -errno;
    munlock(bytes, size);
    if (mprotect(bytes + guard, size - guard, PROT_READ | PROT_WRITE) < 0) {
        munmap(bytes, size);
        return -ENOMEM;
    }
    if (flags & MAP_SHARED)
        madvise(bytes, size, MADV_DONTDUMP);
    *mapping = (struct mapping){.bytes = bytes, .size = size};
    return 0;
}

static size_t within_limit(size_t size, int resource, size_t share)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur / share < size ? limit.rlim_cur / share : size;
}

int hwt_sys_map_shared(size_t size, struct mapping *mapping)
{
    int result = map(within_limit(size, RLIMIT_AS, 32), MAP_SHARED | MAP_ANONYMOUS, -1, 0, mapping);
    if (result != -EAGAIN)
        return result;
    /* Under mlockall even a mapping without access must fit the limit on locked memory for a moment. */
    return map(within_limit(size, RLIMIT_MEMLOCK, 8), MAP_SHARED | MAP_ANONYMOUS, -1, 0, mapping);
}

int hwt_sys_map_named(size_t size, struct mapping *mapping, char path[64])
{
    int descriptor = memfd_create("hwtally-regions", MFD_CLOEXEC);
    if (descriptor < 0)
        return -errno;
    size = within_limit(within_limit(size, RLIMIT_AS, 32), RLIMIT_FSIZE, 1);
    int result =
        ftruncate(descriptor, (off_t)size) < 0 ? -errno : map(size, MAP_SHARED, descriptor, 0, mapping);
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
    int result = fstat(descriptor, &status) < 0
                     ? -errno
                     : map((size_t)status.st_size, MAP_SHARED, descriptor, 0, mapping);
    close(descriptor);
    return result;
}

int hwt_sys_map_stack(size_t size, struct mapping *mapping)
{
    return map(size, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, (size_t)sysconf(_SC_PAGESIZE), mapping);
}

void hwt_sys_unmap(struct mapping *mapping)
{
    if (mapping->bytes)
        munmap(mapping->bytes, mapping->size);
    if (mapping->kept_open)
        close(mapping->kept_open - 1);
    *mapping = (struct mapping){0};
}
