#include "plan/trial.h"

#include "read/group.h"
#include "sys/register.h"

static void run(int leader, bool try_register, struct trial *trial)
{
    perf_page *page = NULL;
    if (try_register)
        hwt_sys_perf_map(leader, 0, &page);
    hwt_sys_perf_switch(leader, true);
    for (volatile int i = 0; i < 500; i++)
        continue;
    if (page) {
        /* On arm64 the capability is set even while user access is off; only the index tells. */
        uint32_t index = page->index;
        uint64_t bits = 0;
        trial->register_readable = page->cap_user_rdpmc && index && hwt_sys_read_register(index, &bits);
        hwt_sys_perf_unmap(page, 0);
    }
    struct reading reading = {0};
    trial->fits = hwt_sys_perf_read(leader, &reading, sizeof reading) == sizeof reading;
    trial->leader_stayed_zero = trial->fits && reading.running > 0 && reading.raw == 0;
}

struct trial hwt_trial(const struct member *members, size_t count, bool try_register)
{
    struct trial trial = {.error = count > TRIAL_LIMIT ? -EINVAL : 0};
    int descriptors[TRIAL_LIMIT];
    size_t opened = 0;
    while (opened < count && trial.error == 0) {
        struct perf_event_attr attr = members[opened].attr;
        attr.read_format = READ_TIMES;
        attr.exclusive = 0;
        /* A pinned group is placed at once or fails for good, so there is no rotation to wait for. Arm leaves
         * a disabled leader out of its test unless it is to be enabled on exec. */
        attr.pinned = attr.disabled = attr.enable_on_exec = opened == 0;
        if (try_register)
            attr.config1 |= SYS_REGISTER_REQUEST;
        int descriptor = hwt_sys_perf_open(&attr, CALLING_THREAD, opened ? descriptors[0] : -1);
        if (descriptor < 0)
            trial.error = descriptor;
        else
            descriptors[opened++] = descriptor;
    }
    if (opened && trial.error == 0)
        run(descriptors[0], try_register, &trial);
    while (opened)
        hwt_sys_close(descriptors[--opened]);
    return trial;
}
