/* The model of the caches: 32 KiB and 8 ways each for instructions and data, and a last level of 8 MiB and 16
 * ways. All replace the least recently used line, and a write brings its line in. */
#ifndef SIM_CACHES_H
#define SIM_CACHES_H

#include "core.h"

enum { LINE_BITS = 6, LINE_BYTES = 1 << LINE_BITS };

/* In the order of the costs of their misses. */
enum access_kind { ACCESS_FETCH, ACCESS_READ, ACCESS_WRITE };

/* Translated code writes these down, and the model works through them later, in a tight loop. */
struct access {
    Addr address;
    UWord details; /* from sim_access_details */
};

/* The queue is drained when it has reached the first, and the second is more than any one block can add. */
enum { ACCESSES_TO_DRAIN = 512, MOST_ACCESSES = 4095 };

extern struct access sim_accesses[MOST_ACCESSES];
extern struct access *sim_next_access;

UWord sim_access_details(enum access_kind kind, UInt size);

/* Adds the costs of the queued accesses to sim_recent, and empties the queue. */
void sim_caches_drain(void);
/* Empties the caches. */
void sim_caches_forget(void);

#endif
