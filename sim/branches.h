/* The model of a branch predictor. A conditional branch has a two-bit counter, chosen by its address and by
 * the outcomes of the last few. An indirect one is expected to go where it went last time. Returns and direct
 * jumps and calls are not counted. */
#ifndef SIM_BRANCHES_H
#define SIM_BRANCHES_H

#include "core.h"

/* Translated code queues one word for each branch: its details, plus any target shifted above them. */
enum branch_kind { BRANCH_NOT_TAKEN, BRANCH_TAKEN, BRANCH_INDIRECT };
enum { BRANCH_TARGET_SHIFT = 16 };

UWord sim_branch_details(enum branch_kind kind, Addr address);

/* Adds their costs to sim_recent. They lie in reverse order. */
void sim_simulate_branches(const UWord *latest, const UWord *end);
void sim_branches_forget(void);

#endif
