/* A worker that exits leaves its calls to an ancestor's report, but that ancestor may yet be killed. So the
 * worker writes what the program has so far to one file, which the next worker replaces and the real report
 * removes. */
#ifndef HWT_REGION_INTERIM_H
#define HWT_REGION_INTERIM_H

#include "region/recording.h"

/* Both need the session lock. A failure is silent, since the real report is still to come. */
void hwt_interim_write(struct recording *recording);
void hwt_interim_remove(struct ledger_process *owner);

#endif
