/* The states of all the process's threads, so that they can be given back when their own thread cannot do it.
 * All of this needs the recording lock. */
#ifndef HWT_REGION_THREAD_LIST_H
#define HWT_REGION_THREAD_LIST_H

#include "region/thread_state.h"

/* Opens the calling thread's counters, and lists a state for them that is not ready yet. nullptr if there is
 * no memory. */
struct region_thread *hwt_thread_list_add(struct recording *recording);
/* Closes and frees the calling thread's state, if it has one. */
void hwt_thread_list_remove_own(void);
/* Tells the thread that has that scope open, if any does, that it has ended. */
void hwt_thread_list_end_scope(uint32_t scope);

/* In a forked child: gives back what every thread of the parent had. */
void hwt_thread_list_after_fork(void);
/* Once the recording has ended: waits for markers that are under way, and closes their threads' states. */
void hwt_thread_list_close_all(void);

#endif
