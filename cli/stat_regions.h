/* `hwtally stat --regions`. The regions' totals are in a ledger, which is shared memory: one that stat makes
 * for the command's programs, or with -p those that the processes have already. */
#ifndef HWT_CLI_STAT_REGIONS_H
#define HWT_CLI_STAT_REGIONS_H

#include "run/options.h"
#include "stat_attach.h"
#include "stat_request.h"

/* Set `request`, and zero the rest. */
struct stat_regions {
    const struct stat_request *request;
    struct ledger ledger;
    struct attached attached;

    /* What had been counted by the end of the last interval, and the pool that holds it. */
    const struct collection *previous;
    struct pool previous_pool;
};

/* Makes the ledger, and names it in the environment that the command will inherit. */
int stat_share_ledger(struct stat_regions *regions, struct options *options);
/* Tells the command's programs what to count, and leaves the events for its total in `options->events`. */
int stat_choose_region_events(struct stat_regions *regions, struct options *options);
/* In place of those two, for -p. */
int stat_attach_to_regions(struct stat_regions *regions, struct numbers pids, struct options *options);

/* Call it when the first run starts. Earlier calls are left out. */
int stat_start_regions(struct stat_regions *regions, uint64_t start_ns, hwtally_error *error);
/* Adds the calls since the start or the last interval to the document, which refers to the ledgers from then
 * on. Unless they are the last, hand the document's pool to stat_keep_interval once it has been written. */
void stat_collect_regions(struct stat_regions *regions, struct document *document, bool is_last);
void stat_keep_interval(struct stat_regions *regions, struct pool *pool);

/* Call it in any case, also after a failure. */
void stat_close_regions(struct stat_regions *regions);

#endif
