/* `hwtally stat --regions -p`: finding the ledgers of running processes. */
#ifndef HWT_CLI_STAT_ATTACH_H
#define HWT_CLI_STAT_ATTACH_H

#include "base/text.h"
#include "region/collect.h"

/* Zero it first. */
struct attached {
    struct pool pool;
    struct numbers pids;
    struct process_identity *processes; /* one for each pid */
    struct selection *selections;       /* one for each ledger */
    size_t selection_count;
};

/* Fails, naming the cause, unless each process has a ledger. The pids are borrowed. */
int stat_attach(struct attached *attached, struct numbers pids, hwtally_error *error);
/* A process gets a new ledger for each session. This adds any that have come since. */
void stat_attach_again(struct attached *attached);
void stat_detach(struct attached *attached);

#endif
