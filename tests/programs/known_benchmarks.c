/* Benchmarks with known costs, for the harness's tests. The variable WORK sets the rounds of `variable`. */
#include "workload.h"

#include <hwtally_bench.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

#ifdef __SANITIZE_ADDRESS__
/* To find uses after return, ASan puts each frame on new memory, whose page faults would be counted. */
__attribute__((visibility("default"))) const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "detect_stack_use_after_return=0";
}
#endif

HWTALLY_BENCH_SIZES(rounds, 1000, 1005, 2000)
{
    hwtally_bench_items(bench, (double)hwtally_bench_size(bench));
    hwtally_bench_bytes(bench, 8);
    while (hwtally_bench_loop(bench))
        loop_of_two((uint64_t)hwtally_bench_size(bench));
}

HWTALLY_BENCH(variable)
{
    const char *work = getenv("WORK");
    uint64_t rounds = work ? strtoull(work, nullptr, 10) : 1000;
    while (hwtally_bench_loop(bench))
        loop_of_two(rounds);
}

HWTALLY_BENCH(empty)
{
    while (hwtally_bench_loop(bench))
        continue;
}

HWTALLY_BENCH(paused)
{
    take_faults(3000);
    while (hwtally_bench_loop(bench)) {
        take_faults(3);
        hwtally_bench_pause(bench);
        take_faults(20);
        loop_of_two(10000);
        hwtally_bench_resume(bench);
    }
}

static void *fault(void *unused)
{
    take_faults(50);
    return unused;
}

HWTALLY_BENCH(threaded)
{
    while (hwtally_bench_loop(bench)) {
        pthread_t thread;
        pthread_create(&thread, nullptr, fault, nullptr);
        pthread_join(thread, nullptr);
    }
}

/* It goes wrong only when the variable TROUBLE says how. */
HWTALLY_BENCH(troubled)
{
    const char *trouble = getenv("TROUBLE");
    if (trouble && *trouble == 'f')
        hwtally_bench_fail(bench, "the input is missing");
    while (hwtally_bench_loop(bench)) {
        if (trouble && *trouble == 'b')
            break;
        if (trouble && *trouble == 'c')
            raise(SIGSEGV);
        loop_of_two(100);
    }
}

HWTALLY_BENCH_MAIN()
