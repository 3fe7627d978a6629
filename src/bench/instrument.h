/* What measures a batch of iterations: counters and the clock, or Callgrind. */
#ifndef HWT_BENCH_INSTRUMENT_H
#define HWT_BENCH_INSTRUMENT_H

#include "result/simulation.h"

struct instrument {
    const char *events;
    bool simulated;
    struct simulation simulation;
    hwtally_counters *set;
    bool whole_process;     /* the set counts other threads and children too, and is slower to read */
    uint64_t others_cpu_ns; /* what other threads and reaped children had used when last looked at */
    uint64_t wall_ns;       /* of this batch, without its pauses */
    bool running;
    uint64_t intervals; /* how many times it has been resumed in this batch */
};

/* With a directory, the program is running under Callgrind, which writes there. */
int hwt_instrument_open(struct instrument *instrument, const char *events, const char *simulation_directory,
                        hwtally_error *error);
void hwt_instrument_close(struct instrument *instrument);

/* True if the instrument counts only this thread, and others have been at work since the last call. */
bool hwt_instrument_misses_threads(struct instrument *instrument);
/* Opens the counters anew, for this thread or the whole process, unless they have that scope already. */
int hwt_instrument_set_scope(struct instrument *instrument, bool whole_process, hwtally_error *error);

void hwt_instrument_begin_batch(struct instrument *instrument);
void hwt_instrument_resume(struct instrument *instrument);
void hwt_instrument_pause(struct instrument *instrument);
/* Gives the result the batch's totals. Failures are recorded in the pool. */
void hwt_instrument_read_batch(struct instrument *instrument, struct pool *pool, struct result *result);

#endif
