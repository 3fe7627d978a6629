/* The system call itself, the ioctls on an event, and the mapping of its page and ring. */
#include "sys/perf.h"

#include "sys/call.h"
#include "sys/helper.h"
#include "sys/process.h"

#include <sys/ioctl.h>
#include <sys/mman.h>

static int control(int descriptor, unsigned long request, long argument)
{
    return (int)hwt_sys_call(SYS_ioctl, descriptor, (long)request, argument, 0, 0);
}

int hwt_sys_perf_open(const struct perf_event_attr *attr, struct place place, int leader)
{
    /* The kernel gets a copy, because it writes its own size back when it refuses ours. */
    struct perf_event_attr copy = *attr;
    copy.size = sizeof copy;

    unsigned long flags = PERF_FLAG_FD_CLOEXEC;
    if (place.cgroup)
        flags |= PERF_FLAG_PID_CGROUP;

    /* On the helper thread, a pid of 0 must mean the thread that it works for. */
    if (place.pid == 0 && !place.cgroup)
        place.pid = hwt_sys_helped_thread();

    int descriptor =
        (int)hwt_sys_call(SYS_perf_event_open, (long)&copy, place.pid, place.cpu, leader, (long)flags);
    if (descriptor >= 0 && hwt_sys_has_host())
        return hwt_sys_move_aside(descriptor);
    return descriptor;
}

int hwt_sys_perf_switch(int descriptor, bool on)
{
    return control(descriptor, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

int hwt_sys_perf_set_period(int descriptor, uint64_t period)
{
    return control(descriptor, PERF_EVENT_IOC_PERIOD, (long)&period);
}

uint64_t hwt_sys_perf_id(int descriptor)
{
    uint64_t id = 0;
    if (control(descriptor, PERF_EVENT_IOC_ID, (long)&id) < 0)
        return 0;
    return id;
}

static size_t mapping_size(unsigned ring_pages)
{
    return (size_t)sysconf(_SC_PAGESIZE) * (1 + ring_pages);
}

int hwt_sys_perf_map(int descriptor, unsigned ring_pages, perf_page **page)
{
    size_t size = mapping_size(ring_pages);
    const volatile char *bytes = mmap(nullptr, size, PROT_READ, MAP_SHARED, descriptor, 0);
    if (bytes == MAP_FAILED)
        return -errno;

    /* Touch the pages now: older kernels map them on first use, which would count as the program's faults. */
    (void)bytes[0];
    (void)bytes[size - 1];

    *page = (const volatile void *)bytes;
    return 0;
}

void hwt_sys_perf_unmap(perf_page *page, unsigned ring_pages)
{
    hwt_sys_call(SYS_munmap, (long)page, (long)mapping_size(ring_pages), 0, 0, 0);
}
