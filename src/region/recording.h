/* All that lasts from the moment regions wake until their report is written. One lock guards it and the
 * settings; a quiet begin or end never takes it. */
#ifndef HWT_REGION_RECORDING_H
#define HWT_REGION_RECORDING_H

#include "region/ledger.h"

struct recording {
    struct ledger ledger;
    size_t references;         /* threads that are in the middle of a marker may outlive the report */
    uint64_t number;           /* unlike its address, never used again */
    int owner;                 /* the process that writes the report */
    const char *region_events; /* NULL until they are settled */
    struct plan *plans[2];     /* with perf, and without it for threads that get no descriptors */
    size_t threads_seen;
    struct spare_sheet *spares; /* left by threads that have exited */
    void *recorded;             /* hwtally_record's index */
    struct pool pool;
};

/* NULL while regions are dormant. */
extern struct recording *hwt_recording;

void hwt_recording_lock(void);
void hwt_recording_unlock(void);
/* True in an allocator or a signal handler that was entered while this thread held the lock. */
bool hwt_recording_is_locked_here(void);

/* The rest need the lock. */
int hwt_recording_begin(const char *ledger_to_join);
/* Makes regions dormant again. */
void hwt_recording_end(void);
void hwt_recording_release(struct recording *recording);
/* Forgets what a forked child cannot use: it may drop privileges, and its parent's sheets are not its own. */
void hwt_recording_after_fork(void);

/* Puts a fault in the settings into the report, the one place where it will be seen. */
void hwt_recording_note(struct recording *recording, const hwtally_error *error);
/* Opens the calling thread's counters: through perf if the descriptors can be spared, and else from
 * getrusage. */
int hwt_recording_open_set(struct recording *recording, hwtally_counters **set);

#endif
