/* Sets that count more than the caller, and sets in a process that is short of something. */
#include "check.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/wait.h>

static pthread_barrier_t barrier;
static atomic_bool finished;
static int pipe_ends[2];

static void *fault_after_barrier(void *waits)
{
    if (waits)
        pthread_barrier_wait(&barrier);
    take_faults(2000);
    return nullptr;
}

static void process_scope_has_threads_old_and_new(void)
{
    pthread_t threads[4];
    pthread_barrier_init(&barrier, nullptr, 3);
    for (size_t i = 0; i < 2; i++)
        pthread_create(&threads[i], nullptr, fault_after_barrier, &barrier);
    hwtally_counters *process = open_set("page-faults", HWTALLY_PROCESS);
    hwtally_counters *thread = open_set("page-faults", HWTALLY_THREAD);
    hwtally_start(process);
    hwtally_start(thread);
    pthread_barrier_wait(&barrier);
    for (size_t i = 2; i < 4; i++)
        pthread_create(&threads[i], nullptr, fault_after_barrier, nullptr);
    for (size_t i = 0; i < 4; i++)
        pthread_join(threads[i], nullptr);
    hwtally_pause(thread);
    hwtally_pause(process);
    assert_faults(count_at(process, 0) - count_at(thread, 0), 8000, 8080);
    hwtally_close(process);
    hwtally_close(thread);
}

static void *do_nothing(void *unused)
{
    return unused;
}

static void *start_threads(void *unused)
{
    while (!finished) {
        pthread_t thread;
        pthread_create(&thread, nullptr, do_nothing, nullptr);
        pthread_join(thread, nullptr);
    }
    return unused;
}

static void reads_never_fail_while_threads_come_and_go(void)
{
    hwtally_counters *set = open_set("{page-faults,task-clock,minor-faults}", HWTALLY_PROCESS);
    pthread_t starter;
    pthread_create(&starter, nullptr, start_threads, nullptr);
    hwtally_start(set);
    uint64_t last = 0;
    for (int i = 0; i < 50000; i++) {
        hwtally_value value = value_at(set, 0);
        assert_true(value.status == HWTALLY_COUNTED && value.count >= last);
        last = value.count;
    }
    /* Opening in the midst of that may miss a thread, and must then say so. */
    for (int i = 0; i < 50; i++) {
        hwtally_counters *late = open_set("page-faults", HWTALLY_PROCESS);
        assert_true(value_at(late, 0).status == HWTALLY_COUNTED ||
                    strstr(description_at(late, 0).reason, "kept starting"));
        hwtally_close(late);
    }
    finished = true;
    pthread_join(starter, nullptr);
    hwtally_close(set);
}

static void fault_in_child(void)
{
    take_faults(20000);
}

static void a_reset_forgets_children_that_have_exited(void)
{
    need_perf();
    hwtally_counters *set = open_set("page-faults", HWTALLY_PROCESS);
    hwtally_counters *childless =
        hwtally_open_with("page-faults",
                          &(hwtally_options){sizeof(hwtally_options), .scope = HWTALLY_PROCESS,
                                             .flags = HWTALLY_NO_DESCENDANTS},
                          nullptr);
    hwtally_start(set);
    hwtally_start(childless);
    wait_for_success(start_child(fault_in_child));
    hwtally_pause(set);
    assert_faults(count_at(set, 0), 20000, 20400);
    assert_faults(count_at(childless, 0), 0, 200);
    hwtally_reset(set);
    assert_int_equal(count_at(set, 0), 0);
    hwtally_close(set);
    hwtally_close(childless);
}

static void signal_the_other(void)
{
    assert_int_equal(write(pipe_ends[1], "", 1), 1);
}

static void wait_for_the_other(void)
{
    char byte = 0;
    assert_int_equal(read(pipe_ends[0], &byte, 1), 1);
}

static void sleep_and_stay(void)
{
    sleep_times(500);
    signal_the_other();
    pause();
}

static void a_live_childs_switches_are_counted_or_partial(void)
{
    assert_int_equal(pipe(pipe_ends), 0);
    hwtally_counters *set = open_set("context-switches", HWTALLY_PROCESS);
    hwtally_start(set);
    pid_t child = start_child(sleep_and_stay);
    wait_for_the_other();
    hwtally_value while_alive = value_at(set, 0);
    hwtally_description description = description_at(set, 0);
    kill(child, SIGKILL);
    waitpid(child, nullptr, 0);
    if (may_count_kernel()) {
        assert_true(while_alive.status == HWTALLY_COUNTED && while_alive.count >= 500);
    } else {
        assert_int_equal(while_alive.status, HWTALLY_PARTIAL);
        assert_string_equal(description.source, "rusage");
        assert_holds(description.reason, "children");
    }
    assert_in_range(count_at(set, 0), 500, 5000);
    hwtally_close(set);
}

static void fault_when_told(void)
{
    wait_for_the_other();
    take_faults(5000);
    execlp("true", "true", nullptr);
}

static void another_process_is_counted_now_or_from_its_exec(void)
{
    need_perf();
    assert_int_equal(pipe(pipe_ends), 0);
    pid_t child = start_child(fault_when_told);
    hwtally_options options = {sizeof options, .scope = HWTALLY_PROCESS, .pid = child};
    hwtally_counters *whole = hwtally_open_with("page-faults,cs", &options, nullptr);
    options.flags = HWTALLY_START_AT_EXEC;
    hwtally_counters *from_exec = hwtally_open_with("page-faults", &options, nullptr);
    hwtally_start(whole);
    assert_int_equal(value_at(from_exec, 0).status, HWTALLY_NOT_COUNTED);
    signal_the_other();
    wait_for_success(child);
    assert_in_range(count_at(from_exec, 0), 10, 1000);
    assert_faults(count_at(whole, 0) - count_at(from_exec, 0), 5000, 5100);
    if (!may_count_kernel())
        assert_unavailable(whole, 1, "perf_event_paranoid");
    hwtally_close(whole);
    hwtally_close(from_exec);

    hwtally_error error;
    assert_null(hwtally_open_with("page-faults", &options, &error));
    assert_int_equal(error.code, ESRCH);
}

static void set_limit(unsigned resource, rlim_t value)
{
    assert_int_equal(setrlimit(resource, &(struct rlimit){value, value}), 0);
}

static void the_descriptor_limit_is_named_and_nothing_leaks(void)
{
    need_perf();
    char events[30 * sizeof "faults,"];
    char *end = events;
    for (size_t i = 0; i < 30; i++)
        end = stpcpy(end, i ? ",faults" : "faults");
    int before = count_descriptors();
    set_limit(RLIMIT_NOFILE, 16);
    assert_open_fails(events, EMFILE, "need 31 file descriptors, but the limit is 16");
    hwtally_error error;
    assert_null(hwtally_open_with(events, &(hwtally_options){sizeof(hwtally_options), .max_descriptors = 100},
                                  &error));
    assert_holds(error.message, "need 31 file descriptors, but the limit of 16");
    assert_int_equal(count_descriptors(), before);

    /* Half of the limit is two sets of four, and closing one makes room again. */
    hwtally_counters *sets[] = {open_set("faults,faults,faults", HWTALLY_THREAD),
                                open_set("faults,faults,faults", HWTALLY_THREAD)};
    assert_open_fails("faults", EMFILE, "at most half");
    hwtally_close(sets[0]);
    hwtally_close(open_set("faults", HWTALLY_THREAD));
    hwtally_close(sets[1]);
}

static void check_software_counts(hwtally_counters *set)
{
    hwtally_start(set);
    take_faults(1000);
    sleep_times(50);
    hwtally_pause(set);
    assert_in_range(count_at(set, 0), 1, UINT64_C(60000000000));
    assert_in_range(count_at(set, 1), 50, 5000);
    assert_faults(count_at(set, 3), 1000, 1020);
}

static void without_locked_memory_counts_are_the_same(void)
{
    become_ordinary_user();
    need_perf();
    set_limit(RLIMIT_MEMLOCK, 0);
    /* The allowance is the user's, so other tests that run as this user must not run meanwhile. */
    static hwtally_counters *sets[2000];
    size_t count = 0;
    for (; count < COUNT_OF(sets); count++) {
        sets[count] = hwtally_open(SOFTWARE_EVENTS, HWTALLY_THREAD, nullptr);
        if (!sets[count] || value_at(sets[count], 2).status != HWTALLY_COUNTED)
            break;
    }
    if (count == COUNT_OF(sets) || !sets[count])
        skip_because("locked memory did not run out");
    check_software_counts(sets[count]);
    assert_unavailable(sets[count], 2, "locked memory");
    for (size_t i = 0; i <= count; i++)
        hwtally_close(sets[i]);
}

static void *read_faults(void *set)
{
    assert_faults(count_at(set, 3), 3000, 3100);
    return nullptr;
}

static void under_seccomp_getrusage_stands_in(void)
{
    forbid_perf(EPERM);
    for (hwtally_scope scope = HWTALLY_THREAD; scope <= HWTALLY_PROCESS; scope++) {
        hwtally_counters *set = open_set(SOFTWARE_EVENTS ",faults:u", scope);
        check_software_counts(set);
        assert_string_equal(description_at(set, 3).source, "rusage");
        assert_unavailable(set, 2, "seccomp");
        assert_unavailable(set, 4, "seccomp");
        assert_holds(printed(set, "table"), "from getrusage");
        hwtally_start(set);
        take_faults(2000);
        pthread_t reader;
        pthread_create(&reader, nullptr, read_faults, set);
        pthread_join(reader, nullptr);
        hwtally_close(set);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ISOLATED(process_scope_has_threads_old_and_new),
        ISOLATED(reads_never_fail_while_threads_come_and_go),
        ISOLATED(a_reset_forgets_children_that_have_exited),
        ISOLATED(a_live_childs_switches_are_counted_or_partial),
        ISOLATED(another_process_is_counted_now_or_from_its_exec),
        ISOLATED(the_descriptor_limit_is_named_and_nothing_leaks),
        ISOLATED(without_locked_memory_counts_are_the_same),
        ISOLATED(under_seccomp_getrusage_stands_in),
    };
    return run_all(argc, argv, tests, COUNT_OF(tests));
}
