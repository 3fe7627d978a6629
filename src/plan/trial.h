/* Proving a hardware group by running it on the calling thread. That the kernel opens a group says little:
 * its test assumes an empty PMU, while the NMI watchdog or another program may hold counters. */
#ifndef HWT_PLAN_TRIAL_H
#define HWT_PLAN_TRIAL_H

#include "plan/contents.h"

/* More counters than any CPU has. */
enum { TRIAL_LIMIT = 48 };

enum trial_flag {
    /* The group goes before every event that is not pinned, so it has the most room that it could ever have.
     * Without this it gets what is free now, as a set's group would. */
    TRIAL_PINNED = 1 << 0,
    TRIAL_REGISTER = 1 << 1, /* also tries to read the leader's register */
    TRIAL_INHERITED = 1 << 2 /* the group fits only if a child can be started with a copy of it */
};

struct trial {
    int error; /* from opening, or 0 */
    bool fits; /* nothing showed that it does not, which for another core type is little */
    bool ran;
    bool leader_stayed_zero; /* although it ran over a busy loop */
    bool register_readable;
};

struct trial hwt_trial(const struct member *members, size_t count, unsigned flags);

#endif
