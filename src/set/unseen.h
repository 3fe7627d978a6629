/* Telling from getrusage that the kernel has taken a set's counters from a child, as it does, without an
 * error, when the child execs a setuid program. */
#ifndef HWT_SET_UNSEEN_H
#define HWT_SET_UNSEEN_H

#include "set/set.h"
#include "sys/usage.h"

#define UNSEEN_CHILD_REASON                                                                                  \
    "getrusage saw far more than the counters did, as when a child is a setuid program, which the kernel "   \
    "does not let this user count"

/* What getrusage has for the children of the intervals so far. Zero it first. */
struct childrens_usage {
    uint64_t user_ns;
    uint64_t faults;
    struct usage at_start;
    bool is_measuring; /* no child was alive at the start, so all that are reaped belong to the interval */
};

void hwt_childrens_usage_start(struct childrens_usage *children);
/* Adds what has come since the start or the last call. */
void hwt_childrens_usage_add(struct childrens_usage *children);

/* `values` are the set's, over the same intervals. */
bool hwt_set_missed_a_child(const hwtally_counters *set, const hwtally_value *values,
                            const struct childrens_usage *children);

#endif
