/* The first twenty benchmarks are those of suite_google.cpp; the rest serve the trials. As `suite WORKLOAD
 * AMOUNT` it is instead a command that does that much work once. */
#include "workloads.h"

#include <hwtally_bench.h>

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
    if (argc != 3 || argv[1][0] == '-')
        return hwtally_bench_main(argc, argv);
    fill_table();
    HWTALLY_KEEP(workloads[strtoul(argv[1], nullptr, 10) % WORKLOADS](strtoll(argv[2], nullptr, 10)));
    return 0;
}
