// Benchmarks that are added at run time, for the harness's tests. The variable TROUBLE says how `troubled`
// goes wrong, PROBES raises a counter, and LATE_COST gives `late/none` the cost of `late/cost`.
extern "C" {
#include "workload.h"
}

#include <hwtally.hpp>

#include <array>
#include <chrono>
#include <csignal>
#include <fstream>
#include <limits>
#include <stdexcept>
#include <thread>

#ifdef __SANITIZE_ADDRESS__
extern "C" __attribute__((visibility("default"))) const char *__asan_default_options()
{
    return "detect_stack_use_after_return=0";
}
#endif

using namespace std::chrono_literals;

static std::string setting(const char *name)
{
    const char *value = std::getenv(name);
    return value ? value : "";
}

static inline void three_instructions()
{
    __asm__ volatile("nop\nnop\nnop" : : : "memory");
}

HWTALLY_BENCH(nops_by_macro)
{
    while (hwtally_bench_loop(bench))
        three_instructions();
}

static void nops(hwtally_bench *bench, void *)
{
    while (hwtally_bench_loop(bench))
        three_instructions();
}

static void faults(hwtally_bench *bench, void *count)
{
    while (hwtally_bench_loop(bench))
        take_faults(*static_cast<unsigned *>(count));
}

static void add_loops()
{
    hwtally_bench_add("nops_by_pointer", nops, nullptr);
    hwtally::benchmark("nops_by_lambda", [](hwtally_bench *bench) {
        while (hwtally_bench_loop(bench))
            three_instructions();
    });

    hwtally::benchmark("nops_and_keep", [](hwtally_bench *bench) {
        std::array<char, 4096> large{};
        large.fill(1);
        while (hwtally_bench_loop(bench)) {
            three_instructions();
            HWTALLY_KEEP(large);
        }
        HWTALLY_KEEP(std::pair<int, int>(1, 2));
    });

    static unsigned count = 7;
    std::string name = "faults, \"7\"";
    hwtally_bench_add(name.c_str(), faults, &count);
    name.assign(name.size(), 'x');
}

static void add_remarks()
{
    hwtally::benchmark("counters", [](hwtally_bench *bench) {
        while (hwtally_bench_loop(bench))
            loop_of_two(100);
        hwtally_bench_counter(bench, "probes", 1);
        hwtally_bench_counter(bench, "probes", setting("PROBES").empty() ? 2.5 : 5);
        hwtally_bench_counter(bench, "ratio", std::numeric_limits<double>::quiet_NaN());
    });
    hwtally::benchmark("skipped", [](hwtally_bench *bench) { hwtally_bench_skip(bench, "there is no GPU"); });

    hwtally::benchmark("troubled", [trouble = setting("TROUBLE")](hwtally_bench *bench) {
        if (trouble == "skip")
            hwtally_bench_skip(bench, "not today");
        if (trouble == "clash")
            hwtally_bench_counter(bench, "wall-time", 1);

        while (hwtally_bench_loop(bench)) {
            if (trouble == "throw")
                throw std::runtime_error("the disk is full");
            if (trouble == "interrupt")
                std::raise(SIGINT);
            if (trouble == "abort")
                std::abort();
            loop_of_two(100);
        }
    });
}

static void add_costs()
{
    for (const unsigned count : {10U, 20U}) {
        hwtally::benchmark("slow_set_up/" + std::to_string(count), [count](hwtally_bench *bench) {
            static unsigned shared;
            shared = count;
            std::ofstream("set-ups", std::ios::app) << count << '\n';
            std::this_thread::sleep_for(100ms);
            while (hwtally_bench_loop(bench))
                take_faults(shared);
            hwtally_bench_counter(bench, "pages", count);
        });
    }

    // A sample that starts afresh and ends within 10 ms never meets the cost.
    for (const bool has_cost : {false, true}) {
        hwtally::benchmark(has_cost ? "late/cost" : "late/none", [has_cost](hwtally_bench *bench) {
            auto next = std::chrono::steady_clock::now() + 10ms;
            const bool sleeps = has_cost || !setting("LATE_COST").empty();
            while (hwtally_bench_loop(bench)) {
                if (std::chrono::steady_clock::now() < next || !sleeps)
                    continue;
                std::this_thread::sleep_for(200ms);
                next = std::chrono::steady_clock::now() + 10ms;
            }
        });
    }

    hwtally::benchmark("sleeps_while_paused", [](hwtally_bench *bench) {
        while (hwtally_bench_loop(bench)) {
            hwtally_bench_pause(bench);
            std::this_thread::sleep_for(1ms);
            hwtally_bench_resume(bench);
            loop_of_two(20);
        }
    });
}

int main(int argc, char **argv)
{
    add_loops();
    add_remarks();
    add_costs();
    return hwtally_bench_main(argc, argv);
}
