/* What measures a batch of iterations: counters and the clock, or the simulated PMU. */
#ifndef HWT_BENCH_INSTRUMENT_H
#define HWT_BENCH_INSTRUMENT_H

#include "base/error.h"
#include "result/document.h"

/* The other two need no opening, and can only be resumed and paused. A simulated warm-up has it off. */
enum instrument_mode { INSTRUMENT_COUNTERS, INSTRUMENT_SIMULATOR, INSTRUMENT_OFF };

struct instrument {
    enum instrument_mode mode;
    const char *events;
    hwtally_counters *set;
    bool whole_process;    /* the set counts other threads and children too, and is slower to read */
    int64_t others_cpu_ns; /* the most that other threads and reaped children had used when last looked at */
    uint64_t wall_ns;      /* of this batch, without its pauses */
    uint64_t sleeps;       /* of this thread, when last looked at */
    bool running;
    uint64_t intervals; /* how many times it has been resumed in this batch */
};

int hwt_instrument_open(struct instrument *instrument, const char *events, hwtally_error *error);
void hwt_instrument_close(struct instrument *instrument);

/* True if the instrument counts only this thread, and others have been at work since the last call. */
bool hwt_instrument_misses_threads(struct instrument *instrument);
/* Opens the counters anew, for this thread or the whole process, unless they have that scope already. */
int hwt_instrument_set_scope(struct instrument *instrument, bool whole_process, hwtally_error *error);

/* True if this thread has waited for something since the last call. */
bool hwt_instrument_has_slept(struct instrument *instrument);

void hwt_instrument_begin_batch(struct instrument *instrument);
void hwt_instrument_resume(struct instrument *instrument);
void hwt_instrument_pause(struct instrument *instrument);
/* Gives the result the batch's totals. Failures are recorded in the pool. */
void hwt_instrument_read_batch(struct instrument *instrument, struct pool *pool, struct result *result);

#endif
