// Programs whose regions are known, for the tests of the command. The first argument picks one.
#include <hwtally.hpp>

extern "C" {
#include "workload.h"
}

#include <atomic>
#include <chrono>
#include <coroutine>
#include <cstdio>
#include <iostream>
#include <string_view>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace
{

void work_in(const char *name, size_t faults)
{
    const hwtally::region region(name);
    take_faults(faults);
}

void run_frames(const std::atomic<bool> &finished)
{
    const hwtally::region whole("main");
    while (!finished) {
        const hwtally::region frame("frame");
        hwtally::region::items(2);
        work_in("load", 3);
        for (int i = 0; i < 1000; i++)
            const hwtally::region quiet("quiet");
    }
}

void read_to_end()
{
    while (getchar() != EOF)
        continue;
}

// Two processes with two threads each, until stdin ends.
void busy()
{
    const pid_t child = fork();
    std::atomic<bool> finished = false;
    {
        const std::jthread first(run_frames, std::cref(finished));
        const std::jthread second(run_frames, std::cref(finished));
        read_to_end();
        finished = true;
    }
    if (child > 0)
        waitpid(child, nullptr, 0);
}

// Each line of stdin is one request, and has the number of its faults. A line of 0 starts a new session.
void serve()
{
    work_in("request", 5000);
    std::cout << "ready\n" << std::flush;
    for (size_t faults = 0; std::cin >> faults; std::cout << "done\n" << std::flush) {
        if (faults) {
            work_in("request", faults);
        } else {
            hwtally_session_end();
            hwtally_session_start();
        }
    }
}

// As with OpenMP, the main thread does its part of the kernel inside other regions, and the rest do not.
void parallel()
{
    for (int step = 0; step < 5; step++) {
        const hwtally::region solve("solve");
        const std::jthread helper(work_in, "kernel", 100);
        work_in("kernel", 1000);
    }
}

void descend(int depth)
{
    const hwtally::region region("expression");
    take_faults(100);
    const hwtally::region between("term");
    take_faults(10);
    if (depth > 1)
        descend(depth - 1);
}

void compute_for(uint64_t nanoseconds)
{
    const uint64_t start = thread_cpu_ns();
    while (thread_cpu_ns() - start < nanoseconds)
        loop_of_two(10000);
}

// As with a library's own pool of threads, which marks nothing.
void delegate()
{
    const hwtally::region region("compress");
    const std::jthread unmarked(compute_for, 200'000'000);
    compute_for(50'000'000);
}

struct task {
    struct promise_type {
        task get_return_object()
        {
            return {std::coroutine_handle<promise_type>::from_promise(*this)};
        }
        static std::suspend_never initial_suspend()
        {
            return {};
        }
        static std::suspend_never final_suspend() noexcept
        {
            return {};
        }
        static void return_void()
        {
        }
        static void unhandled_exception()
        {
        }
    };
    std::coroutine_handle<promise_type> handle;
};

task in_two_parts(const char *name)
{
    const hwtally::region region(name);
    take_faults(100);
    co_await std::suspend_always{};
    take_faults(1000);
}

void coroutines()
{
    const task first = in_two_parts("A");
    const task second = in_two_parts("B");
    first.handle.resume();
    second.handle.resume();

    auto request = std::make_unique<hwtally::region>("request");
    std::jthread([&request] {
        const hwtally::region worker("worker");
        request.reset();
        take_faults(2000);
    }).join();
    work_in("later", 300);
}

void overlay()
{
    descend(1);
    hwtally::read_regions([](const hwtally_region_totals &region) {
        std::cout << region.depth << ' ' << region.name << ' ' << region.calls << '\n';
    });
    try {
        hwtally::read_regions(
            [](const hwtally_region_totals &region) { throw std::runtime_error(region.name); });
    } catch (const std::runtime_error &error) {
        std::cout << "thrown at " << error.what() << '\n';
    }
    try {
        hwtally::print_regions(stdout, "xml");
    } catch (const hwtally::error &error) {
        std::cout << "error " << error.code().value() << '\n' << std::flush;
    }
    hwtally::print_regions(stdout, "csv");
}

// Each of so many names, so many times.
void repeat_names(int names, int calls)
{
    for (int name = 0; name < names; name++) {
        const std::string text = "name-" + std::to_string(name);
        for (int call = 0; call < calls; call++)
            const hwtally::region region(text);
    }
}

} // namespace

int main(int argc, char **argv)
try {
    const std::string_view name = argc > 1 ? argv[1] : "";
    if (name == "serve-in-session")
        hwtally_session_start();

    if (name == "busy")
        busy();
    else if (name.starts_with("serve"))
        serve();
    else if (name == "parallel")
        parallel();
    else if (name == "recursive")
        descend(10);
    else if (name == "delegate")
        delegate();
    else if (name == "coroutines")
        coroutines();
    else if (name == "overlay")
        overlay();
    else if (name == "names" && argc == 4)
        repeat_names(std::stoi(argv[2]), std::stoi(argv[3]));
    else
        return 99;
    return 0;
} catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
