/* A benchmark with a slow set-up is held: it stays inside its loop, in a process of its own, and gives a
 * sample each time that it is asked. These are the messages. bench/held_job.c answers, and run/held.c asks.
 */
#ifndef HWT_BENCH_HELD_PROTOCOL_H
#define HWT_BENCH_HELD_PROTOCOL_H

#include "bench/remarks.h"

/* "DESCRIPTOR:BENCHMARK". Closing the channel ends the loop. */
#define HELD_VARIABLE "HWTALLY_HELD"

/* The two ends may come from different releases. Change it with anything else in this file. */
enum { HELD_PROTOCOL = 0x48574801 };

struct held_request {
    uint32_t protocol;
    int32_t cpu;          /* where the other side has just run, or -1 */
    shared_u64 length_ns; /* of the measuring */
};

/* The duration and then each event follow it. */
struct held_reply {
    shared_u64 calls;
    double items;
    double bytes;
    int32_t cpu;
    uint32_t figure_count;
    hwtally_error error; /* its code is 0 unless the benchmark failed */
    char skipped[REMARK_SIZE];
    char warning[REMARK_SIZE];
};

struct held_figure {
    double value;
    struct quantity quantity;
    float coverage;
    uint8_t status;
    enum mode mode;
    enum source source;
    uint8_t unused;
    char name[REMARK_SIZE];
    char unit[REMARK_SIZE];
    char reason[REMARK_SIZE];
};

#endif
