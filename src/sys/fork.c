/* One page marked MADV_WIPEONFORK, which the kernel zeroes in every forked child. */
#include "sys/fork.h"

#include <string.h>
#include <sys/mman.h>

static struct wiped_by_fork *page;

uint64_t hwt_sys_unique_number(void)
{
    static uint64_t last;
    return FETCH_ADD(last, 1) + 1;
}

static void wipe(void)
{
    memset(page, 0, sizeof *page);
}

static struct wiped_by_fork *make_page(void)
{
    struct wiped_by_fork *fresh =
        mmap(nullptr, sizeof *fresh, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (fresh == MAP_FAILED)
        return nullptr;
    bool wiped_by_kernel = madvise(fresh, sizeof *fresh, MADV_WIPEONFORK) == 0;

    /* If another thread has made a page meanwhile, that one is used. */
    struct wiped_by_fork *other = nullptr;
    if (!COMPARE_EXCHANGE(page, other, fresh)) {
        munmap(fresh, sizeof *fresh);
        return other;
    }

    /* Sandboxes such as gVisor lack MADV_WIPEONFORK. There, only a fork through libc is noticed. */
    if (!wiped_by_kernel)
        pthread_atfork(nullptr, nullptr, wipe);
    return fresh;
}

struct wiped_by_fork *hwt_sys_wiped_by_fork(void)
{
    struct wiped_by_fork *wiped = LOAD_ACQUIRE(page);
    if (!wiped)
        wiped = make_page();
    if (!wiped)
        return nullptr;

    /* The mark is 0 in a new page and after a fork. Of several threads that find it so, the first sets it. */
    uint64_t unmarked = 0;
    if (!LOAD(wiped->mark))
        __atomic_compare_exchange_n(&wiped->mark, &unmarked, hwt_sys_unique_number(), false, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED);
    return wiped;
}
