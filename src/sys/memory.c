/* Sizes the ledger's memory to fit the process's limits, and knows its memfd again by its name and seals. */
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

/* The size is sealed, because a file that shrank would kill every process that has it mapped. */
enum { SEALS = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL };

/* The size, or the soft limit on the resource over `divisor` if that is less. */
static size_t within_limit(size_t size, unsigned resource, size_t divisor)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) < 0)
        return size;

    rlim_t allowed = limit.rlim_cur / divisor;
    return allowed < size ? (size_t)allowed : size;
}

/* Under a limit on address space, most of it stays the host's. */
static size_t affordable(size_t size)
{
    enum { ADDRESS_SPACE_DIVISOR = 32 };
    return within_limit(size, RLIMIT_AS, ADDRESS_SPACE_DIVISOR);
}

int hwt_sys_map_inherited(int descriptor, uint64_t inode, struct mapping *mapping)
{
    /* It may have more seals than ours, since newer kernels may add one against execution. */
    int seals = fcntl(descriptor, F_GET_SEALS);
    if (seals < 0 || (seals & SEALS) != SEALS)
        return -EINVAL;

    struct stat status;
    if (fstat(descriptor, &status) < 0)
        return -EINVAL;
    if (inode && status.st_ino != inode)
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
    enum { LOCKED_MEMORY_DIVISOR = 8 };
    int result = hwt_sys_map_without_file(size, mapping);
    if (result != -EAGAIN)
        return result;

    /* The host has called mlockall, so the whole must fit the limit on locked memory for a moment. */
    return hwt_sys_map_without_file(within_limit(size, RLIMIT_MEMLOCK, LOCKED_MEMORY_DIVISOR), mapping);
}

/* Whether a memfd of `file_size` bytes is better than plain memory of the full size, which other programs
 * cannot map. The command accepts a much smaller file than the library does in a host. */
static bool is_file_worthwhile(size_t file_size, size_t full_size)
{
    enum { SMALLEST_FOR_COMMAND = 64 << 10, DIVISOR_IN_HOST = 32 };
    if (file_size == full_size)
        return true;
    if (hwt_sys_has_host())
        return file_size >= full_size / DIVISOR_IN_HOST;
    return file_size >= SMALLEST_FOR_COMMAND;
}

int hwt_sys_map_shared(size_t size, struct mapping *mapping)
{
    /* The limit on a file's size applies to a memfd too, but not to plain memory. */
    size_t file_size = within_limit(size, RLIMIT_FSIZE, 1);
    int descriptor = -1;
    if (is_file_worthwhile(file_size, size))
        descriptor = memfd_create(FILE_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (descriptor < 0)
        return map_plain_memory(affordable(size), mapping);

    /* If either call fails the file has no seals, and mapping it gives the error. */
    if (ftruncate(descriptor, (off_t)file_size) == 0)
        fcntl(descriptor, F_ADD_SEALS, SEALS);
    return hwt_sys_map_received(descriptor, 0, mapping);
}

/* 0 if the link in /proc leads to a memfd of ours. This is asked before opening it, because the number may be
 * another file's by now, and opening a device, for one, can have effects of its own. */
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
    if (descriptor < 0)
        return -errno;
    return hwt_sys_map_received(descriptor, inode, mapping);
}

/* The ledger is among the first descriptors that its maker moves aside, so it has one of the first numbers
 * there. */
static struct names likely_numbers(struct pool *pool)
{
    enum { TRIES = 16 };
    struct names numbers = {.items = POOL_ARRAY(pool, const char *, TRIES)};
    int first = hwt_sys_first_number_aside();
    if (!numbers.items)
        return numbers;

    for (int i = 0; i < TRIES; i++)
        numbers.items[i] = hwt_pool_text(pool, "%d", first + i);
    numbers.count = TRIES;
    return numbers;
}

struct names hwt_sys_list_shared(struct pool *pool, int pid)
{
    bool is_caller = pid == 0;
    const char *directory = "/proc/thread-self/fd";
    if (!is_caller)
        directory = hwt_pool_text(pool, "/proc/%d/fd", pid);

    /* A sandbox may forbid listing a directory, and still let its links be read. */
    struct names numbers;
    int result = hwt_sys_list_directory(pool, directory, &numbers);
    if (result < 0 && is_caller)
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

/* Every window has a line in /proc/self/maps, but only the first of each mapping is at offset 0. */
static bool is_first_window(struct pool *pool, const char *line, uint64_t inode)
{
    enum { RANGE, ACCESS, OFFSET, DEVICE, INODE, FIELDS };
    if (!strstr(line, "/memfd:" FILE_NAME))
        return false;

    const char *fields[FIELDS];
    hwt_split_fields(pool, line, ' ', fields, FIELDS);
    return strtoull(fields[OFFSET], nullptr, 16) == 0 && strtoull(fields[INODE], nullptr, 10) == inode;
}

size_t hwt_sys_count_mappings(const struct mapping *mapping)
{
    struct pool pool = {};
    size_t length = 0;
    const char *maps = hwt_sys_read_whole(&pool, "/proc/self/maps", &length);

    size_t count = 0;
    while (maps) {
        const char *line = hwt_next_field(&pool, &maps, '\n');
        if (is_first_window(&pool, line, mapping->inode))
            count++;
    }

    hwt_pool_free(&pool);
    return count;
}
