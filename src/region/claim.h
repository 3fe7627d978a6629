/* Taking a worker's calls out of the ledger for a report, so that each is in exactly one. The worker may
 * still be running, may have died at any point, and may be claimed by two processes at once. */
#ifndef HWT_REGION_CLAIM_H
#define HWT_REGION_CLAIM_H

#include "region/entry_state.h"

enum claim_mode {
    CLAIM_NEW,   /* what no report has had yet; no later one will have it */
    PEEK_AT_NEW, /* the same, but it stays for a later report */
    PEEK_AT_ALL
};

struct claim_rules {
    enum claim_mode mode;
    bool leaves_open_calls; /* they will be seen once they have ended, so they make nothing partial */
    bool is_interval;       /* the next claim will go on from this one */
};

/* One worker's part in one region: the difference between two states of its entry. */
struct share {
    const struct entry_state *now;
    const struct entry_state *before; /* nullptr if the share goes back to the entry's start */
    struct slow_records slowest;
    bool is_listed; /* it has calls, or a share nested in it has */

    struct ledger_entry *entry;    /* as its worker writes it */
    uint64_t ended_when_listed;    /* the entry's calls, before any nested in it was read */
    ledger_offset reported_before; /* the entry's `reported` before and after the claim */
    ledger_offset reported_now;
    const char *name;
    struct share *parent;
    struct share *first_child;
    struct share *next_sibling;
};

struct claimed_worker {
    struct worker_source source;
    bool is_final;        /* it writes no more */
    struct share *shares; /* parents first */
    size_t share_count;
    uint64_t lost_calls;
    uint64_t lost_calls_so_far;
    bool is_cut_off; /* the ledger was too full to remember this claim, so no later one gets more */
};

/* The caller sets `source` and `is_final`. `previous` is the same worker's last interval, or nullptr; it must
 * stay for as long as this one is used. Failures are recorded in the pool. */
void hwt_claim_worker(struct pool *pool, struct claimed_worker *claimed,
                      const struct claimed_worker *previous, struct claim_rules rules);
/* Undoes CLAIM_NEW, except for an entry that another report has claimed since. */
void hwt_unclaim_worker(const struct claimed_worker *claimed);

bool hwt_share_is_empty(const struct share *share);
/* A call belongs to the report that first sees it begun, unless the rules leave it until it has ended. */
uint64_t hwt_share_calls(const struct share *share);
uint64_t hwt_share_wall_ns(const struct share *share);
uint64_t hwt_share_mishaps(const struct share *share, enum mishap mishap);
struct reading hwt_share_reading(const struct share *share, size_t slot, size_t reading_count);

#endif
