/* Repeatable counts without a PMU, from Valgrind's Callgrind. */
#ifndef HWT_RUN_CALLGRIND_H
#define HWT_RUN_CALLGRIND_H

#include "result/document.h"
#include "run/command.h"

/* A cost is Callgrind's word for one of its counters, and a dump is a file of them that it writes. */
enum { CALLGRIND_COSTS = 13 };

/* Zero it, prepare it, and free it. */
struct simulation {
    struct event_list events;
    const char *directory; /* where Callgrind writes */
    bool owns_directory;
    uint64_t costs[CALLGRIND_COSTS];
    size_t dumps;               /* how many have been added to the costs */
    uint64_t last_instructions; /* in the costs that were last taken, whatever the events */
};

/* If `events` is NULL, it counts instructions, branches, cache references and their misses. If `directory` is
 * NULL, it makes a temporary one. */
int hwt_simulation_prepare(struct simulation *simulation, const char *events, const char *directory,
                           hwtally_error *error);
/* Fails, naming the event, if one cannot be simulated. */
int hwt_simulation_require_all(const struct simulation *simulation, hwtally_error *error);

/* Runs a command under Callgrind. With `whole` set, adds up the costs of all of its processes; otherwise the
 * program collects its own. Fails if any process crashed, since that leaves plausible but false totals. */
int hwt_simulation_run(struct simulation *simulation, const struct command *command, bool whole,
                       struct ending *ending, hwtally_error *error);
/* Adds the dumps that are complete to the costs, and removes them. */
int hwt_simulation_collect(struct simulation *simulation);
/* Gives the result a figure for each event from the costs, and zeroes them. */
void hwt_simulation_take(struct simulation *simulation, struct pool *pool, struct result *result);
void hwt_simulation_free(struct simulation *simulation);

#endif
