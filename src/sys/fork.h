/* Noticing a fork, however it was made: pthread_atfork misses _Fork and the bare system call. */
#ifndef HWT_SYS_FORK_H
#define HWT_SYS_FORK_H

#include "base/compiler.h"

#include <pthread.h>

/* A forked child finds all of this zeroed, and so finds the locks free, whichever thread held them. */
struct wiped_by_fork {
    shared_u64 mark; /* tells this process from its parent and children */
    pthread_mutex_t session_lock;
    pthread_mutex_t recording_lock;
};

/* The process's one copy, with its mark set. nullptr if there is no memory, but never after a call has
 * succeeded. */
struct wiped_by_fork *hwt_sys_wiped_by_fork(void);

/* A new number at each call, and never 0. A forked child carries on from its parent's last number, so a new
 * one never equals one that the child inherited. */
uint64_t hwt_sys_unique_number(void);

#endif
