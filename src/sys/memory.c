#include "sys/memory.h"

#include "base/text.h"
#include "sys/descriptors.h"
#include "sys/process.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define FILE_NAME "hwtally-regions"

/* A file that shrank would kill those who have it mapped. */
enum { SEALS = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL };

static size_t within_limit(size_t size, unsigned resource, size_t share)
{
    struct rlimit limit;
    bool is_limited = getrlimit(resource, &limit) == 0 && limit.rlim_cur / share < size;
    return is_limited ? (size_t)(limit.rlim_cur / share) : size;
}

/* Under a limit on address space, most of it stays the host's. */
static size_t affordable(size_t size)
{
    return within_limit(size, RLIMIT_AS, 32);
}

int hwt_sys_map_inherited(int descriptor, uint64_t inode, struct mapping *mapping)
{
    /* Newer kernels may add a seal against execution. */
    struct stat status;
    int seals = fcntl(descriptor, F_GET_SEALS);
    if (seals < 0 || (seals & SEALS) != SEALS || fstat(descriptor, &status) < 0 ||
        (inode && status.st_ino != inode))
        return -EINVAL;

    return hwt_sys_map_file(descriptor, status.st_ino, affordable((size_t)status.st_size), mapping);
}

int hwt_sys_map_received(int descriptor, uint64_t inode, struct mapping *mapping)
{
    descriptor = hwt_sys_move_aside(descriptor);
    int result = hwt_sys_map_inherited(descriptor, inode, mapping);
    if (result < 0)
        hwt_sys_close(descriptor);
    return result;
}

static int map_plain_memory(size_t size, struct mapping *mapping)
{
    int result = hwt_sys_map_without_file(size, mapping);
    if (result != -EAGAIN)
        return result;
    /* Under mlockall the whole must fit the limit on locked memory for a moment. */
    return hwt_sys_map_without_file(within_limit(size, RLIMIT_MEMLOCK, 8), mapping);
}

int hwt_sys_map_shared(size_t size, struct mapping *mapping)
{
    /* The limit on a file's size applies to a memfd too, but not to plain memory. */
    enum { SMALLEST_USEFUL_FILE = 64 << 10 };
    size_t file_size = within_limit(size, RLIMIT_FSIZE, 1);
    bool wants_file =
        file_size == size || file_size >= (hwt_sys_has_host() ? size / 16 : SMALLEST_USEFUL_FILE);
    int descriptor = wants_file ? memfd_create(FILE_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING) : -1;
    if (descriptor < 0)
        return map_plain_memory(affordable(size), mapping);

    if (ftruncate(descriptor, (off_t)file_size) == 0)
        fcntl(descriptor, F_ADD_SEALS, SEALS);
    return hwt_sys_map_received(descriptor, 0, mapping);
}

/* Opening whatever else has the number by now, such as a device, could have effects of its own. */
static int check_link(const char *path)
{
    static const char wanted[] = "/memfd:" FILE_NAME " (deleted)";
    char target[sizeof wanted + 1] = "";
    if (readlink(path, target, sizeof wanted) < 0)
        return -errno;
    return strcmp(target, wanted) == 0 ? 0 : -EINVAL;
}

int hwt_sys_map_path(const char *path, uint64_t inode, struct mapping *mapping)
{
    int result = check_link(path);
    if (result < 0)
        return result;
    int descriptor = open(path, O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    return descriptor < 0 ? -errno : hwt_sys_map_received(descriptor, inode, mapping);
}

/* A ledger is the first descriptor that its maker moves aside, or nearly. */
static struct names likely_numbers(struct pool *pool)
{
    enum { TRIES = 16 };
    struct names numbers = {.items = POOL_ARRAY(pool, const char *, TRIES)};
    for (int number = hwt_sys_first_number_aside(); numbers.items && numbers.count < TRIES; number++)
        numbers.items[numbers.count++] = hwt_pool_text(pool, "%d", number);
    return numbers;
}

struct names hwt_sys_list_shared(struct pool *pool, int pid)
{
    const char *directory = pid ? hwt_pool_text(pool, "/proc/%d/fd", pid) : "/proc/thread-self/fd";
    struct names numbers;
    /* A sandbox may forbid listing a directory, and still let its links be read. */
    if (hwt_sys_list_directory(pool, directory, &numbers) < 0 && !pid)
        numbers = likely_numbers(pool);

    size_t kept = 0;
    for (size_t i = 0; i < numbers.count; i++) {
        char path[64];
        snprintf(path, sizeof path, "%s/%s", directory, numbers.items[i]);
        if (check_link(path) == 0)
            numbers.items[kept++] = numbers.items[i];
    }
    numbers.count = kept;
    return numbers;
}

size_t hwt_sys_count_mappings(const struct mapping *mapping)
{
    enum { RANGE, ACCESS, OFFSET, DEVICE, INODE, FIELDS };
    struct pool pool = {0};
    size_t count = 0;
    for (const char *rest = hwt_sys_read_whole(&pool, "/proc/self/maps", &(size_t){0}); rest;) {
        const char *line = hwt_next_field(&pool, &rest, '\n');
        if (!strstr(line, "/memfd:" FILE_NAME))
            continue;
        const char *fields[FIELDS];
        hwt_split_fields(&pool, line, ' ', fields, FIELDS);
        /* Each window has a line. */
        count +=
            strtoull(fields[OFFSET], NULL, 16) == 0 && strtoull(fields[INODE], NULL, 10) == mapping->inode;
    }
    hwt_pool_free(&pool);
    return count;
}
