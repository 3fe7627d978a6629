/* getrusage as the source of the events that perf may not count. */
#ifndef HWT_READ_RUSAGE_H
#define HWT_READ_RUSAGE_H

#include "plan/plan.h"
#include "read/reading.h"
#include "sys/usage.h"

struct accounts {
    struct slot_items taps;
    const struct target *target;
    struct thread_usage_source thread;
    struct usage last;  /* the latest that anyone saw, for when the thread has exited */
    bool with_children; /* no child was alive when the interval opened, so all that are reaped belong to it */
};

/* False if an interval opened on figures that were out of date, so that its count will not even be a lower
 * bound. */
bool hwt_accounts_add(struct accounts *accounts, bool on_own_thread, struct destination to);

#endif
