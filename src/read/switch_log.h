/* A way of reading a thread's switches and migrations, for a user who may not count kernel events.
 *
 * The kernel will still log each switch of one's own thread, with its CPU, into a ring. The ring's head gives
 * the switches exactly, and its records give the migrations as long as it is looked at before it wraps. The
 * log has no enabled time of its own, so it is read along with a group, and takes that group's. Any thread
 * may read it. */
#ifndef HWT_READ_SWITCH_LOG_H
#define HWT_READ_SWITCH_LOG_H

#include "read/group.h"
#include "read/reader.h"

struct switch_log {
    struct reader reader;
    const struct slot_items *slots;
    struct group *group; /* the reader reads this too */
    perf_page *page;
    int descriptor;      /* until the start; after that the mapping keeps the event */
    shared_u64 progress; /* migrations found so far, and how far the ring has been looked at */
    shared_u64 overruns; /* how often the ring wrapped before it was looked at */
};

int hwt_switch_log_open(struct switch_log *log, const struct slot_items *slots);
/* It must follow a successful open, on the thread to be counted. */
int hwt_switch_log_start(struct switch_log *log, struct group *group);
/* For a caller that has read the group itself. `time` is the enabled time that the readings are to carry. */
void hwt_switch_log_add(struct switch_log *log, uint64_t time, struct destination to);

#endif
