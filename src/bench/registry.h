/* The benchmarks of this program, one for each size, in the order of their definitions. */
#ifndef HWT_BENCH_REGISTRY_H
#define HWT_BENCH_REGISTRY_H

#include "base/error.h"
#include "hwtally_bench.h"

struct benchmark {
    const char *name;
    hwtally_bench_entry_ *entry;
    int64_t size;
    size_t index; /* in the program's list */
};

struct benchmarks {
    struct benchmark *items;
    size_t count;
};

/* Fails if two share a name, or if memory ran out while they registered. */
int hwt_benchmarks(struct benchmarks *benchmarks, hwtally_error *error);
int hwt_find_benchmark(const char *name, const struct benchmark **benchmark, hwtally_error *error);

#endif
