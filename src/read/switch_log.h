/* A thread's switches and migrations for a user who may not count kernel events. The kernel will still log
 * each switch of one's own thread, with its CPU, into a ring. The ring's head gives the switches exactly, and
 * its records give the migrations as long as it is looked at before it wraps. Any thread may read it. */
#ifndef HWT_READ_SWITCH_LOG_H
#define HWT_READ_SWITCH_LOG_H

#include "plan/plan.h"
#include "read/reading.h"

struct switch_log {
    perf_page *page;   /* NULL if there is no log */
    int descriptor;    /* until the start; after that the mapping keeps the event */
    uint64_t progress; /* migrations found so far, and how far the ring has been looked at */
    uint64_t overruns;
    const struct slot_items *taps;
};

int hwt_switch_log_open(struct switch_log *log, const struct slot_items *taps);
/* It must follow a successful open, on the thread to be counted. */
int hwt_switch_log_start(const struct switch_log *log);
/* `time` is the enabled time that the readings are to carry. */
void hwt_switch_log_add(struct switch_log *log, uint64_t time, struct destination to);

#endif
