/* A small process that starts programs as the caller's children, so that their peak memory is their own.
 *
 * An exec carries the peak resident size of the memory that it leaves over into the process's maximum. After
 * a vfork that memory is all of hwtally's, which is more than a small program ever uses. The starter is
 * forked once, early, and touches only a few pages. */
#ifndef HWT_SYS_STARTER_H
#define HWT_SYS_STARTER_H

#include "sys/streams.h"

/* Zeroed, it is closed. */
struct starter {
    int pid;
    int socket;

    /* The caller sets this if it will start many programs. The process for each is then made while the one
     * before it runs, which more than makes up for the time that asking takes. */
    bool works_ahead;
    bool has_spare; /* such a process is waiting */
};

/* The programs get the environment and the descriptors that the caller has now. Counters that they are to
 * inherit must be opened on `pid`. False if there can be no starter here. */
bool hwt_sys_starter_open(struct starter *starter);
/* As hwt_sys_spawn. The arguments and surroundings must be as they were when the starter was opened, since
 * it has only its copy. */
int hwt_sys_starter_spawn(struct starter *starter, char *const *arguments,
                          const struct surroundings *surroundings);
/* Ends a process that was made ahead, which would not inherit counters that have been opened since. */
void hwt_sys_starter_discard_spare(struct starter *starter);
void hwt_sys_starter_close(struct starter *starter);

#endif
