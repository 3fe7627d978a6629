/* getrusage as the source of the events that perf may not count. */
#ifndef HWT_COUNT_ACCOUNTS_H
#define HWT_COUNT_ACCOUNTS_H

#include "count/plan.h"
#include "count/sink.h"
#include "sys/usage.h"

struct accounts {
    struct taps taps;
    const struct target *target;
    struct thread_accounts thread;
    struct usage last;  /* the latest that anyone saw, for when the thread has exited */
    bool with_children; /* no child was alive when the interval opened, so all that are reaped belong to it */
};

/* False if an interval opened on figures that were out of date, so that its count will not even be a lower
 * bound. */
bool hwt_accounts_add(struct accounts *accounts, bool on_own_thread, struct sink sink);

#endif
