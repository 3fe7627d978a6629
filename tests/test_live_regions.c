/* Regions' single calls, items and live totals, on the real kernel. */
#include "check.h"
#include "report.h"

#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>

static json_object *slow_call(json_object *result, size_t rank)
{
    return json_object_array_get_idx(field(result, "slowest"), rank);
}

static uint64_t value_in(json_object *call, const char *event)
{
    return number_of(event_named(call, event), "value");
}

enum stall { FAULTS, SLEEPS, COMPUTES, STALLS };
constexpr uint64_t STALL_NS = 150'000'000;

/* Gives the faults that it has taken. */
static uint64_t stall(enum stall how)
{
    uint64_t faults = 0;
    uint64_t start_ns = thread_cpu_ns();
    if (how == SLEEPS)
        nanosleep(&(struct timespec){.tv_nsec = STALL_NS}, nullptr);

    while (how != SLEEPS && thread_cpu_ns() - start_ns < STALL_NS) {
        if (how == COMPUTES) {
            loop_of_two(100000);
        } else {
            take_faults(1000);
            faults += 1000;
        }
    }
    return faults;
}

static void the_three_stalls_among_100000_calls_are_found_and_told_apart(void)
{
    const uint64_t numbers[STALLS] = {20000, 50000, 99999};
    uint64_t faults = 0;
    uint64_t longest_other_ns = 0;

    start_session(nullptr);
    for (uint64_t number = 1, next = 0; number <= 100000; number++) {
        bool stalls = next < STALLS && number == numbers[next];
        uint64_t start_ns = now_ns();
        hwtally_region_begin("frame");
        if (stalls)
            faults += stall((enum stall)next++);
        hwtally_region_end("frame");
        if (!stalls && number > 1 && now_ns() - start_ns > longest_other_ns)
            longest_other_ns = now_ns() - start_ns;
    }
    json_object *frame = result_named(end_session(), "frame");
    if (longest_other_ns >= STALL_NS)
        skip_because("the machine stalled another call for longer");

    json_object *calls[STALLS] = {};
    for (size_t rank = 0; rank < STALLS; rank++)
        for (enum stall how = 0; how < STALLS; how++)
            if (number_of(slow_call(frame, rank), "call") == numbers[how])
                calls[how] = slow_call(frame, rank);
    for (enum stall how = 0; how < STALLS; how++)
        assert_non_null(calls[how]);

    assert_faults(value_in(calls[FAULTS], "page-faults"), faults, faults + 5);
    assert_faults(value_in(calls[SLEEPS], "page-faults"), 0, 5);
    assert_faults(value_in(calls[COMPUTES], "page-faults"), 0, 5);
    assert_true(value_in(calls[SLEEPS], "context-switches") >= 1);
    assert_true(value_in(calls[SLEEPS], "task-clock") < STALL_NS / 2);
    assert_true(value_in(calls[COMPUTES], "task-clock") > STALL_NS * 9 / 10);
    assert_true(number_of(calls[SLEEPS], "at_ns") >=
                number_of(calls[FAULTS], "at_ns") + number_of(calls[FAULTS], "duration_ns"));
    assert_int_equal(number_of(field(frame, "per_call"), "max_ns"),
                     number_of(slow_call(frame, 0), "duration_ns"));
    assert_true(number_of(field(frame, "per_call"), "p99_ns") <= longest_other_ns * 21 / 20);
}

/* Nearly all of these calls touch no counter, and must add up as if they had. */
static void quiet_calls_count_their_time_as_cpu_time(void)
{
    need_perf();
    start_session("task-clock,cpu-clock,page-faults");
    hwtally_region_begin("outer");
    uint64_t cpu_ns = thread_cpu_ns();
    for (int i = 0; i < 20000; i++) {
        HWTALLY_REGION("inner");
        loop_of_two(5000);
    }
    cpu_ns = thread_cpu_ns() - cpu_ns;
    hwtally_region_end("outer");

    json_object *report = end_session();
    uint64_t outer_ns = event_number(report, "outer", "task-clock", "value");
    assert_in_range(event_number(report, "inner", "task-clock", "value"), cpu_ns / (SANITIZED ? 20 : 2),
                    outer_ns);
    assert_in_range(event_number(report, "inner", "cpu-clock", "value"), cpu_ns / (SANITIZED ? 20 : 2),
                    outer_ns * 11 / 10);
    assert_faults(event_number(report, "outer", "page-faults", "value"), 0, 5);
}

static void items_and_bytes_go_to_the_innermost_call(void)
{
    hwtally_region_items(1);
    start_session("page-faults");
    hwtally_region_items(1);
    char *pages = fresh_pages(1000);
    for (size_t i = 0; i < 1000; i++) {
        HWTALLY_REGION("request");
        hwtally_region_bytes(1.5);
        if (i % 10 == 0) {
            HWTALLY_REGION("batch");
            touch_pages(pages + i * page_size(), 10);
            hwtally_region_items(2);
            hwtally_region_items(3);
        }
        hwtally_region_bytes(NAN);
        hwtally_region_bytes(INFINITY);
        hwtally_region_bytes(-1);
    }

    json_object *report = end_session();
    json_object *batch = result_named(report, "batch");
    assert_int_equal(number_of(result_named(report, "request"), "bytes"), 1500);
    assert_null(json_object_object_get(result_named(report, "request"), "items"));
    assert_int_equal(number_of(batch, "items"), 500);
    assert_faults(number_of(metric_named(batch, "page-faults-per-item"), "value"), 2, 2);
    assert_in_range(number_of(metric_named(batch, "items-per-second"), "value") + 1 -
                        (uint64_t)(500e9 / (double)number_of(batch, "duration_ns")),
                    0, 2);
}

/* The totals of a call that is cut short are raised to those of the calls inside it. */
static void mark_twice_and_die(void)
{
    hwtally_region_begin("frame");
    take_faults(10);
    hwtally_region_end("frame");

    hwtally_region_begin("frame");
    hwtally_region_begin("inner");
    take_faults(20000);
    hwtally_region_end("inner");
    raise(SIGKILL);
}

static void a_killed_worker_leaves_its_calls_as_they_were(void)
{
    start_session("page-faults");
    waitpid(start_child(mark_twice_and_die), nullptr, 0);

    json_object *frame = result_named(end_session(), "frame");
    assert_int_equal(number_of(frame, "calls"), 2);
    assert_int_equal(json_object_array_length(field(frame, "slowest")), 1);
    assert_faults(value_in(slow_call(frame, 0), "page-faults"), 10, 100);
}

/* ---- Reading while others mark ---- */

static atomic_bool finished;

/* Each call of "faulting" takes exactly one fault. Nearly all of "quiet" take the other way into the totals.
 */
static void *mark_until_finished(void *unused)
{
    char *page = fresh_pages(1);
    for (uint64_t i = 0; !atomic_load_explicit(&finished, memory_order_relaxed); i++) {
        HWTALLY_REGION(i % 64 ? "quiet" : "faulting");
        hwtally_region_items(3);
        if (i % 64 == 0) {
            touch_pages(page, 1);
            madvise(page, page_size(), MADV_DONTNEED);
        }
        hwtally_region_bytes(5);
    }
    free_pages(page, 1);
    return unused;
}

struct progress {
    uint64_t calls[2];
    int changes;
};

static int check_whole_calls(const hwtally_region_totals *region, void *context)
{
    struct progress *progress = context;
    bool faults = strcmp(region->name, "faulting") == 0;
    assert_int_equal(region->size, sizeof *region);
    assert_int_equal(region->depth, 0);
    assert_true(region->calls >= progress->calls[faults]);
    progress->changes += region->calls > progress->calls[faults];
    progress->calls[faults] = region->calls;

    assert_int_equal((uint64_t)region->items, 3 * region->calls);
    assert_int_equal((uint64_t)region->bytes, 5 * region->calls);
    assert_in_range(region->wall_ns, region->min_ns * region->calls, region->max_ns * region->calls);
    assert_in_range(region->median_ns, region->min_ns, region->p99_ns);
    assert_true(region->max_ns <= region->wall_ns);

    assert_int_equal(region->event_count, 2);
    assert_string_equal(region->descriptions[1].name, "page-faults");
    assert_string_equal(region->descriptions[1].kind, "software");
    assert_int_equal(region->values[1].status, HWTALLY_COUNTED);
    assert_int_equal(region->values[1].count, region->values[1].raw);
    if (faults)
        assert_in_range(region->values[1].count, region->calls, SANITIZED ? UINT32_MAX : region->calls + 10);
    return 0;
}

static void mark_until_killed(void)
{
    mark_until_finished(nullptr);
}

static void a_reader_sees_only_whole_calls_of_threads_and_of_stopped_or_killed_workers(void)
{
    start_session("task-clock,page-faults");
    pid_t child = start_child(mark_until_killed);
    pthread_t threads[2];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_create(&threads[i], nullptr, mark_until_finished, nullptr);

    struct progress progress = {};
    for (int round = 0; progress.changes < 1000; round++) {
        if (round % 2)
            kill(child, round % 4 == 1 ? SIGSTOP : SIGCONT);
        assert_int_equal(hwtally_regions_read(check_whole_calls, &progress), 0);
        if (round % 8 == 0)
            sleep_times(1);
    }

    kill(child, SIGKILL);
    waitpid(child, nullptr, 0);
    finished = true;
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], nullptr);
    assert_int_equal(hwtally_regions_read(check_whole_calls, &progress), 0);

    /* Reading has taken nothing from the report, which also has the call that was cut short. */
    json_object *quiet = result_named(end_session(), "quiet");
    assert_in_range(number_of(quiet, "calls"), progress.calls[0], progress.calls[0] + 1);
    assert_int_equal(number_of(quiet, "items"), 3 * progress.calls[0]);
    assert_int_equal(json_object_array_length(field(quiet, "slowest")), 5);
}

static int count_region(const hwtally_region_totals *, void *count)
{
    ++*(int *)count;
    return 0;
}

static void *read_until_finished(void *unused)
{
    while (!finished) {
        int count = 0;
        assert_int_equal(hwtally_regions_read(count_region, &count), 0);
        assert_in_range(count, 0, 1);
    }
    return unused;
}

static void sessions_may_end_while_a_thread_reads(void)
{
    pthread_t reader;
    pthread_create(&reader, nullptr, read_until_finished, nullptr);
    for (int i = 0; i < 20; i++) {
        start_session("page-faults");
        for (int call = 0; call < 1000; call++) {
            HWTALLY_REGION("only");
        }
        assert_int_equal(number_of(result_named(end_session(), "only"), "calls"), 1000);
    }
    finished = true;
    pthread_join(reader, nullptr);
}

static int describe_region(const hwtally_region_totals *region, void *text)
{
    HWTALLY_REGION("in the visitor");
    sprintf(strchr(text, '\0'), "%zu %s %d; ", region->depth, region->name, (int)region->calls);
    return strcmp(region->name, "last") == 0 ? 7 : 0;
}

static void a_reader_gets_parents_first_even_while_they_are_open(void)
{
    char text[200] = "";
    assert_int_equal(hwtally_regions_read(describe_region, text), 0);
    assert_int_equal(hwtally_regions_read(nullptr, nullptr), -EINVAL);
    assert_int_equal(hwtally_regions_print(stderr, "xml"), -EINVAL);

    start_session("page-faults");
    hwtally_region_begin("main");
    for (const char *const *name = (const char *const[]){"first", "first", "last", "unseen", nullptr}; *name;
         name++) {
        HWTALLY_REGION(*name);
        take_faults(10);
    }
    assert_int_equal(hwtally_regions_read(describe_region, text), 7);
    assert_string_equal(text, "0 main 0; 1 first 2; 1 last 1; ");

    char *printed = nullptr;
    size_t length = 0;
    FILE *stream = open_memstream(&printed, &length);
    assert_int_equal(hwtally_regions_print(stream, "JSON"), 0);
    fclose(stream);

    json_object *report = json_tokener_parse(printed);
    assert_faults(event_number(report, "first", "page-faults", "self"), 20, 22);
    assert_string_equal(text_of(event_named(result_named(report, "main"), "page-faults"), "status"),
                        "counted");
    assert_null(json_object_object_get(result_named(report, "main"), "self_ns"));
    json_object_put(report);
    free(printed);
    end_session();
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ISOLATED(the_three_stalls_among_100000_calls_are_found_and_told_apart),
        ISOLATED(quiet_calls_count_their_time_as_cpu_time),
        ISOLATED(items_and_bytes_go_to_the_innermost_call),
        ISOLATED(a_killed_worker_leaves_its_calls_as_they_were),
        ISOLATED(a_reader_sees_only_whole_calls_of_threads_and_of_stopped_or_killed_workers),
        ISOLATED(sessions_may_end_while_a_thread_reads),
        ISOLATED(a_reader_gets_parents_first_even_while_they_are_open),
    };
    return run_all(argc, argv, tests, COUNT_OF(tests));
}
