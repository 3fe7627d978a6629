/* Takes every free block, and then moves the end of the heap to a round address. */
#include "sys/heap.h"

#include "base/compiler.h"

#include <malloc.h>
#include <stdlib.h>

#if defined(__GLIBC__) && __GLIBC_MINOR__ >= 33

/* Up to the first size, glibc hides a few free blocks of each size in a list of the thread's own. */
enum { LARGEST_HIDDEN = 1032, MOST_HIDDEN = 16, SIZE_STEP = sizeof(size_t) * 2, HEADER = sizeof(size_t) };

/* Freeing a block that was mapped makes glibc take all smaller ones from the heap, up to about this size. */
enum { LARGEST_THRESHOLD = sizeof(long) == 8 ? 31 << 20 : 500 << 10 };

/* Addresses that differ by a multiple of this fall in the same sets of every simulated cache. */
enum { ROUND_ADDRESS = 512 << 10, PADDING = 64 << 10 };

static void *volatile taken;

/* Gives the address at which the next block starts, if this one came from the end of the heap. */
static uintptr_t take(size_t size)
{
    taken = malloc(size);
    return taken ? (uintptr_t)taken + malloc_usable_size(taken) + HEADER : 0;
}

static size_t free_before_end(void)
{
    struct mallinfo2 heap = mallinfo2();
    return heap.fordblks - heap.keepcost;
}

/* Adding up the free blocks takes a walk through them all, so it is done ever less often. */
static void take_all_that_hold(size_t size)
{
    for (size_t count = MOST_HIDDEN + 1;; count *= 2) {
        size_t before = free_before_end();
        for (size_t i = 0; i < count; i++)
            take(size);
        if (free_before_end() >= before)
            return;
    }
}

void hwt_sys_level_heap(void)
{
    take(1);
    if (mallinfo2().arena == 0)
        return;

    /* The first raises the threshold. The second then extends the heap, and leaves room at its end. */
    taken = malloc(LARGEST_THRESHOLD);
    free(taken);
    taken = malloc(LARGEST_THRESHOLD - PADDING);
    free(taken);

    for (size_t size = LARGEST_HIDDEN; size > SIZE_STEP; size -= SIZE_STEP)
        take_all_that_hold(size);
    take_all_that_hold(1);

    /* In equal steps, after one that makes the rest a whole number of them. */
    uintptr_t next = take(PADDING + PADDING / 2 - take(1) % PADDING - HEADER);
    for (int step = 0; step < ROUND_ADDRESS / PADDING && next % ROUND_ADDRESS >= PADDING; step++)
        next = take(PADDING - HEADER);
}

#else

void hwt_sys_level_heap(void)
{
}

#endif
