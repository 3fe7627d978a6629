/* Which tallies each thread adds to. As with perf's `inherit`, a new thread or process takes on those of its
 * maker that have such a scope. */
#ifndef SIM_TALLIES_H
#define SIM_TALLIES_H

#include "core.h"

/* Gives the first thread its tallies: none that were opened, or those of a text from sim_tallies_as_text. */
void sim_tallies_begin(const HChar *inherited);
/* For passing a thread's tallies through an exec. The text lasts until the next call. */
const HChar *sim_tallies_as_text(ThreadId thread);

void sim_tallies_new_thread(ThreadId parent, ThreadId child);
/* In a forked child, whose only thread this is. */
void sim_tallies_new_process(ThreadId thread);

/* A tally lasts for the whole run, so a thread or process that asks for one scope twice gets the same one.
 * Gives 0 if there is no room. */
UInt sim_tallies_open(ThreadId thread, UInt scope);

/* Adds sim_recent to the thread's tallies, and zeroes it. */
void sim_tallies_add_recent(ThreadId thread, bool is_paused);

#endif
