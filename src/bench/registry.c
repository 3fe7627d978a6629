#include "bench/registry.h"

#include "base/text.h"

#include <inttypes.h>
#include <search.h>

static struct pool pool;
static struct benchmarks registered;
static void *names;
static const char *repeated_name;

static int compare_names(const void *one, const void *other)
{
    return strcmp(one, other);
}

void hwtally_bench_register_(const char *name, hwtally_bench_entry_ *entry, const int64_t *sizes,
                             size_t count)
{
    for (size_t i = 0; i < (count ? count : 1); i++) {
        const char *full_name = count ? hwt_pool_text(&pool, "%s/%" PRId64, name, sizes[i]) : name;
        if (tfind(full_name, &names, compare_names))
            repeated_name = full_name;
        pool.failed |= !tsearch(full_name, &names, compare_names);
        struct benchmark *benchmark = POOL_APPEND(&pool, registered.items, registered.count);
        if (benchmark)
            *benchmark = (struct benchmark){full_name, entry, count ? sizes[i] : 0};
    }
}

int hwt_benchmarks(struct benchmarks *benchmarks, hwtally_error *error)
{
    *benchmarks = registered;
    if (pool.failed)
        return OUT_OF_MEMORY(error);
    return repeated_name ? FAIL(error, EEXIST, "two benchmarks are named %.200s", repeated_name) : 0;
}

int hwt_find_benchmark(const char *name, const struct benchmark **benchmark, hwtally_error *error)
{
    struct nearest nearest = {.word = name};
    for (*benchmark = registered.items; *benchmark != END_OF(registered.items, registered.count);
         ++*benchmark)
        if (strcmp((*benchmark)->name, name) == 0)
            return 0;
    for (size_t i = 0; i < registered.count; i++)
        hwt_nearest_offer(&nearest, registered.items[i].name);
    return FAIL(error, ENOENT, "there is no benchmark '%.200s'; did you mean '%s'?", name, nearest.best);
}
