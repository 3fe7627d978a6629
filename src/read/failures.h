/* Where the ways of reading report what went wrong. A read itself never fails: it marks the slots that it
 * could not fill, and their values then get a weaker status. Any thread or signal handler may report. */
#ifndef HWT_READ_FAILURES_H
#define HWT_READ_FAILURES_H

#include "plan/outcome.h"

struct failures {
    struct outcome *outcomes; /* one for each slot */
    bool has_failed;          /* something has gone wrong that a marker has not handled yet */
    bool was_closed;          /* the host has closed descriptors, and they have not been replaced */
    bool has_lost_counts;     /* since the last reset, a read has found its descriptor closed */
};

static inline void hwt_report_failed_slot(struct failures *failures, uint32_t slot, enum scaling_flag flag)
{
    STORE(failures->has_failed, true);
    __atomic_fetch_or(&failures->outcomes[slot].scaling.flags, flag, __ATOMIC_RELAXED);
}

/* For what may happen at every read, and must not send every marker down its slow path. */
static inline void hwt_report_slot_once(struct failures *failures, uint32_t slot, enum scaling_flag flag)
{
    if (!(LOAD(failures->outcomes[slot].scaling.flags) & flag))
        hwt_report_failed_slot(failures, slot, flag);
}

#endif
