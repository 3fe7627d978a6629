/* `hwtally stat --regions`: the ledger, which is the shared memory that the command's programs write their
 * regions' totals to. */
#ifndef HWT_CLI_STAT_REGIONS_H
#define HWT_CLI_STAT_REGIONS_H

#include "region/ledger.h"
#include "run/options.h"

/* Makes the ledger, and names it in the environment that the command will inherit. The caller ends with
 * hwt_ledger_withdraw, also on failure. */
int stat_share_ledger(struct ledger *ledger, struct options *options);
/* Tells the command's programs what to count, and leaves the events for its total in `options->events`. */
int stat_choose_region_events(struct ledger *ledger, struct options *options);
/* Adds the ledger's regions to the document, which refers to the ledger from then on. */
void stat_collect_regions(struct ledger *ledger, struct document *document);

#endif
