/* The session's total: one set of counters for the whole process. All of this needs the session lock, unless
 * it says otherwise. */
#ifndef HWT_REGION_SESSION_TOTAL_H
#define HWT_REGION_SESSION_TOTAL_H

#include "region/recording.h"

bool hwt_session_total_is_open(void);
/* True in a forked child whose parent had a session open. */
bool hwt_session_total_is_inherited(void);

/* While regions are awake, in isolated work. If the events cannot be counted, it gives their error but still
 * opens a total, which measures time. */
int hwt_session_total_open(void);
/* The total must be open. */
int hwt_session_total_start(void);
/* -EINVAL if there is none. */
int hwt_session_total_pause(void);
/* Pauses the total for the last time, and gives its set, to be read before hwt_session_total_close. nullptr
 * if this process has none open. */
hwtally_counters *hwt_session_total_stop(void);
void hwt_session_total_close(void);

/* In a forked child, with the recording lock: gives back the parent's counters. */
void hwt_session_total_after_fork(void);

#endif
