/* Taking a worker's calls out of the ledger for a report, so that each is in exactly one. The worker may
 * still be running, may have died at any point, and may be claimed by two processes at once. */
#ifndef HWT_REGION_CLAIM_H
#define HWT_REGION_CLAIM_H

#include "region/ledger.h"

enum claim_mode {
    CLAIM_NEW,   /* what no report has had yet; no later one will have it */
    PEEK_AT_NEW, /* the same, but it stays for a later report */
    PEEK_AT_ALL
};

/* One worker's part in one region: the difference between two states of its entry. Neither state changes any
 * more. */
struct share {
    const struct ledger_entry *now;
    const struct ledger_entry *before; /* nullptr if the share goes back to the entry's start */
    struct ledger_entry *entry;        /* as its worker writes it */
    ledger_offset reported_before;     /* the entry's `reported` before and after the claim */
    ledger_offset reported_now;
    const char *name;
    struct share *parent;
    struct share *first_child;
    struct share *next_sibling;
};

struct claimed_worker {
    struct ledger_worker *record;
    size_t event_count;
    struct share *shares; /* parents first */
    size_t share_count;
    uint64_t lost_calls;
};

/* The caller sets `record` and `event_count`. `is_final` says that the worker writes no more. Failures are
 * recorded in the pool. */
void hwt_claim_worker(struct ledger *ledger, struct pool *pool, struct claimed_worker *claimed,
                      enum claim_mode mode, bool is_final);
/* Undoes CLAIM_NEW, except for an entry that another report has claimed since. */
void hwt_unclaim_worker(const struct claimed_worker *claimed);

static inline bool hwt_entry_is_open(const struct ledger_entry *entry)
{
    return entry && entry->begins_and_ends % 2 == 1;
}

bool hwt_share_is_empty(const struct share *share);
/* A call belongs to the report that first sees it begun. */
uint64_t hwt_share_calls(const struct share *share);
uint64_t hwt_share_wall_ns(const struct share *share);
struct reading hwt_share_reading(const struct share *share, size_t slot);

#endif
