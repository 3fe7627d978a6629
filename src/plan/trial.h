/* Proving a hardware group by running it on the calling thread. That the kernel opens a group says little:
 * its test assumes an empty PMU, while the NMI watchdog or another program may hold counters. */
#ifndef HWT_PLAN_TRIAL_H
#define HWT_PLAN_TRIAL_H

#include "plan/contents.h"

/* More counters than any CPU has. */
enum { TRIAL_LIMIT = 48 };

struct trial {
    int error;               /* from opening, or 0 */
    bool fits;               /* as far as can be told from the core that the thread is on */
    bool leader_stayed_zero; /* although it ran over a busy loop */
    bool register_readable;
};

struct trial hwt_trial(const struct member *members, size_t count, bool try_register);

#endif
