/* HWTALLY_BENCH registers each benchmark from a constructor, before main. Nothing can be reported then, so a
 * failure is kept until the list is asked for. */
#include "bench/registry.h"

#include "base/text.h"

#include <inttypes.h>
#include <search.h>

static struct pool pool;
static struct benchmarks registered;
static void *names; /* a tsearch tree, for finding repeats */
static const char *repeated_name;

static int compare_names(const void *one, const void *other)
{
    return strcmp(one, other);
}

static void add_benchmark(const char *name, hwtally_bench_entry_ *entry, int64_t size)
{
    if (tfind(name, &names, compare_names))
        repeated_name = name;
    if (!tsearch(name, &names, compare_names))
        pool.failed = true;

    struct benchmark *benchmark = POOL_APPEND(&pool, registered.items, registered.count);
    if (benchmark)
        *benchmark =
            (struct benchmark){.name = name, .entry = entry, .size = size, .index = registered.count - 1};
}

void hwtally_bench_register_(const char *name, hwtally_bench_entry_ *entry, const int64_t *sizes,
                             size_t count)
{
    if (count == 0) {
        add_benchmark(name, entry, 0);
        return;
    }

    for (size_t i = 0; i < count; i++)
        add_benchmark(hwt_pool_text(&pool, "%s/%" PRId64, name, sizes[i]), entry, sizes[i]);
}

int hwt_benchmarks(struct benchmarks *benchmarks, hwtally_error *error)
{
    *benchmarks = registered;

    if (pool.failed)
        return OUT_OF_MEMORY(error);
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
