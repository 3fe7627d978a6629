/* Tracepoints on the real kernel. It runs under tests/with-tracefs. */
#include "check.h"

#include <fcntl.h>

static hwtally_counters *open_tracepoints(const char *events, hwtally_scope scope)
{
    if (access("/sys/kernel/tracing/events/syscalls", R_OK) != 0)
        skip_because("this kernel has no system call tracepoints");
    return open_set(events, scope);
}

static void write_times(int descriptor, int count)
{
    for (int i = 0; i < count; i++)
        assert_int_equal(write(descriptor, "", 1), 1);
}

static void each_write_is_seen_by_the_next_read(void)
{
    int null = open("/dev/null", O_WRONLY | O_CLOEXEC);
    hwtally_counters *set = open_tracepoints(
        "syscalls:sys_enter_write,SCHED:sched_switch,syscalls:sys_enter_getppid", HWTALLY_THREAD);
    hwtally_start(set);
    for (uint64_t i = 1; i <= 100; i++) {
        write_times(null, 1);
        for (int quiet = 0; quiet < 10; quiet++)
            assert_int_equal(count_at(set, 0), i);
        getppid();
        assert_int_equal(count_at(set, 2), i);
    }
    sleep_times(10);
    assert_in_range(count_at(set, 1), 10, 1000);
    hwtally_close(set);
}

static void the_librarys_own_system_calls_are_not_counted(void)
{
    int null = open("/dev/null", O_WRONLY | O_CLOEXEC);
    for (hwtally_scope scope = HWTALLY_THREAD; scope <= HWTALLY_PROCESS && !SANITIZED; scope++) {
        hwtally_counters *set = open_tracepoints("raw_syscalls:sys_enter,raw_syscalls:sys_exit,syscalls:sys_"
                                                 "enter_read,syscalls:sys_enter_ioctl,faults",
                                                 scope);
        for (int i = 0; i < 10; i++) {
            hwtally_start(set);
            write_times(null, 5);
            value_at(set, 0);
            write_times(null, 5);
            hwtally_pause(set);
        }
        const uint64_t expected[] = {100, 100, 0, 0};
        for (size_t i = 0; i < COUNT_OF(expected); i++)
            assert_int_equal(count_at(set, i), expected[i]);
        /* The thread that closes it would be counted by the next set. */
        if (scope == HWTALLY_PROCESS)
            hwtally_close(set);
    }
    if (SANITIZED)
        skip_because("a sanitizer makes system calls of its own");
}

static void globs_expand_and_typos_fail(void)
{
    hwtally_counters *set = open_tracepoints("syscalls:sys_e*_getppid", HWTALLY_THREAD);
    assert_int_equal(hwtally_size(set), 2);
    assert_int_equal(hwtally_find(set, "syscalls:sys_exit_getppid"), 1);
    hwtally_close(set);
    assert_open_fails("sched:sched_swich", ENOENT, "did you mean 'sched:sched_switch'");
    assert_open_fails("nothing:*", ENOENT, "unknown event");
    set = open_set("sched:sched_switch:u", HWTALLY_THREAD);
    assert_unavailable(set, 0, "always read 0");
    hwtally_close(set);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ISOLATED(each_write_is_seen_by_the_next_read),
        ISOLATED(the_librarys_own_system_calls_are_not_counted),
        ISOLATED(globs_expand_and_typos_fail),
    };
    return run_all(argc, argv, tests, COUNT_OF(tests));
}
