/* The benchmarks of this program, one for each size, in the order of their definitions. */
#ifndef HWT_BENCH_REGISTRY_H
#define HWT_BENCH_REGISTRY_H

#include "base/error.h"
#include "hwtally_bench.h"

struct benchmark {
    const char *name;
    size_t index; /* in the program's list */

    /* One that a macro defines has these. */
    hwtally_bench_entry_ *entry;
    int64_t size;

    /* One that was added at run time has these instead. */
    hwtally_bench_caller_ *caller;
    hwtally_bench_body_ *body;
    void *context;
    const hwtally_bench_loops_ *own_loops; /* if its loop costs more than a macro's; otherwise nullptr */
};

struct benchmarks {
    struct benchmark *items;
    size_t count;
};

/* The benchmark with the body of one of the harness's own loops in place of its own. `usual` is that loop as
 * a macro defines it. */
struct benchmark hwt_empty_loop_like(const struct benchmark *benchmark, const struct benchmark *usual);
struct benchmark hwt_pausing_loop_like(const struct benchmark *benchmark, const struct benchmark *usual);

/* Fails if two share a name, or if memory ran out while they registered. */
int hwt_benchmarks(struct benchmarks *benchmarks, hwtally_error *error);
int hwt_find_benchmark(const char *name, const struct benchmark **benchmark, hwtally_error *error);

#endif
