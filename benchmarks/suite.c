/* The first twenty benchmarks are those of suite_google.cpp; the rest serve the trials. As `suite WORKLOAD
 * AMOUNT` it is instead a command that does that much work once, and `PERCENT KIND` after that gives it a
 * tail. */
#include "workloads.h"

#include <hwtally_bench.h>
#include <time.h>

#define WORKLOAD(name, function, ...)                                                                        \
    HWTALLY_BENCH_SIZES(name, __VA_ARGS__)                                                                   \
    {                                                                                                        \
        fill_table();                                                                                        \
        while (hwtally_bench_loop(bench))                                                                    \
            HWTALLY_KEEP(function(hwtally_bench_size(bench)));                                               \
    }

WORKLOAD(suite_look_up, look_up, 10, 100, 1000, 10000, 100000)
WORKLOAD(suite_chase, chase, 10, 100, 1000, 10000, 100000)
WORKLOAD(suite_hash, hash, 10, 100, 1000, 10000, 100000)
WORKLOAD(suite_allocate, allocate, 10, 100, 1000, 10000, 100000)

WORKLOAD(trial_look_up, look_up, 100000, 101000)
WORKLOAD(trial_chase, chase, 20000, 20200)
WORKLOAD(trial_allocate, allocate, 2000, 2020)
WORKLOAD(fifty_look_up, look_up, 200, 300, 500, 700, 2000, 3000, 5000, 7000, 20000, 30000, 50000, 70000,
         90000)
WORKLOAD(fifty_chase, chase, 200, 300, 500, 700, 2000, 3000, 5000, 7000, 20000, 30000, 50000, 70000, 90000)
WORKLOAD(fifty_hash, hash, 200, 300, 500, 700, 2000, 3000, 5000, 7000, 20000, 30000, 50000, 70000)
WORKLOAD(fifty_allocate, allocate, 200, 300, 500, 700, 2000, 3000, 5000, 7000, 20000, 30000, 50000, 70000)

static int64_t now_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1'000'000'000LL + time.tv_nsec;
}

/* On `percent` of the calls, it adds as much as raises their mean by half of `usual_ns`. */
static void add_tail(uint64_t chance, int64_t percent, int64_t usual_ns, bool sleeps)
{
    if ((int64_t)(chance % 100) >= percent)
        return;

    int64_t extra_ns = usual_ns * 50 / percent;
    if (sleeps)
        nanosleep(&(struct timespec){.tv_nsec = (long)extra_ns}, nullptr);
    for (int64_t start = now_ns(); !sleeps && now_ns() - start < extra_ns;)
        continue;
}

/* An iteration is long enough to be a batch of its own. */
static void run_with_tail(hwtally_bench *bench, bool sleeps)
{
    while (hwtally_bench_loop(bench)) {
        int64_t start = now_ns();
        HWTALLY_KEEP(hash(30000));
        add_tail(scramble(scramble((uint64_t)start)), hwtally_bench_size(bench), now_ns() - start, sleeps);
    }
}

HWTALLY_BENCH_SIZES(computing_tail, 0, 5, 10, 40)
{
    run_with_tail(bench, false);
}

HWTALLY_BENCH_SIZES(sleeping_tail, 0, 5, 10, 40)
{
    run_with_tail(bench, true);
}

HWTALLY_BENCH(empty)
{
    while (hwtally_bench_loop(bench))
        continue;
}

HWTALLY_BENCH(pause_and_resume)
{
    while (hwtally_bench_loop(bench)) {
        hwtally_bench_pause(bench);
        hwtally_bench_resume(bench);
    }
}

int main(int argc, char **argv)
{
    if (argc < 3 || argv[1][0] == '-')
        return hwtally_bench_main(argc, argv);

    fill_table();
    HWTALLY_KEEP(workloads[strtoul(argv[1], nullptr, 10) % WORKLOADS](strtoll(argv[2], nullptr, 10)));

    /* The command's usual time is its CPU time so far, which includes starting it. */
    if (argc == 5)
        add_tail(scramble(scramble((uint64_t)now_ns())), strtoll(argv[3], nullptr, 10),
                 clock() * (1'000'000'000LL / CLOCKS_PER_SEC), strcmp(argv[4], "sleeping") == 0);
    return 0;
}
