// A program that knows only Google Benchmark. Each benchmark sets its own time, so that no verdict depends on
// the clock. The variable CHANGE says how the build differs.
#include <benchmark/benchmark.h>

#include <cstdlib>
#include <iostream>
#include <string>

static bool is_changed(const std::string &how)
{
    const char *change = std::getenv("CHANGE");
    return change && how == change;
}

static void takes(benchmark::State &state, double seconds)
{
    while (state.KeepRunning())
        state.SetIterationTime(seconds);
    state.counters["probes"] = 3;
    state.SetBytesProcessed(state.iterations() * 64);
}

static void troubled(benchmark::State &state)
{
    if (is_changed("abort"))
        std::abort();
    if (is_changed("error"))
        state.SkipWithError("the disk is full");
    takes(state, 1e-5);
}

int main(int argc, char **argv)
{
    std::cout << "A line that names no benchmark\n";
    benchmark::RegisterBenchmark("map<int[2]>::find(*a|b+)", takes, is_changed("slower") ? 1.1e-5 : 1e-5)
        ->UseManualTime();
    benchmark::RegisterBenchmark("troubled", troubled)->UseManualTime();
    if (!is_changed("removed"))
        benchmark::RegisterBenchmark("in_ms", takes, 2e-3)->UseManualTime()->Unit(benchmark::kMillisecond);

    benchmark::Initialize(&argc, argv);
    benchmark::RunSpecifiedBenchmarks();
}
