/* From the simulated PMU's list of functions to a profile. */
#ifndef HWT_RUN_SIM_PROFILE_H
#define HWT_RUN_SIM_PROFILE_H

#include "base/sim_protocol.h"
#include "result/profile.h"

/* nullptr if the pool fails. */
struct profile *hwt_profile_of_run(struct pool *pool, const struct sim_run *run, size_t shown);

#endif
