/* One worker's share of a region, as a result that can be added to the others'. */
#ifndef HWT_REGION_SHARE_RESULT_H
#define HWT_REGION_SHARE_RESULT_H

#include "region/claim.h"

/* Fills in the calls, figures and call times. `result->figures` must have room for the worker's events. What
 * it needs besides comes from the pool, which records any failure. */
void hwt_share_into_result(struct pool *pool, const struct claimed_worker *worker, const struct share *share,
                           struct result *result);

struct worker hwt_worker_of(struct pool *pool, const struct ledger_worker *record);
/* False if the share should have percentiles, but the ledger had no room for them. */
bool hwt_share_has_statistics(const struct share *share);
/* True if a call was ended by an exit, and the region has been begun again inside it. That is how a loop
 * looks once one of its ends has been skipped. */
bool hwt_share_looks_unended(const struct share *share);

#endif
