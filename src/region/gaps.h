/* What a report's regions leave out, which the report must say: calls that went unrecorded or did not nest,
 * percentiles that had no room, and CPU time that no region saw. */
#ifndef HWT_REGION_GAPS_H
#define HWT_REGION_GAPS_H

#include "region/claim.h"

/* Adds a note for each kind of gap in those workers' shares. */
void hwt_note_gaps(const struct claimed_worker *workers, size_t count, struct document *document);

/* Adds the CPU time of the program's processes that have left, and what their regions saw of it. The workers
 * are all that the ledger has for the program, which may be ALL_PROGRAMS. */
void hwt_account_for_cpu(struct ledger *ledger, ledger_offset program, const struct claimed_worker *workers,
                         size_t count, struct document *document);

#endif
