/* The proofs of `hwtally doctor`: work of known size, counted through every way of reading that this machine
 * has. */
#ifndef HWT_CLI_PROOFS_H
#define HWT_CLI_PROOFS_H

#include "base/pool.h"

struct proof {
    const char *event;
    const char *way;  /* of reading: "rdpmc", "tripwire" and so on */
    const char *when; /* "across a sleep", "on cpu_atom" and so on */
    int64_t expected;
    int64_t tolerance; /* how far from that the count may be */
    bool is_limit;     /* the count may be anything from 0 up to `expected` instead */
    int64_t counted;   /* if the status says that there is a count */
    uint32_t status;
    bool passes;
};

struct proofs {
    struct proof *items;
    size_t count;
};

/* What cannot be counted here gets no proof. The calling thread is moved from CPU to CPU meanwhile. */
struct proofs hwt_prove_counts(struct pool *pool);

#endif
