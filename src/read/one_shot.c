/* Arming an event, and the test of this kernel: arm page-faults, fault twice, and expect one record. */
#include "read/one_shot.h"

#include "plan/attr.h"
#include "sys/process.h"

#include <errno.h>

constexpr uint64_t ENDLESS_PERIOD = UINT64_C(1) << 62;

enum { ATTEMPTS = 8 };

/* A test that was spoilt, by a switch or for want of a descriptor, leaves the answer unknown. */
enum answer { UNKNOWN, WORKS, DOES_NOT_WORK };

void hwt_one_shot_prepare(struct perf_event_attr *attr)
{
    attr->sample_period = ENDLESS_PERIOD;
}

int hwt_one_shot_arm(int descriptor)
{
    return hwt_sys_perf_set_period(descriptor, ENDLESS_PERIOD);
}

static enum answer test_event(int faults, perf_page *page)
{
    uint32_t lock_while_off = page->lock;
    if (hwt_sys_perf_switch(faults, true) < 0)
        return UNKNOWN;

    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        uint32_t lock = page->lock;
        uint64_t head = page->data_head;
        if (hwt_one_shot_arm(faults) < 0 || hwt_sys_fault_twice() < 0)
            return UNKNOWN;

        bool was_switched_out = page->lock != lock;
        if (was_switched_out)
            continue;

        /* The tripwire also needs the lock to move whenever the event is scheduled in. */
        bool lock_moved = lock != lock_while_off;
        bool wrote_one_record = page->data_head == head + sizeof(struct perf_event_header);
        return lock_moved && wrote_one_record ? WORKS : DOES_NOT_WORK;
    }
    return UNKNOWN;
}

static enum answer test_kernel(void)
{
    struct perf_event_attr attr = hwt_dummy_attr();
    attr.disabled = 1;
    attr.config = PERF_COUNT_SW_PAGE_FAULTS;
    hwt_one_shot_prepare(&attr);
    int faults = hwt_sys_perf_open(&attr, CALLING_THREAD, -1);
    if (faults < 0)
        return UNKNOWN;

    enum answer answer = UNKNOWN;
    perf_page *page = nullptr;
    if (hwt_sys_perf_map(faults, 1, &page) == 0) {
        answer = test_event(faults, page);
        hwt_sys_perf_unmap(page, 1);
    }

    hwt_sys_close(faults);
    return answer;
}

bool hwt_one_shot_works(void)
{
    static enum answer answer = UNKNOWN;
    if (LOAD(answer) == UNKNOWN)
        STORE(answer, test_kernel());
    return LOAD(answer) == WORKS;
}
