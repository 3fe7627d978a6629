/* The model of a branch predictor. A conditional branch has a two-bit counter, chosen by its address and by
 * the outcomes of the last few. An indirect one is expected to go where it went last time. Returns and direct
 * jumps and calls are not counted. */
#ifndef SIM_BRANCHES_H
#define SIM_BRANCHES_H

#include "core.h"

/* Translated code queues one word for each branch: its details, plus any target shifted above them. */
enum branch_kind { BRANCH_NOT_TAKEN, BRANCH_TAKEN, BRANCH_INDIRECT };
enum { BRANCH_TARGET_SHIFT = 16 };

/* As for the queue of accesses. */
enum { BRANCHES_TO_DRAIN = 512, MOST_BRANCHES = 4095 };

extern UWord sim_branches[MOST_BRANCHES];
extern UWord *sim_next_branch;

UWord sim_branch_details(enum branch_kind kind, Addr address);

/* Adds the costs of the queued branches to sim_recent, and empties the queue. */
void sim_branches_drain(void);
void sim_branches_forget(void);

#endif
