/* Sessions and regions on the real kernel. */
#include "check.h"
#include "report.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

static void fault_in_region(const char *name, size_t pages)
{
    char *memory = fresh_pages(pages);
    int failed = hwtally_region_begin(name);
    touch_pages(memory, pages);
    failed |= hwtally_region_end(name);
    assert_false(failed);
    free_pages(memory, pages);
}

static uint64_t faults_in(json_object *report, const char *name)
{
    return event_number(report, name, "page-faults", "value");
}

static uint64_t calls_of(json_object *report, const char *name)
{
    return number_of(result_named(report, name), "calls");
}

static void regions_nest_with_inclusive_and_self_totals(void)
{
    assert_int_equal(hwtally_region_end("dormant"), 0);
    start_session(nullptr);
    char *memory = fresh_pages(100);
    for (size_t call = 0; call < 2; call++) {
        HWTALLY_REGION("load");
        touch_pages(memory + call * 50 * page_size(), 50);
        fault_in_region("parse", 300);
    }
    hwtally_session_pause();
    fault_in_region("while paused", 5000);
    json_object *report = end_session();
    assert_faults(faults_in(report, "parse"), 600, 600);
    assert_faults(faults_in(report, "load"), 702, 704);
    assert_faults(event_number(report, "load", "page-faults", "self"), 102, 104);
    assert_int_equal(calls_of(report, "parse"), 2);
    assert_string_equal(text_of(result_named(report, "parse"), "path"), "[ \"load\", \"parse\" ]");
    assert_faults(faults_in(report, "while paused"), 5000, 5000);
    assert_faults(faults_in(report, "session"), 702, 800);
    assert_int_equal(hwtally_session_end(), -EINVAL);
}

static void a_wrong_end_is_an_error_and_totals_stand(void)
{
    assert_int_equal(hwtally_session_pause(), -EINVAL);
    start_session("page-faults");
    assert_int_equal(hwtally_session_start(), -EALREADY);
    assert_int_equal(hwtally_region_end("never begun"), -EINVAL);
    assert_int_equal(hwtally_region_begin(nullptr), -EINVAL);
    hwtally_region_begin("right");
    take_faults(100);
    assert_int_equal(hwtally_region_end("wrong"), -EINVAL);
    take_faults(100);
    assert_int_equal(hwtally_region_end("right"), 0);
    assert_int_equal(hwtally_region_end("right"), -EINVAL);
    assert_int_equal(hwtally_session_configure(nullptr, nullptr), -EBUSY);
    json_object *report = end_session();
    assert_faults(faults_in(report, "right"), 200, 204);
    assert_int_equal(calls_of(report, "right"), 1);
}

static long peak_memory_kib(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

static void ten_million_calls_take_no_memory_and_no_reads(void)
{
    need_perf();
    const uint64_t calls = SANITIZED ? 100000 : 10000000;
    start_session(nullptr);
    fault_in_region("warm", 1);
    reads_made();
    long memory = peak_memory_kib();
    uint64_t reads = reads_made();
    uint64_t wall_ns = now_ns();
    uint64_t cpu_ns = thread_cpu_ns();
    for (uint64_t i = 0; i < calls; i++) {
        HWTALLY_REGION("hot");
    }
    cpu_ns = thread_cpu_ns() - cpu_ns;
    wall_ns = now_ns() - wall_ns;
    assert_in_range(reads_made() - reads, 0, SANITIZED ? calls / 10 : calls / 100);
    assert_in_range(peak_memory_kib() - memory, 0, SANITIZED ? 10000 : 256);
    json_object *report = end_session();
    assert_int_equal(calls_of(report, "hot"), calls);
    assert_true(number_of(report, "marker_cost_ns") > 0);

    /* The warning goes by wall time, which waiting for a CPU can stretch past any limit. */
    json_object *hot = result_named(report, "hot");
    uint64_t trusted_from_ns = 10 * calls * number_of(report, "marker_cost_ns");
    assert_in_range(cpu_ns, 1, trusted_from_ns);
    assert_in_range(number_of(hot, "duration_ns"), 1, wall_ns);
    if (number_of(hot, "duration_ns") < trusted_from_ns)
        assert_holds(text_of(hot, "warning"), "too short");
    else
        assert_null(json_object_object_get(hot, "warning"));
}

static void names_from_one_buffer_stay_apart_and_cost_the_parent_nothing(void)
{
    char name[32];
    snprintf(name, sizeof name, "%d", 0);
    start_session("page-faults");
    hwtally_region_begin("all");
    for (int i = 0; i < 30000; i++) {
        snprintf(name, sizeof name, "kind-%d", i % 10000);
        HWTALLY_REGION(name);
        name[0] = '\0';
    }
    hwtally_region_end("all");
    json_object *report = end_session();
    assert_int_equal(json_object_array_length(field(report, "results")), 10002);
    assert_int_equal(calls_of(report, "kind-9999"), 3);
    assert_faults(faults_in(report, "all"), 0, 5);
}

static void recurse(int depth)
{
    HWTALLY_REGION("down");
    if (depth)
        recurse(depth - 1);
    else
        take_faults(100);
}

static void calls_past_a_limit_are_reported_and_stay_balanced(void)
{
    static char long_name[2000];
    memset(long_name, 'n', sizeof long_name - 1);
    start_session("page-faults");
    recurse(299);
    assert_int_equal(hwtally_region_begin(long_name), -E2BIG);
    assert_int_equal(hwtally_region_end(long_name), 0);
    fault_in_region("after", 10);
    json_object *report = end_session();
    assert_faults(faults_in(report, "down"), 100, 120);
    assert_string_equal(text_of(result_named(report, "after"), "path"), "[ \"after\" ]");
    assert_holds(text_of(report, "notes"), "45 calls went unrecorded");
}

static void forked_workers_count_however_they_end(void)
{
    start_session("page-faults");
    for (size_t worker = 1; worker <= 4; worker++) {
        if (fork() != 0) {
            wait(nullptr);
            continue;
        }
        fault_in_region("work", 1000 * worker);
        if (worker == 1)
            exit(0);
        if (worker == 2)
            _exit(0);
        hwtally_region_begin("cut short");
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        raise(worker == 3 ? SIGSEGV : SIGKILL);
    }
    json_object *report = end_session();
    assert_faults(faults_in(report, "work"), 10000, 10020);
    json_object *workers = field(result_named(report, "work"), "workers");
    assert_int_equal(json_object_array_length(workers), 4);
    for (size_t i = 0; i < 4; i++)
        assert_faults(number_of(event_named(json_object_array_get_idx(workers, i), "page-faults"), "value"),
                      1000 * (i + 1), 1000 * (i + 1) + 5);
    json_object *spread = field(event_named(result_named(report, "work"), "page-faults"), "spread");
    assert_faults(number_of(spread, "max"), 4000, 4005);
    assert_string_equal(text_of(event_named(result_named(report, "cut short"), "page-faults"), "status"),
                        "partial");
    assert_true(faults_in(report, "session") > 10000);
}

static pthread_barrier_t barrier;

static void *work_and_wait(void *waits)
{
    fault_in_region("thread", 10);
    if (waits) {
        pthread_barrier_wait(&barrier);
        pthread_barrier_wait(&barrier);
    }
    hwtally_region_begin("left open");
    return nullptr;
}

static void regions_leave_the_host_its_descriptors(void)
{
    enum { THREADS = 60, LIMIT = 128 };
    need_perf();
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){LIMIT, LIMIT});
    start_session(SOFTWARE_EVENTS);
    int before = count_descriptors();
    pthread_t threads[THREADS];
    pthread_barrier_init(&barrier, nullptr, THREADS + 1);
    for (size_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], nullptr, work_and_wait, &barrier);
    pthread_barrier_wait(&barrier);
    assert_in_range(count_descriptors() - before, 4, LIMIT / 4);
    pthread_barrier_wait(&barrier);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], nullptr);
    assert_int_equal(count_descriptors(), before);

    json_object *report = end_session();
    assert_faults(faults_in(report, "thread"), 10 * THREADS, 10 * THREADS + 20);
    assert_int_equal(calls_of(report, "left open"), THREADS);
    json_object *migrations = event_named(result_named(report, "thread"), "cpu-migrations");
    assert_string_equal(text_of(migrations, "status"), "partial");
    assert_holds(text_of(migrations, "reason"),
                 "of 60 workers could not count it: hwtally's share of the descriptor limit");
}

static void endless_threads_take_bounded_room(void)
{
    start_session("page-faults");
    for (int i = 0; i < 1500; i++) {
        pthread_t thread;
        pthread_create(&thread, nullptr, work_and_wait, nullptr);
        pthread_join(thread, nullptr);
    }
    json_object *report = end_session();
    assert_int_equal(calls_of(report, "thread"), 1500);
    assert_true(faults_in(report, "thread") >= 15000);
    assert_in_range(json_object_array_length(field(result_named(report, "thread"), "workers")), 1000, 1030);
}

enum { LONG_NAMES = 500 };

static void *mark_long_names(void *unused)
{
    for (int i = 0; i < LONG_NAMES; i++) {
        char name[1000];
        snprintf(name, sizeof name, "%0999d", i);
        HWTALLY_REGION(name);
    }
    return unused;
}

static void mark_long_names_on_four_threads(void)
{
    pthread_t threads[4];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_create(&threads[i], nullptr, mark_long_names, nullptr);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], nullptr);
}

/* They fill several megabytes, of which the parent has mapped only the first when it comes to report. */
static void workers_may_grow_the_ledger_all_at_once(void)
{
    start_session("page-faults");
    pid_t first = start_child(mark_long_names_on_four_threads);
    wait_for_success(start_child(mark_long_names_on_four_threads));
    wait_for_success(first);

    json_object *results = field(end_session(), "results");
    assert_int_equal(json_object_array_length(results), 1 + LONG_NAMES);
    for (size_t i = 1; i <= LONG_NAMES; i++)
        assert_int_equal(number_of(json_object_array_get_idx(results, i), "calls"), 8);
}

static atomic_bool finished;
static atomic_uint rounds_marked;

static void *mark_until_finished(void *unused)
{
    while (!finished) {
        HWTALLY_REGION("outer");
        HWTALLY_REGION("inner");
        /* Relaxed, so that it hides no race from ThreadSanitizer. */
        atomic_fetch_add_explicit(&rounds_marked, 1, memory_order_relaxed);
    }
    return unused;
}

static void wait_for_rounds(unsigned count)
{
    unsigned first = atomic_load_explicit(&rounds_marked, memory_order_relaxed);
    while (atomic_load_explicit(&rounds_marked, memory_order_relaxed) - first < count)
        sleep_times(1);
}

static void sessions_may_end_while_threads_are_marking(void)
{
    pthread_t threads[3];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_create(&threads[i], nullptr, mark_until_finished, nullptr);
    for (int i = 0; i < 30; i++) {
        configure_session(nullptr);
        assert_int_equal(hwtally_session_start(), 0);
        fault_in_region("main", 10);
        wait_for_rounds(1000);
        assert_int_equal(calls_of(end_session(), "main"), 1);
    }
    finished = true;
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], nullptr);
}

static void record_in_child(void)
{
    assert_int_equal(hwtally_session_end(), -ESTALE);
    hwtally_counters *set = open_set("minor-faults", HWTALLY_PROCESS);
    for (int call = 0; call < 3; call++) {
        hwtally_reset(set);
        hwtally_start(set);
        take_faults(1000);
        hwtally_pause(set);
        assert_int_equal(hwtally_record("worker", set), 0);
    }
    hwtally_close(set);
}

static void recorded_sets_add_up_by_name(void)
{
    start_session("page-faults");
    for (int i = 0; i < 2; i++)
        wait_for_success(start_child(record_in_child));
    json_object *report = end_session();
    assert_faults(event_number(report, "worker", "minor-faults", "value"), 6000, 6060);
    assert_int_equal(calls_of(report, "worker"), 6);
    assert_int_equal(json_object_array_length(field(result_named(report, "worker"), "workers")), 2);
}

static void a_host_that_locks_its_memory_does_not_get_the_whole_ledger(void)
{
    start_session("page-faults");
    if (SANITIZED || mlockall(MCL_CURRENT | MCL_FUTURE) != 0)
        skip_because("this process cannot lock its memory");
    {
        HWTALLY_REGION("locked");
    }
    assert_in_range(peak_memory_kib(), 1, 64 * 1024);
    assert_int_equal(calls_of(end_session(), "locked"), 1);
}

static void bad_settings_are_refused_by_name(void)
{
    const struct {
        hwtally_session_options options;
        const char *message;
    } cases[] = {
        {{sizeof(hwtally_session_options), .events = "cylces"}, "did you mean 'cycles'"},
        {{sizeof(hwtally_session_options), .format = "xml"}, "unknown format"},
        {{sizeof(hwtally_session_options), .output = "/nonexistent/report.json"},
         "cannot write /nonexistent/report.json"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        hwtally_error error;
        assert_true(hwtally_session_configure(&cases[i].options, &error) < 0);
        assert_holds(error.message, cases[i].message);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ISOLATED(regions_nest_with_inclusive_and_self_totals),
        ISOLATED(a_wrong_end_is_an_error_and_totals_stand),
        ISOLATED(ten_million_calls_take_no_memory_and_no_reads),
        ISOLATED(names_from_one_buffer_stay_apart_and_cost_the_parent_nothing),
        ISOLATED(calls_past_a_limit_are_reported_and_stay_balanced),
        ISOLATED(forked_workers_count_however_they_end),
        ISOLATED(regions_leave_the_host_its_descriptors),
        ISOLATED(endless_threads_take_bounded_room),
        ISOLATED(workers_may_grow_the_ledger_all_at_once),
        ISOLATED(sessions_may_end_while_threads_are_marking),
        ISOLATED(recorded_sets_add_up_by_name),
        ISOLATED(a_host_that_locks_its_memory_does_not_get_the_whole_ledger),
        ISOLATED(bad_settings_are_refused_by_name),
    };
    return run_all(argc, argv, tests, COUNT_OF(tests));
}
