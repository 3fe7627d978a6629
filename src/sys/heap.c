/* Takes every free block, and then moves the end of the heap to a round address. */
#include "sys/heap.h"

#include "base/compiler.h"

#include <malloc.h>
#include <stdlib.h>
#include <unistd.h>

#if defined(__GLIBC__) && __GLIBC_MINOR__ >= 33

/* glibc keeps free blocks of up to 1,032 bytes in a list for each size, and maps those from 128 KiB. */
enum { LARGEST_LISTED = 1032, SIZE_STEP = 8, LARGEST_PADDING = 64 << 10, HEADER = sizeof(size_t) };

enum { LARGEST_THRESHOLD = sizeof(long) == 8 ? 31 << 20 : 500 << 10 };

/* Addresses that differ by a multiple of this fall in the same sets of every simulated cache. */
enum { ROUND_ADDRESS = 512 << 10 };

/* Gives the address at which the next block starts, if this one came from the end of the heap. */
static uintptr_t take(size_t size)
{
    static void *volatile taken;
    taken = malloc(size);
    return taken ? (uintptr_t)taken + malloc_usable_size(taken) + HEADER : UINTPTR_MAX;
}

void hwt_sys_level_heap(void)
{
    take(1);
    if (mallinfo2().arena == 0)
        return;

    /* Freeing a mapped block makes glibc take all smaller ones from the heap. This is the largest that
     * counts. */
    static void *volatile large;
    large = malloc(LARGEST_THRESHOLD);
    free(large);

    /* A block beyond the present end shows that there is no free one of its size. */
    uintptr_t end = (uintptr_t)sbrk(0);
    for (size_t size = LARGEST_LISTED; size > 0; size -= SIZE_STEP)
        while (take(size) < end + size + LARGEST_LISTED)
            continue;

    /* In equal steps, after one that makes the rest a whole number of them. */
    uintptr_t next = take(1);
    next = take(LARGEST_PADDING - next % LARGEST_PADDING + LARGEST_PADDING / 2 - HEADER);
    for (int step = 0; step < ROUND_ADDRESS / LARGEST_PADDING && next % ROUND_ADDRESS >= LARGEST_PADDING;
         step++)
        next = take(LARGEST_PADDING - HEADER);
    malloc_trim(0);
}

#else

void hwt_sys_level_heap(void)
{
}

#endif
