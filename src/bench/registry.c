/* HWTALLY_BENCH registers each benchmark from a constructor, before main. Nothing can be reported then, and
 * few callers look at what hwtally_bench_add returns, so a failure is kept until the list is asked for. */
#include "bench/registry.h"

#include "base/text.h"

#include <inttypes.h>
#include <search.h>

static struct pool pool;
static struct benchmarks registered;
static void *names; /* a tsearch tree, for finding repeats */
static const char *repeated_name;
static bool has_incomplete;

static int compare_names(const void *one, const void *other)
{
    return strcmp(one, other);
}

static int add_benchmark(struct benchmark benchmark)
{
    bool is_repeat = tfind(benchmark.name, &names, compare_names);
    if (is_repeat)
        repeated_name = benchmark.name;
    if (!tsearch(benchmark.name, &names, compare_names))
        pool.failed = true;

    benchmark.index = registered.count;
    struct benchmark *added = POOL_APPEND(&pool, registered.items, registered.count);
    if (added)
        *added = benchmark;

    if (pool.failed)
        return -ENOMEM;
    return is_repeat ? -EEXIST : 0;
}

void hwtally_bench_register_(const char *name, hwtally_bench_entry_ *entry, const int64_t *sizes,
                             size_t count)
{
    if (count == 0)
        add_benchmark((struct benchmark){.name = name, .entry = entry});

    for (size_t i = 0; i < count; i++)
        add_benchmark((struct benchmark){
            .name = hwt_pool_text(&pool, "%s/%" PRId64, name, sizes[i]), .entry = entry, .size = sizes[i]});
}

int hwtally_bench_add_(const char *name, hwtally_bench_caller_ *caller, hwtally_bench_body_ *body,
                       void *context, const hwtally_bench_loops_ *own_loops)
{
    if (!name || !*name || (own_loops && !body)) {
        has_incomplete = true;
        return -EINVAL;
    }

    return add_benchmark((struct benchmark){.name = hwt_pool_copy(&pool, name),
                                            .caller = caller,
                                            .body = body,
                                            .context = context,
                                            .own_loops = own_loops});
}

static struct benchmark with_body(const struct benchmark *benchmark, const char *name,
                                  hwtally_bench_body_ *body)
{
    return (struct benchmark){.name = name, .caller = benchmark->caller, .body = body};
}

struct benchmark hwt_empty_loop_like(const struct benchmark *benchmark, const struct benchmark *usual)
{
    return benchmark->own_loops ? with_body(benchmark, usual->name, benchmark->own_loops->empty_) : *usual;
}

struct benchmark hwt_pausing_loop_like(const struct benchmark *benchmark, const struct benchmark *usual)
{
    return benchmark->own_loops ? with_body(benchmark, usual->name, benchmark->own_loops->pausing_) : *usual;
}

int hwt_benchmarks(struct benchmarks *benchmarks, hwtally_error *error)
{
    *benchmarks = registered;

    if (pool.failed)
        return OUT_OF_MEMORY(error);
    if (has_incomplete)
        return FAIL(error, EINVAL, "a benchmark was added without a name or without a body");
    if (repeated_name)
        return FAIL(error, EEXIST, "two benchmarks are named %.200s", repeated_name);
    return 0;
}

int hwt_find_benchmark(const char *name, const struct benchmark **benchmark, hwtally_error *error)
{
    for (size_t i = 0; i < registered.count; i++) {
        if (strcmp(registered.items[i].name, name) == 0) {
            *benchmark = &registered.items[i];
            return 0;
        }
    }

    struct nearest nearest = {.word = name};
    for (size_t i = 0; i < registered.count; i++)
        hwt_nearest_offer(&nearest, registered.items[i].name);
    return FAIL(error, ENOENT, "there is no benchmark '%.200s'; did you mean '%s'?", name, nearest.best);
}
