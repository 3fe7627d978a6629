/* Where translated code writes down its accesses and branches until the models work through them. Accesses
 * fill it from the start and branches from the end, so one comparison tells whether both have room. */
#ifndef SIM_QUEUE_H
#define SIM_QUEUE_H

#include "caches.h"

/* It is drained when the room has fallen to the second, which is more than any one block can need. What it
 * holds by then still fits in the real CPU's cache. */
enum { QUEUE_BYTES = MOST_ACCESSES * sizeof(struct access), LEAST_ROOM = QUEUE_BYTES * 7 / 8 };

extern struct access *sim_accesses_end;
extern UWord *sim_branches_start; /* the latest */

/* Adds the costs of all that it holds to sim_recent, and empties it. */
void sim_queue_drain(void);

#endif
