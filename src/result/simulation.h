/* Figures from Callgrind, which gives repeatable counts without a PMU. run/callgrind.h starts it. */
#ifndef HWT_RESULT_SIMULATION_H
#define HWT_RESULT_SIMULATION_H

#include "result/document.h"

/* The names of Callgrind's files are these and a pid. */
#define DUMP_PREFIX "out."
#define LOG_PREFIX "log."

#define SIMULATED_DEFAULTS "instructions,branches,branch-misses,cache-references,cache-misses"

/* A cost is Callgrind's word for one of its counters, and a dump is a file of them that it writes. */
enum { CALLGRIND_COSTS = 13 };

/* Zero it, open it, and free it. */
struct simulation {
    struct event_list events;
    const char *directory; /* where Callgrind writes */
    bool owns_directory;
    uint64_t costs[CALLGRIND_COSTS];
    size_t dumps;               /* how many have been added to the costs */
    uint64_t last_instructions; /* in the costs that were last taken, whatever the events */
};

/* If `events` is NULL, it counts instructions, branches, cache references and their misses. */
int hwt_simulation_open(struct simulation *simulation, const char *events, const char *directory,
                        hwtally_error *error);
void hwt_simulation_free(struct simulation *simulation);

/* Fails, naming the event, if one cannot be simulated. */
int hwt_simulation_require_all(const struct simulation *simulation, hwtally_error *error);
/* Whether the events need Callgrind's simulation of caches, and of the branch predictor. */
bool hwt_simulation_needs_caches(const struct simulation *simulation);
bool hwt_simulation_needs_branches(const struct simulation *simulation);

/* Adds the dumps that are complete to the costs, and removes them. Gives the number of the others, or a
 * negative errno. */
int hwt_simulation_collect(struct simulation *simulation);
/* Gives the number of processes whose logs show a crash, or a negative errno. */
int hwt_simulation_count_crashes(struct simulation *simulation);
/* Gives the result a figure for each event from the costs, and zeroes them. */
void hwt_simulation_take(struct simulation *simulation, struct pool *pool, struct result *result);

#endif
