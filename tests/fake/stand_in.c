/* A hybrid CPU on the real kernel. Page faults that are bound to CPU 0 stand in for the big cores' hardware
 * events, and those bound to CPU 1 for the small cores'. Their pages, locks and times behave as two core
 * types' do. */
#include "kernel.h"

#include "faults.h"
#include "plan/trial.h"

void fake_stand_in(struct perf_event_attr *attr, int *cpu)
{
    if (attr->type != PERF_TYPE_HARDWARE)
        return;

    *cpu = attr->config >> 32 == fake.pmus[BIG_CORE].type ? BIG_CORE : SMALL_CORE;
    attr->type = PERF_TYPE_SOFTWARE;
    attr->config = PERF_COUNT_SW_PAGE_FAULTS;
}

/* Page faults have no register, so the library is told that they have one, and must find out otherwise. */
WRAP(struct trial, hwt_trial, (const struct member *members, size_t count, unsigned flags))
{
    if (!fake.stands_in)
        return __real_hwt_trial(members, count, flags);
    return (struct trial){
        .fits = true, .ran = true, .register_readable = (flags & TRIAL_REGISTER) && fake.user_access};
}
