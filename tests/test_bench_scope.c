/* The harness counts the whole process once it sees other threads at work, and must not see any that are not
 * there. Here getrusage takes a millisecond of CPU time, as an interrupt in it might. */
#include "bench/instrument.h"
#include "check.h"

#include <pthread.h>
#include <sys/resource.h>
#include <sys/syscall.h>

static bool rusage_is_slow;

static void *use_a_millisecond(void *unused)
{
    for (uint64_t start = thread_cpu_ns(); thread_cpu_ns() - start < 1'000'000;)
        continue;
    return unused;
}

int getrusage(__rusage_who_t whom, struct rusage *usage) // NOLINT(readability-inconsistent-*)
{
    if (rusage_is_slow)
        use_a_millisecond(nullptr);
    return (int)syscall(SYS_getrusage, whom, usage);
}

static void only_another_threads_time_widens_the_scope(void)
{
    struct instrument instrument;
    assert_int_equal(hwt_instrument_open(&instrument, "page-faults", nullptr), 0);
    rusage_is_slow = true;
    assert_false(hwt_instrument_misses_threads(&instrument));

    rusage_is_slow = false;
    assert_false(hwt_instrument_misses_threads(&instrument));
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, nullptr, use_a_millisecond, nullptr), 0);
    pthread_join(thread, nullptr);
    assert_true(hwt_instrument_misses_threads(&instrument));
    hwt_instrument_close(&instrument);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {ISOLATED(only_another_threads_time_widens_the_scope)};
    return run_all(argc, argv, tests, COUNT_OF(tests));
}
