/* Comparing two benchmarks whose set-up is too slow to repeat for every sample; see bench/held_protocol.h. */
#ifndef HWT_RUN_HELD_H
#define HWT_RUN_HELD_H

#include "run/command.h"
#include "run/paired.h"

/* A comparison takes a hundred samples or so, and a set-up of this length would make that take seconds. */
enum { SLOW_SET_UP_NS = 10'000'000 };

struct held_programs {
    struct command commands[SIDES]; /* benchmark programs; their surroundings are not used */
    bool show_output;
    int (*prepare)(void *context, enum side side); /* before each is started; may be nullptr */
    void *context;
};

/* As hwt_run_paired, but it needs no sampler. The contest's totals name the benchmarks. Gives -EPROTO if the
 * benchmarks should be measured the usual way: a program ended without a word, as one with another release of
 * the harness does, or a figure to be judged is missing, as one that is given after the loop is. */
int hwt_run_held(const struct held_programs *programs, struct pairing pairing, struct pool *pool,
                 struct contest *contest, hwtally_error *error);

#endif
