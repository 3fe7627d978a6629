/* All that passes between the Valgrind tool in sim/, the program that starts it, and the library inside the
 * programs that it runs. The tool has no libc, so this includes nothing that needs one. */
#ifndef HWT_BASE_SIM_PROTOCOL_H
#define HWT_BASE_SIM_PROTOCOL_H

#include "base/compiler.h"

/* Change it with anything else in this file. */
enum { SIM_PROTOCOL = 0x48575401 };

/* What the tool counts. An event is a sum of some of these. */
enum cost {
    COST_INSTRUCTIONS,
    COST_BRANCHES,
    COST_BRANCH_MISSES,
    COST_READS,
    COST_WRITES,
    COST_L1_FETCH_MISSES, /* these three and the next three are in the same order */
    COST_L1_READ_MISSES,
    COST_L1_WRITE_MISSES,
    COST_LL_FETCH_MISSES,
    COST_LL_READ_MISSES,
    COST_LL_WRITE_MISSES,
    COST_SYSTEM_CALLS, /* no event; it tells the benchmark harness that a body may be waiting */
    COSTS
};

/* Sets of costs, with a bit for each. Instructions are always counted, and these two only if asked for. */
enum {
    BRANCH_COSTS = 1 << COST_BRANCHES | 1 << COST_BRANCH_MISSES,
    CACHE_COSTS = (1 << COST_SYSTEM_CALLS) - (1 << COST_READS)
};

/* The running totals of some threads, which may be in several processes. */
struct tally {
    shared_u64 costs[COSTS];
};

/* Every thread of a run adds to the first, and to the second unless the run is paused. */
enum { TALLY_OF_RUN, TALLY_UNPAUSED, FIRST_OPENED_TALLY };

/* Which threads add to a tally besides the one that opens it. */
enum sim_scope {
    SIM_PRESENT_THREADS = 1 << 0,
    SIM_NEW_THREADS = 1 << 1,
    SIM_NEW_PROCESSES = 1 << 2,
    SIM_SCOPES = 1 << 3
};

/* Valgrind's client requests. Each has up to two arguments, and gives 0 under any other tool. */
enum sim_request {
    SIM_COUNTED_COSTS = 'H' << 24 | 'W' << 16, /* (SIM_PROTOCOL) gives the set of costs that are counted */
    SIM_OPEN_TALLY,                            /* (scope) gives a tally's number, or 0 if there is no room */
    SIM_READ_TALLY,                            /* (number, struct tally *) */
    SIM_SET_PAUSED,                            /* (bool), for the whole run */
    SIM_FORGET_HISTORY, /* empties the caches, the predictor and the functions' counts */
    SIM_TAKE_MESSAGE,   /* (buffer, size) gives 1 to the first that asks, if it waits */
    SIM_LEAVE_MESSAGE   /* (buffer, size) */
};

/* The answer to SIM_COUNTED_COSTS if the protocols differ. It holds no cost. */
enum { SIM_OTHER_RELEASE = 1 << 30 };

/* Something that a program did which can make its counts differ from run to run. */
enum variation { VARIATION_NOT_SEEN, VARIATION_THREADS, VARIATION_RANDOMNESS, VARIATIONS };

enum {
    SIM_MESSAGE_BYTES = 8192,
    SIM_MOST_TALLIES = 1 << 18,
    SIM_MOST_FUNCTIONS = 1 << 19,
    SIM_FUNCTION_BUCKETS = 2 * SIM_MOST_FUNCTIONS,
    SIM_TEXT_BYTES = 96 << 20
};

struct sim_function {
    shared_u64 instructions; /* while the run was not paused */
    uint64_t text;           /* the offset of its name, which is followed by that of its object */
};

/* The memory that all processes of a run share with the one that started it. Only the pages that are used
 * take room. Counts are added as a run goes, so nothing depends on how a process ends. */
struct sim_run {
    uint32_t protocol;
    uint32_t counted_costs;
    uint32_t wants_functions;
    uint32_t is_paused;

    /* The run was seen whole if all of these are 0 at its end. */
    int32_t unfinished_processes;
    int32_t unfinished_execs;
    uint32_t lost_threads; /* they were to add to more tallies than a thread can */

    uint32_t has_seen[VARIATIONS];

    /* For a benchmark: what to run, and then its results. The tool only carries it. */
    uint32_t message_waits;
    uint32_t message_was_left;
    char message[SIM_MESSAGE_BYTES];

    /* These go on rising when their arrays are full. */
    shared_u64 tally_count;
    shared_u64 function_count;
    shared_u64 text_length;

    struct tally tallies[SIM_MOST_TALLIES];
    struct sim_function functions[SIM_MOST_FUNCTIONS]; /* the first takes whatever found no room */
    uint32_t function_buckets[SIM_FUNCTION_BUCKETS];
    char text[SIM_TEXT_BYTES];
};

/* The tool's option for the descriptor of that memory. */
#define SIM_RUN_OPTION "--run-fd"

#endif
