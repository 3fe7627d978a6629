/* perf_event_open and its descriptors. Failures are negative errnos. The functions that a read of the
 * counters may call leave errno alone. */
#ifndef HWT_SYS_PERF_H
#define HWT_SYS_PERF_H

#include "sys/descriptors.h"

#include <linux/perf_event.h>

typedef const volatile struct perf_event_mmap_page perf_page;

/* What an event counts: a task on any CPU, or a CPU for all tasks (pid -1) or for a cgroup's. */
struct place {
    int pid; /* the cgroup directory's descriptor if `cgroup` is set */
    int cpu;
    bool cgroup;
};

#define CALLING_THREAD ((struct place){.pid = 0, .cpu = -1})

int hwt_sys_perf_open(const struct perf_event_attr *attr, struct place place, int leader);
int hwt_sys_perf_switch(int descriptor, bool on);
int hwt_sys_perf_set_period(int descriptor, uint64_t period);
/* The event's id, which no other has until the next boot. 0 if the descriptor is no event's; asking does
 * nothing to another kind of file. */
uint64_t hwt_sys_perf_id(int descriptor);

/* Maps the event's page, followed by a ring of `ring_pages` pages, which the kernel overwrites freely. An
 * event that is mapped keeps counting even if its descriptor is closed. */
int hwt_sys_perf_map(int descriptor, unsigned ring_pages, perf_page **page);
void hwt_sys_perf_unmap(perf_page *page, unsigned ring_pages);

/* Pairs with the kernel's barrier before it moves the head in perf_output_put_handle. */
static inline uint64_t hwt_ring_head(perf_page *page)
{
    const volatile shared_u64 *head = (const volatile shared_u64 *)&page->data_head;
    return LOAD_ACQUIRE(*head);
}

/* The 64-bit word at a position in the ring. */
static inline uint64_t hwt_ring_word(perf_page *page, uint64_t position)
{
    const volatile uint64_t *ring = (const volatile uint64_t *)page + page->data_offset / 8;
    return ring[(position & (page->data_size - 1)) / 8];
}

#endif
