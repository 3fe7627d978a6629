/* From the ledger to a document. Only an index is built; each result is merged from its workers' shares when
 * a format asks for it, so the ledger must stay mapped for as long as the document is used. */
#ifndef HWT_REGION_COLLECT_H
#define HWT_REGION_COLLECT_H

#include "region/claim.h"

struct collection;

/* Gives the document the calls of a program. `hwtally stat` passes ALL_PROGRAMS, and the calls of programs
 * that write a report of their own are then shown but not claimed. Failures are recorded in the document's
 * pool, which also holds the collection. */
const struct collection *hwt_collect(struct ledger *ledger, ledger_offset program, enum claim_mode mode,
                                     struct document *document);
/* Leaves the calls that one program's collection has claimed to a later report. nullptr is ignored. */
void hwt_unclaim(const struct collection *collection);

#endif
