/* The instructions of each function. Translated code adds to counters of this process's own, and those are
 * moved to the run's shared list at an exec, an exit or a pause. */
#ifndef SIM_FUNCTIONS_H
#define SIM_FUNCTIONS_H

#include "core.h"

/* The counter of the function that holds the address. */
ULong *sim_counter_of_function(Addr address);

/* Both zero the counters. */
void sim_functions_hand_over(void);
void sim_functions_discard(void);
/* Zeroes what has been handed over. */
void sim_functions_forget(void);

#endif
