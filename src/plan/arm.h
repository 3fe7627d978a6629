/* What the planner has to know of Arm's PMU driver, which takes any event number without checking that the
 * core has it, and which up to Linux 6.1 takes no core type in a generic event. */
#ifndef HWT_PLAN_ARM_H
#define HWT_PLAN_ARM_H

#include "event/event.h"

/* One core type's PMU. Set `pmu`, which may be nullptr or another vendor's, and zero the rest. */
struct arm_core {
    const struct pmu *pmu;
    bool has_looked;
    uint64_t common_events; /* a bit for each of the first 64 that sysfs lists; 0 if it lists none */
};

bool hwt_is_arm(const struct pmu *pmu);

/* True if the attr is a raw event of the architecture that this core does not count. It would read 0. */
bool hwt_arm_core_lacks(struct pool *pool, struct arm_core *core, const struct perf_event_attr *attr);

/* Changes a generic event into the raw one that the kernel would choose here. False if there is none. */
bool hwt_arm_make_raw(struct pool *pool, struct arm_core *core, struct perf_event_attr *attr);

#endif
