// The peer of suite.c.
#include "workloads.h"

#include <benchmark/benchmark.h>

template <uint64_t (*function)(int64_t)> static void run(benchmark::State &state)
{
    fill_table();
    while (state.KeepRunning())
        benchmark::DoNotOptimize(function(state.range(0)));
}

static void pause_and_resume(benchmark::State &state)
{
    while (state.KeepRunning()) {
        state.PauseTiming();
        state.ResumeTiming();
    }
}

BENCHMARK(run<look_up>)->Name("suite_look_up")->RangeMultiplier(10)->Range(10, 100000);
BENCHMARK(run<chase>)->Name("suite_chase")->RangeMultiplier(10)->Range(10, 100000);
BENCHMARK(run<hash>)->Name("suite_hash")->RangeMultiplier(10)->Range(10, 100000);
BENCHMARK(run<allocate>)->Name("suite_allocate")->RangeMultiplier(10)->Range(10, 100000);
BENCHMARK(pause_and_resume);

BENCHMARK_MAIN();
