/* Maps the windows in order, each from the end of the one before, and publishes them without a lock. */
#include "sys/mapping.h"

#include "sys/descriptors.h"
#include "sys/isolate.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

/* The host may have closed the descriptor, and its number may be another file's by now. */
static bool still_has_descriptor(const struct mapping *mapping)
{
    if (!mapping->has_file)
        return false;
    if (fcntl(mapping->descriptor, F_GET_SEALS) <= 0)
        return false;

    struct stat status;
    if (fstat(mapping->descriptor, &status) < 0)
        return false;
    return status.st_ino == mapping->inode;
}

static size_t window_length(const struct mapping *mapping, size_t index)
{
    size_t rest = mapping->size - index * WINDOW_STEP;
    return rest < WINDOW_STEP + WINDOW_OVERLAP ? rest : WINDOW_STEP + WINDOW_OVERLAP;
}

static char *map_window_of_file(const struct mapping *mapping, size_t index)
{
    return mmap(nullptr, window_length(mapping, index), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE,
                mapping->descriptor, (off_t)(index * WINDOW_STEP));
}

/* `window` is what mmap or mremap has just given, and may be a failure. */
static int add_window(struct mapping *mapping, size_t index, char *window)
{
    if (window == MAP_FAILED)
        return -errno;

    /* Keep it out of the host's locked memory and core dumps. */
    size_t length = window_length(mapping, index);
    munlock(window, length);
    madvise(window, length, MADV_DONTDUMP);

    /* If another thread has mapped this window meanwhile, its mapping is the one that stays. */
    char *none = nullptr;
    if (!COMPARE_EXCHANGE(mapping->windows[index], none, window))
        munmap(window, length);
    return 0;
}

/* mremap with an old size of 0 maps the same memory again from any place in a mapping, and so works even if
 * the host has closed the descriptor. Valgrind refuses that call, so the descriptor is the fallback. */
static int map_next_window(void *argument)
{
    struct mapping *mapping = argument;
    size_t index = 1;
    while (index < MOST_WINDOWS && LOAD_ACQUIRE(mapping->windows[index]))
        index++;
    if (index == MOST_WINDOWS || index * WINDOW_STEP >= mapping->size)
        return 0;

    char *start = LOAD(mapping->windows[index - 1]) + WINDOW_STEP;
    char *window = mremap(start, 0, window_length(mapping, index), MREMAP_MAYMOVE);
    if (window == MAP_FAILED && still_has_descriptor(mapping))
        window = map_window_of_file(mapping, index);
    return add_window(mapping, index, window);
}

char *hwt_sys_shared_at(struct mapping *mapping, size_t offset)
{
    size_t index = offset / WINDOW_STEP;
    if (offset >= mapping->size || index >= MOST_WINDOWS)
        return nullptr;

    char *window = LOAD_ACQUIRE(mapping->windows[index]);
    while (!window) {
        if (hwt_sys_isolate(map_next_window, mapping, WITHOUT_MALLOC) < 0)
            return nullptr;
        window = LOAD_ACQUIRE(mapping->windows[index]);
    }
    return window + offset % WINDOW_STEP;
}

int hwt_sys_map_file(int descriptor, uint64_t inode, size_t size, struct mapping *mapping)
{
    *mapping = (struct mapping){.size = size, .descriptor = descriptor, .inode = inode};

    int result = add_window(mapping, 0, map_window_of_file(mapping, 0));
    mapping->has_file = result == 0;
    return result;
}

/* Memory without a file gets its size from its first mapping, so all of it is mapped and then cut down to one
 * window. That mapping is PROT_NONE, or a host that has called mlockall would make all of it resident. */
int hwt_sys_map_without_file(size_t size, struct mapping *mapping)
{
    char *whole = mmap(nullptr, size, PROT_NONE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (whole == MAP_FAILED)
        return -errno;

    *mapping = (struct mapping){.size = size};
    size_t length = window_length(mapping, 0);
    if (size > WINDOW_STEP + WINDOW_OVERLAP)
        munmap(whole + length, size - length);

    if (mprotect(whole, length, PROT_READ | PROT_WRITE) < 0) {
        munmap(whole, length);
        return -ENOMEM;
    }
    return add_window(mapping, 0, whole);
}

void hwt_sys_pass_on(const struct mapping *mapping)
{
    if (mapping->has_file)
        fcntl(mapping->descriptor, F_SETFD, 0);
}

void hwt_sys_close_shared(struct mapping *mapping)
{
    if (still_has_descriptor(mapping))
        hwt_sys_close(mapping->descriptor);
    mapping->has_file = false;
}

void hwt_sys_unmap(struct mapping *mapping)
{
    for (size_t index = 0; index < MOST_WINDOWS && mapping->windows[index]; index++)
        munmap(mapping->windows[index], window_length(mapping, index));
    *mapping = (struct mapping){};
}
