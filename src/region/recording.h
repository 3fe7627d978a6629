/* All that lasts from the moment regions wake until their report is written. Unless it says otherwise, all of
 * this needs the recording lock. */
#ifndef HWT_REGION_RECORDING_H
#define HWT_REGION_RECORDING_H

#include "region/ledger.h"

/* A list of events that was parsed before any marker needed it. It lives in the list's pool. */
struct parsed_events {
    const char *text;
    const void *definitions; /* their version at the time */
    struct event_list list;
    hwtally_error error;
};

struct recording {
    struct ledger ledger;
    bool ledger_is_private; /* it is not passed on, and its descriptor goes with the recording */
    size_t references;      /* threads that are in the middle of a marker may outlive the report */
    uint64_t number;        /* unlike its address, never used again */

    ledger_offset program;
    struct ledger_process *owner; /* the record at that offset */
    ledger_offset process;        /* 0 in a forked child that has had no need of a record */
    ledger_offset ancestor;       /* the nearest that has a record; 0 in the owner */

    const char *region_events;    /* NULL until they are settled */
    struct parsed_events *parsed; /* NULL if there are none */
    struct cached_plan *plans;
    size_t threads_seen;
    struct spare_worker *spares; /* left by threads that have exited */
    struct recorded *recorded;   /* hwtally_record's index */
    struct pool pool;
};

/* NULL and 0 while regions are dormant. Markers read the number without the lock. */
extern struct recording *hwt_recording;
extern uint64_t hwt_recording_number;

/* Wakes the regions. The recording takes the ledger over, also on failure; NULL makes a private one. */
int hwt_recording_begin(const struct ledger *ledger);
/* No marker starts a call after this. The recording's own reference is the caller's to release. */
void hwt_recording_end(void);
void hwt_recording_release(struct recording *recording);
/* Forgets what a forked child cannot use: its parent's record and workers are not its own. */
void hwt_recording_after_fork(struct recording *recording);

static inline bool hwt_recording_is_under_stat(const struct recording *recording)
{
    return hwt_ledger_head(&recording->ledger)->belongs_to_stat;
}

static inline bool hwt_recording_is_owned_here(const struct recording *recording)
{
    return recording->process == recording->program;
}

/* Gives this process a record if it has none yet. 0 if the ledger is full. */
ledger_offset hwt_recording_process(struct recording *recording);
/* NULL if the ledger is full. */
struct ledger_worker *hwt_recording_add_worker(struct recording *recording, enum result_kind kind,
                                               const hwtally_counters *set);
/* It needs no lock. */
void hwt_recording_count_lost_worker(struct recording *recording);

/* Takes the lock itself, in isolated work without malloc. Vendor names need libpfm4, which does call malloc,
 * so a list that is parsed now spares a marker that. */
void hwt_recording_parse_ahead(struct recording *recording, const char *events);

/* Puts a fault in the settings into the report, the one place where it will be seen. It needs no lock. */
void hwt_recording_note(struct recording *recording, const hwtally_error *error);
/* Opens the calling thread's counters: through perf if it can be had and the descriptors can be spared, and
 * else from getrusage. */
int hwt_recording_open_set(struct recording *recording, hwtally_counters **set);

#endif
