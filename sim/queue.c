/* The queue's memory. */
#include "queue.h"

#include "branches.h"

enum { WORDS = QUEUE_BYTES / sizeof(UWord) };

static union {
    struct access accesses[MOST_ACCESSES];
    UWord branches[WORDS];
} queue;

struct access *sim_accesses_end = queue.accesses;
UWord *sim_branches_start = queue.branches + WORDS;

void sim_queue_drain(void)
{
    sim_simulate_accesses(queue.accesses, sim_accesses_end);
    sim_simulate_branches(sim_branches_start, queue.branches + WORDS);

    sim_accesses_end = queue.accesses;
    sim_branches_start = queue.branches + WORDS;
}
