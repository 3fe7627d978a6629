/* All that a set has open in the kernel: each of its plan's groups, on each thread or CPU of its target. */
#ifndef HWT_SET_GROUPS_H
#define HWT_SET_GROUPS_H

#include "read/group.h"

struct open_groups {
    struct group *items; /* in the order of their kinds; a tripwire's is the first */
    size_t count;
    size_t first_core;         /* the index of the first on a core's own PMU, or `count` */
    struct counter anchors[2]; /* see add_anchors */
    size_t anchor_count;
};

/* What the steps of opening a set share. */
struct opening {
    const struct plan *plan;
    const struct places *places;
    struct pool *pool;
    struct failures *failures;
    struct open_groups *groups;
    int opener_thread;
    bool has_switch_log;
    bool with_tripwire; /* cleared if the kernel refuses something that a tripwire needs */
    struct slot_items from_rusage;
};

/* An upper bound, which includes the switch log's descriptor. */
size_t hwt_descriptors_needed(const struct plan *plan, const struct places *places);
/* Gives the number of places that still existed, or a negative errno. An event that the kernel refuses is
 * only made unavailable. */
int hwt_groups_open(struct opening *opening);
/* Opens a copy of a group's counters into `fresh`: all of them, or none. */
int hwt_group_open_again(const struct plan *plan, const struct group *group, struct counter *fresh);
/* Closes the descriptors that are still ours. */
void hwt_groups_close(const struct open_groups *groups);

#endif
