/* A recording: all that lasts from the moment regions wake until their report is written. Unless it says
 * otherwise, all of this needs the recording lock. */
#ifndef HWT_REGION_RECORDING_H
#define HWT_REGION_RECORDING_H

#include "region/ledger.h"

/* A list of events that was parsed before any marker needed it. It lives in the list's pool. */
struct parsed_events {
    const char *text;
    const char *origin;      /* what settings.c made the text from */
    const void *definitions; /* their version at the time */
    struct event_list list;
    hwtally_error error;
};

/* What a thread may count changes with its user and its seccomp filters, so there is a plan for each case. */
struct cached_plan {
    struct cached_plan *next;
    struct plan *plan;
    int user;
    enum cause without_perf;
};

struct recording {
    struct ledger ledger;
    bool
        ledger_is_private; /* no other program inherits it, and its descriptor is closed with the recording */
    size_t references;     /* threads that are in the middle of a marker may outlive the report */
    uint64_t earlier_cpu_ns; /* what the process had used before a session woke the regions */
    uint64_t number;         /* from 1; unlike its address, never used again */

    /* Records of processes, which roster.h explains. */
    ledger_offset program;
    struct ledger_process *owner; /* the record at that offset */
    ledger_offset process;        /* 0 in a forked child that has had no need of a record */
    ledger_offset ancestor;       /* the nearest that has a record; 0 in the owner */

    const char *region_events;    /* nullptr until hwt_settings_finalize_events */
    struct parsed_events *parsed; /* nullptr if there are none */
    struct cached_plan *plans;
    size_t threads_seen;
    struct spare_worker *spares; /* left by threads that have exited */
    struct recorded *recorded;   /* the index in record.c */
    struct pool pool;
};

/* nullptr and 0 while regions are dormant. Markers read the number without the lock. */
extern struct recording *hwt_recording;
extern __attribute__((visibility("hidden"))) shared_u64 hwt_recording_number;

/* It needs no lock. */
static inline bool hwt_is_recording(void)
{
    return LOAD(hwt_recording_number) != 0;
}

/* Wakes the regions. The recording takes the ledger over, also on failure. If the ledger is not mapped, it
 * makes a private one. */
int hwt_recording_begin(const struct ledger *ledger);
/* No marker starts a call after this. The recording's own reference is the caller's to release. */
void hwt_recording_end(void);
void hwt_recording_release(struct recording *recording);
/* In a forked child: forgets the records of the parent and its workers, which it must not write. */
void hwt_recording_after_fork(struct recording *recording);

static inline bool hwt_recording_is_under_stat(const struct recording *recording)
{
    return hwt_ledger_head(&recording->ledger)->belongs_to_stat;
}

static inline bool hwt_recording_is_owned_here(const struct recording *recording)
{
    return recording->process == recording->program;
}

/* This process's record, which is added if it has none yet. 0 if the ledger is full. */
ledger_offset hwt_recording_process(struct recording *recording);

/* A new worker's record. nullptr if the ledger is full. */
struct ledger_worker *hwt_recording_add_worker(struct recording *recording, enum result_kind kind,
                                               const hwtally_counters *set);
/* The same for a thread's regions, but after very many threads it may be one that was returned. */
struct ledger_worker *hwt_recording_take_worker(struct recording *recording, const hwtally_counters *set);
/* Its thread writes no more to it, and has no call open. */
void hwt_recording_return_worker(struct recording *recording, struct ledger_worker *worker);
/* Has the report say that a worker could not be counted. It needs no lock. */
void hwt_recording_count_lost_worker(struct recording *recording);

/* Has the report say what is wrong with the settings, since nowhere else would it be seen. Only the first
 * fault is kept. It needs no lock. */
#define ONLY_TIME_PREFACE "Only time was measured: "
void hwt_recording_note(struct recording *recording, const char *preface, const hwtally_error *error);

#endif
