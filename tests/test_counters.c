/* One thread's counters on the real kernel, against workloads whose cost is known. */
#include "check.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>

enum { CLOCK, SWITCHES, MIGRATIONS, FAULTS };

static uint64_t count_faults(hwtally_counters *set, size_t pages, size_t index)
{
    /* A forked child has yet to map the workload's own code, which would be one more fault. */
    take_faults(1);

    char *memory = fresh_pages(pages);
    int failed = hwtally_start(set);
    touch_pages(memory, pages);
    failed |= hwtally_pause(set);
    assert_false(failed);
    free_pages(memory, pages);
    return count_at(set, index);
}

static void a_thousand_pages_are_a_thousand_faults(void)
{
    hwtally_counters *set = open_set(nullptr, HWTALLY_THREAD);
    assert_int_equal(hwtally_size(set), 8);
    assert_faults(count_faults(set, 1000, (size_t)hwtally_find(set, "faults")), 1000, 1000);
    hwtally_close(set);
}

static void plain_reads_give_the_same_counts(void)
{
    setenv("HWTALLY_FAST_READ", "0", 1);
    a_thousand_pages_are_a_thousand_faults();
}

static void a_pause_leaves_work_out_and_stop_too(void)
{
    hwtally_counters *set = open_set(SOFTWARE_EVENTS, HWTALLY_THREAD);
    count_faults(set, 1000, FAULTS);
    take_faults(5000);
    assert_faults(count_faults(set, 1000, FAULTS), 2000, 2000);
    assert_int_equal(hwtally_stop(set), 0);
    uint64_t clock = count_at(set, CLOCK);
    take_faults(5000);
    assert_int_equal(count_at(set, CLOCK), clock);
    assert_faults(count_faults(set, 500, FAULTS), 2500, 2500);
    assert_int_equal(hwtally_reset(set), 0);
    assert_int_equal(count_at(set, FAULTS), 0);
    assert_int_equal(count_at(set, CLOCK), 0);
    hwtally_close(set);
}

static void calls_out_of_order_change_no_total(void)
{
    hwtally_counters *set = open_set("page-faults", HWTALLY_THREAD);
    assert_int_equal(hwtally_pause(set), -EINVAL);
    assert_int_equal(hwtally_stop(set), -EINVAL);
    uint64_t total = count_faults(set, 100, 0);
    take_faults(100);
    assert_int_equal(hwtally_pause(set), -EINVAL);
    assert_int_equal(count_at(set, 0), total);
    hwtally_start(set);
    take_faults(100);
    assert_int_equal(hwtally_start(set), -EALREADY);
    assert_int_equal(hwtally_stop(set), 0);
    assert_int_equal(hwtally_stop(set), -EINVAL);
    assert_faults(count_at(set, 0), 200, 203);
    hwtally_close(set);
}

static void bad_arguments_are_errors(void)
{
    hwtally_value values[2];
    hwtally_description description = {.size = sizeof description};
    int (*const calls[])(hwtally_counters *) = {hwtally_start, hwtally_pause, hwtally_stop, hwtally_reset,
                                                hwtally_close};
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        assert_int_equal(calls[i](nullptr), -EINVAL);
    assert_int_equal(hwtally_read(nullptr, values, 2), -EINVAL);
    assert_int_equal(hwtally_size(nullptr), -EINVAL);
    assert_int_equal(hwtally_print(nullptr, stdout), -EINVAL);
    assert_null(hwtally_open("nonsense", HWTALLY_THREAD, nullptr));
    assert_null(hwtally_open(nullptr, (hwtally_scope)7, nullptr));

    hwtally_counters *set = open_set("faults,faults", HWTALLY_THREAD);
    assert_int_equal(hwtally_read(set, values, 1), -ERANGE);
    assert_int_equal(hwtally_read(set, nullptr, 2), -EINVAL);
    assert_int_equal(hwtally_describe(set, 2, &description), -ERANGE);
    assert_int_equal(hwtally_find(set, "cycles"), -ENOENT);
    assert_int_equal(hwtally_print_as(set, stdout, "xml"), -EINVAL);
    hwtally_close(set);
}

static void structs_may_be_older_or_newer_than_ours(void)
{
    struct {
        hwtally_options known;
        uint64_t unknown;
    } newer = {{.size = sizeof newer}, 0};
    hwtally_error error;
    hwtally_counters *set = hwtally_open_with("faults", &newer.known, &error);
    hwtally_description older = {.size = offsetof(hwtally_description, kind), .kind = "untouched"};
    assert_int_equal(hwtally_describe(set, 0, &older), 0);
    assert_string_equal(older.name, "faults");
    assert_string_equal(older.kind, "untouched");
    hwtally_close(set);
    newer.unknown = 1;
    assert_null(hwtally_open_with("faults", &newer.known, &error));
    assert_int_equal(error.code, E2BIG);
}

static uint64_t switches_by_getrusage(void)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return (uint64_t)(usage.ru_nvcsw + usage.ru_nivcsw);
}

static void sleeping_is_never_a_false_zero(void)
{
    hwtally_counters *set = open_set(SOFTWARE_EVENTS, HWTALLY_THREAD);
    uint64_t before = switches_by_getrusage();
    hwtally_start(set);
    sleep_times(500);
    hwtally_pause(set);
    assert_in_range(count_at(set, SWITCHES), 500, switches_by_getrusage() - before);
    assert_string_equal(description_at(set, SWITCHES).mode, "all");
    hwtally_close(set);

    set = open_set("cs:u", HWTALLY_THREAD);
    assert_unavailable(set, 0, "always read 0");
    hwtally_close(set);
}

static void migrations_are_counted_or_partial(void)
{
    need_perf();
    if (!hop_to_another_cpu())
        skip_because("there is only one CPU");
    hwtally_counters *set = open_set(SOFTWARE_EVENTS, HWTALLY_THREAD);
    hwtally_start(set);
    for (int i = 0; i < 20; i++)
        hop_to_another_cpu();
    assert_int_equal(count_at(set, MIGRATIONS), 20);
    for (int i = 0; i < 300; i++)
        hop_to_another_cpu();
    hwtally_value value = value_at(set, MIGRATIONS);
    assert_int_equal(value.status, may_count_kernel() ? HWTALLY_COUNTED : HWTALLY_PARTIAL);
    assert_in_range(value.count, may_count_kernel() ? 320 : 60, 320);
    hwtally_reset(set);
    assert_int_equal(count_at(set, MIGRATIONS), 0);
    hwtally_close(set);
}

static void user_only_counts_are_labelled(void)
{
    need_perf();
    hwtally_counters *set = open_set("page-faults,page-faults:u,page-faults:k,task-clock:u", HWTALLY_THREAD);
    char *pages = fresh_pages(150);
    int zeros = open("/dev/zero", O_RDONLY | O_CLOEXEC);
    if (zeros < 0)
        skip_because("there is no /dev/zero");
    hwtally_start(set);
    touch_pages(pages, 100);
    ssize_t got = read(zeros, pages + 100 * page_size(), 50 * page_size());
    hwtally_pause(set);
    close(zeros);
    assert_int_equal(got, 50 * page_size());
    assert_string_equal(description_at(set, 0).name, "page-faults");
    assert_string_equal(description_at(set, 0).mode, may_count_kernel() ? "all" : "user");
    assert_string_equal(description_at(set, 3).mode, "all");
    assert_faults(count_at(set, 1), 100, 102);
    assert_holds(printed(set, "table"), "user only");
    if (may_count_kernel())
        assert_in_range(count_at(set, 2), 50, 52);
    else
        assert_unavailable(set, 2, "lower it to 1");
    hwtally_close(set);
}

/* perf's clocks also run while a hypervisor has taken the CPU away, and the thread's CPU clock may not. So
 * the upper bound comes from a clock that was opened by hand, if this user may have one. */
static uint64_t most_time_on_cpu(int task_clock)
{
    return task_clock >= 0 ? read_by_hand(task_clock) : thread_cpu_ns();
}

static void the_clock_follows_the_cpu_and_never_steps_back(void)
{
    enum { SLEEP_US = 50000, SLACK_NS = 1000000 };
    int task_clock = open_by_hand(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, -1, 0);
    hwtally_counters *set = open_set("task-clock,cpu-clock,page-faults", HWTALLY_THREAD);
    uint64_t most = most_time_on_cpu(task_clock);
    hwtally_start(set);
    uint64_t cpu = thread_cpu_ns();
    uint64_t last = 0;
    for (int i = 0; i < 200000; i++) {
        if (i % 10000 == 0)
            sleep_times(1);
        else if (i % 5000 == 0)
            take_faults(3);
        uint64_t clock = count_at(set, 0);
        assert_true(clock >= last);
        last = clock;
    }
    cpu = thread_cpu_ns() - cpu;

    /* A clock that ran on through this sleep would end far above the bound. */
    usleep(SLEEP_US);
    hwtally_pause(set);
    most = most_time_on_cpu(task_clock) - most;
    for (size_t i = 0; i < 2; i++)
        assert_in_range(count_at(set, i), cpu - cpu / 10, most + SLACK_NS);
    hwtally_close(set);
}

/* This makes the tripwire give up arming, and then take it up again. */
static void every_fault_between_two_reads_is_seen(void)
{
    enum { PAGES = 1000 };
    hwtally_counters *set = open_set("task-clock,cs:u,page-faults", HWTALLY_THREAD);
    char *pages = fresh_pages(PAGES);
    static hwtally_value values[2 * PAGES][3];
    memset(values, 1, sizeof values);
    hwtally_start(set);
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        touch_pages(pages + i * page_size(), i < PAGES);
        hwtally_read(set, values[i], 3);
    }
    for (size_t i = 1; i < COUNT_OF(values); i++) {
        assert_faults(values[i][2].count - values[i - 1][2].count, i < PAGES, i < PAGES);
        assert_true(values[i][0].count >= values[i - 1][0].count &&
                    values[i][1].status == HWTALLY_UNAVAILABLE);
    }
    hwtally_close(set);
}

static void quiet_reads_make_no_system_call(void)
{
    need_perf();
    if (!reads_made())
        skip_because("the kernel does not account for read() calls");
    hwtally_counters *set = open_set(SOFTWARE_EVENTS, HWTALLY_THREAD);
    uint64_t before = reads_made() - 4 * switches_by_getrusage();
    for (int i = 0; i < 100000; i++) {
        hwtally_start(set);
        value_at(set, 0);
        hwtally_pause(set);
    }
    assert_true((int64_t)(reads_made() - 4 * switches_by_getrusage() - before) < 1000);
    hwtally_close(set);
}

static void two_readings_subtract(void)
{
    hwtally_counters *set = open_set("page-faults,task-clock,ref-cycles:k", HWTALLY_THREAD);
    hwtally_value before[3] = {};
    hwtally_value after[3] = {};
    count_faults(set, 300, 0);
    hwtally_read(set, before, 3);
    count_faults(set, 700, 0);
    hwtally_read(set, after, 3);
    assert_int_equal(hwtally_subtract(set, before, after, after, 3), -EINVAL);
    uint32_t status = after[2].status;
    assert_int_equal(hwtally_subtract(set, after, before, after, 3), 0);
    assert_faults(after[0].count, 700, 700);
    assert_int_equal(after[2].status, status);
    hwtally_close(set);
}

static hwtally_counters *shared_set;

static void use_inherited_set(void)
{
    hwtally_value value;
    assert_int_equal(hwtally_read(shared_set, &value, 1), -ESTALE);
    assert_int_equal(hwtally_pause(shared_set), -ESTALE);
    assert_int_equal(hwtally_stop(shared_set), -ESTALE);
    a_thousand_pages_are_a_thousand_faults();
    assert_int_equal(hwtally_start(shared_set), -ESTALE);
    assert_int_equal(hwtally_close(shared_set), 0);
}

static void a_forked_child_can_only_close(void)
{
    shared_set = open_set("page-faults", HWTALLY_THREAD);
    hwtally_start(shared_set);
    wait_for_success(start_child(use_inherited_set));
    uint64_t before = count_at(shared_set, 0);
    take_faults(2000);
    assert_faults(count_at(shared_set, 0) - before, 2000, 2020);
    hwtally_close(shared_set);
}

static pid_t last_thread;

static void *count_and_exit(void *unused)
{
    last_thread = gettid();
    shared_set = open_set(SOFTWARE_EVENTS, HWTALLY_THREAD);
    hwtally_start(shared_set);
    take_faults(1000);
    sleep_times(10);
    value_at(shared_set, 0);
    return unused;
}

/* This thread is likely to get the exited one's pthread_t, and must not pass for it. */
static void *read_twice(void *unused)
{
    last_thread = gettid();
    hwtally_value first = value_at(shared_set, CLOCK);
    loop_of_two(1000000);
    assert_int_equal(value_at(shared_set, CLOCK).count, first.count);
    return unused;
}

/* The kernel goes on counting a thread after the join returns, but stops before it frees the thread's id. */
static void wait_until_gone(pid_t thread)
{
    while (tgkill(getpid(), thread, 0) == 0)
        sleep_times(1);
}

static void a_set_outlives_its_thread(void)
{
    void *(*const steps[])(void *) = {count_and_exit, read_twice};
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        pthread_t thread;
        pthread_create(&thread, nullptr, steps[i], nullptr);
        pthread_join(thread, nullptr);
        wait_until_gone(last_thread);
    }
    assert_faults(value_at(shared_set, FAULTS).count, 1000, 1020);
    assert_in_range(value_at(shared_set, SWITCHES).count, 10, 1000);
    assert_int_equal(hwtally_close(shared_set), 0);
}

static void breakpoints_and_defined_events_count(void)
{
    static volatile uint32_t watched;
    need_perf();
    char events[64];
    snprintf(events, sizeof events, "mem:%p:w:u, my-faults", (void *)(uintptr_t)&watched);
    assert_int_equal(hwtally_define("my-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS), 0);
    assert_int_equal(hwtally_define("my-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY), -EEXIST);
    assert_int_equal(hwtally_define("cycles", PERF_TYPE_RAW, 1), -EEXIST);
    assert_int_equal(hwtally_define("a,b", PERF_TYPE_RAW, 1), -EINVAL);
    watched = 0;
    hwtally_counters *set = open_set(events, HWTALLY_THREAD);
    if (value_at(set, 0).status == HWTALLY_UNAVAILABLE)
        skip_because("this machine has no breakpoints");
    hwtally_start(set);
    for (uint32_t i = 0; i < 77; i++)
        watched = i;
    hwtally_pause(set);
    assert_int_equal(count_at(set, 0), 77);
    hwtally_reset(set);
    assert_faults(count_faults(set, 10, 1), 10, 10);
    hwtally_close(set);
}

static bool has_pmu(void)
{
    int descriptor = open_by_hand(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, -1, 0);
    return descriptor >= 0 && close(descriptor) == 0;
}

static void without_a_pmu_one_note_says_so(void)
{
    need_perf();
    if (has_pmu())
        skip_because("this machine has a PMU");
    hwtally_counters *set = open_set("@default,cycles:k", HWTALLY_THREAD);
    assert_faults(count_faults(set, 100, FAULTS), 100, 100);
    for (size_t i = 4; i < 9; i++)
        assert_unavailable(set, i, "no PMU");
    const char *table = printed(set, "table");
    assert_holds(table, "Unavailable: cycles, instructions, branches, branch-misses, cycles:k.");
    assert_null(strstr(strstr(table, "Unavailable") + 1, "Unavailable"));
    assert_lacks(table, "sudo");
    assert_lacks(table, "paranoid");
    hwtally_close(set);
    hwtally_error error;
    assert_null(hwtally_open_with(
        nullptr, &(hwtally_options){sizeof(hwtally_options), .flags = HWTALLY_REQUIRE_ALL}, &error));
    assert_int_equal(error.code, ENOTSUP);
}

/* An interrupt can add an instruction on real hardware. */
static void a_real_pmu_counts_a_known_loop(void)
{
    hwtally_counters *set = open_set("instructions:u", HWTALLY_THREAD);
    if (value_at(set, 0).status == HWTALLY_UNAVAILABLE)
        skip_because("this machine has no working PMU");
    hwtally_start(set);
    loop_of_two(10000000);
    hwtally_pause(set);
    assert_in_range(value_at(set, 0).count, 19990000, 20010000);
    hwtally_close(set);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ISOLATED(a_thousand_pages_are_a_thousand_faults),
        ISOLATED(plain_reads_give_the_same_counts),
        ISOLATED(a_pause_leaves_work_out_and_stop_too),
        ISOLATED(calls_out_of_order_change_no_total),
        ISOLATED(bad_arguments_are_errors),
        ISOLATED(structs_may_be_older_or_newer_than_ours),
        ISOLATED(sleeping_is_never_a_false_zero),
        ISOLATED(migrations_are_counted_or_partial),
        ISOLATED(user_only_counts_are_labelled),
        ISOLATED(the_clock_follows_the_cpu_and_never_steps_back),
        ISOLATED(every_fault_between_two_reads_is_seen),
        ISOLATED(quiet_reads_make_no_system_call),
        ISOLATED(two_readings_subtract),
        ISOLATED(a_forked_child_can_only_close),
        ISOLATED(a_set_outlives_its_thread),
        ISOLATED(breakpoints_and_defined_events_count),
        ISOLATED(without_a_pmu_one_note_says_so),
        ISOLATED(a_real_pmu_counts_a_known_loop),
    };
    return run_all(argc, argv, tests, COUNT_OF(tests));
}
