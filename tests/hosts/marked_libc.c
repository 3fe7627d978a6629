/* To be preloaded: marks a region around each write and each malloc of any program. It keeps its own count of
 * the begins, over all processes, in the file that MARKED_COUNTS names. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <hwtally.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct counts {
    atomic_ullong tried;
    atomic_ullong writes; /* these two succeeded */
    atomic_ullong mallocs;
};

/* nullptr until libc has the environment. */
static struct counts *shared_counts(void)
{
    static struct counts *counts;
    const char *path = counts ? nullptr : getenv("MARKED_COUNTS");
    int file = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (file >= 0) {
        counts = mmap(nullptr, sizeof *counts, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
        close(file);
    }
    return counts;
}

/* The library refuses markers in what it calls itself, and those are not the host's. */
static bool begin(const char *name)
{
    struct counts *counts = shared_counts();
    int result = counts ? hwtally_region_begin(name) : -EAGAIN;
    if (counts && result != -EBUSY)
        counts->tried++;
    if (result == 0)
        (*(*name == 'w' ? &counts->writes : &counts->mallocs))++;
    return result == 0;
}

static void find_next(const char *name, void *pointer_address)
{
    void *symbol = dlsym(RTLD_NEXT, name);
    memcpy(pointer_address, &symbol, sizeof symbol);
}

ssize_t write(int descriptor, const void *bytes, size_t size) // NOLINT(readability-inconsistent-*)
{
    static typeof(write) *next;
    if (!next)
        find_next("write", &next);
    bool began = begin("write");
    ssize_t result = next(descriptor, bytes, size);
    if (began)
        hwtally_region_end("write");
    return result;
}

void *malloc(size_t size)
{
    static typeof(malloc) *next;
    if (!next)
        find_next("malloc", &next);
    bool began = begin("malloc");
    void *memory = next(size);
    if (began)
        hwtally_region_end("malloc");
    return memory;
}
