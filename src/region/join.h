/* How a ledger gets from one program to the next.
 *
 * It is a memfd whose descriptor stays open across exec, so it also crosses a change of user, namespace or
 * root, and is gone with the last process that holds it. A program that did not get the descriptor looks for
 * it in /proc, under stat's pid or its ancestors', and failing that asks stat for it. */
#ifndef HWT_REGION_JOIN_H
#define HWT_REGION_JOIN_H

#include "region/ledger.h"

#define OUTPUT_VARIABLE "HWTALLY_OUTPUT"
/* Where stat's ledger is: its inode, stat's pid and descriptor, and the ticket to ask for it with. */
#define LEDGER_VARIABLE "HWTALLY_REGIONS"
/* "FORMAT:PATH" of stat's report, beside which a process that outlives stat or cannot reach it writes its
 * own. */
#define STAT_OUTPUT_VARIABLE "HWTALLY_REGIONS_OUTPUT"

/* Makes stat's ledger, and gives the value for LEDGER_VARIABLE. */
int hwt_ledger_offer(struct ledger *ledger, struct pool *pool, const char **address);
/* Closes stat's ledger. It may also be called after an offer that failed, or none. */
void hwt_ledger_withdraw(struct ledger *ledger);

/* These two leave the ledger unmapped if they fail. The first maps stat's ledger. The second finds that of
 * the programs that have this OUTPUT_VARIABLE, or starts it. */
void hwt_ledger_join_stat(struct ledger *ledger, const char *address);
void hwt_ledger_join_run(struct ledger *ledger, const char *output);

#endif
