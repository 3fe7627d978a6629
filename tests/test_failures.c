/* Every allocation and every call into src/sys is made to fail in turn, in the library, in the command and in
 * a benchmark program. Each run must end without a crash, give back what it took, and either report an error
 * or give numbers that are true. */
#include "check.h"
#include "faults.h"
#include "machine.h"
#include "report.h"

#include <hwtally_bench.h>
#include <sys/wait.h>

enum { NO_MORE_CALLS = 42 };

int command_main(int argc, char **argv);

static void (*scenario)(void);
static long nth_call;
static int chosen_errno;
static char directory[] = "/tmp/hwtally-failures-XXXXXX";

static void run_scenario(void)
{
    /* The complaints are expected. */
    if (!getenv("SHOW_OUTPUT")) {
        assert_non_null(freopen("/dev/null", "w", stdout));
        stderr = stdout;
    }
    int descriptors = count_descriptors();
    plan_failure(nth_call, chosen_errno);
    scenario();
    bool happened = failure_happened();
    plan_failure(0, 0);
    assert_int_equal(live_mappings, 0);
    assert_int_equal(count_descriptors(), descriptors);
    /* The sanitizer looks for leaks at exit. */
    exit(happened ? 0 : NO_MORE_CALLS);
}

static void fail_each_call(void (*chosen)(void))
{
    static const int errors[] = {ENOMEM, EIO};
    need_perf();
    fake_boot(4);
    fake.user_access = true;
    scenario = chosen;
    long runs = 0;
    for (size_t i = 0; i < COUNT_OF(errors); i++) {
        chosen_errno = errors[i];
        int status = 0;
        for (nth_call = 1; status == 0; nth_call++, runs++)
            waitpid(start_child(run_scenario), &status, 0);
        if (!WIFEXITED(status) || WEXITSTATUS(status) != NO_MORE_CALLS)
            fail_msg("status 0x%x when call %ld failed with %s; SHOW_OUTPUT=1 tells more", status,
                     nth_call - 1, strerror(chosen_errno));
    }
    assert_true(runs > 20);
}

static void expect_true_or_none(uint32_t status, uint64_t count, uint64_t least, uint64_t most)
{
    if (status > HWTALLY_PARTIAL)
        assert_in_range(count, least, most);
    else if (status == HWTALLY_PARTIAL)
        assert_in_range(count, 0, most);
}

static void count_in_scope(hwtally_scope scope)
{
    hwtally_error error;
    hwtally_counters *set =
        hwtally_open("page-faults,{instructions,cycles},cs,user_time,kmem:kfree", scope, &error);
    if (!set) {
        assert_true(error.code > 0 && error.message[0]);
        return;
    }
    fake_run(BIG_CORE, 0, 0, 0);
    hwtally_start(set);
    take_faults(100);
    fake_run(BIG_CORE, 1000, FAIR_SHARE, 7);
    hwtally_pause(set);
    hwtally_value values[6];
    assert_int_equal(hwtally_read(set, values, 6), 0);
    expect_true_or_none(values[0].status, values[0].count, 100, SANITIZED ? 400 : 120);
    expect_true_or_none(values[1].status, values[1].raw, 7000, 7000);
    expect_true_or_none(values[3].status, values[3].count, 0, 1000);
    expect_true_or_none(values[4].status, values[4].count, 0, 10000000000);
    hwtally_describe(set, 0, &(hwtally_description){.size = sizeof(hwtally_description)});
    hwtally_print(set, stdout);
    hwtally_close(set);
}

static void count_thread_and_process(void)
{
    count_in_scope(HWTALLY_THREAD);
    count_in_scope(HWTALLY_PROCESS);
}

static void count_without_perf(void)
{
    fake.refusal = EACCES;
    count_thread_and_process();
}

/* If the file was written at all it is whole, and each figure of faults in it is true. */
static void check_file(const char *path, uint64_t least, uint64_t most)
{
    json_object *document = json_object_from_file(path);
    assert_true(document || access(path, F_OK) != 0);
    json_object *results = json_object_object_get(document, "results");
    for (size_t i = 0; results && i < json_object_array_length(results); i++) {
        json_object *event =
            json_object_array_get_idx(field(json_object_array_get_idx(results, i), "events"), 0);
        if (strcmp(text_of(event, "name"), "page-faults") == 0 &&
            strcmp(text_of(event, "status"), "counted") == 0)
            assert_in_range(number_of(event, "value"), least, most);
    }
    json_object_put(document);
    unlink(path);
}

static void mark_regions(void)
{
    if (hwtally_session_configure(&(hwtally_session_options){sizeof(hwtally_session_options),
                                                             "page-faults,instructions", "out.json", NULL},
                                  NULL) < 0)
        return;
    hwtally_session_start();
    {
        HWTALLY_REGION("outer");
        HWTALLY_REGION("inner");
        hwtally_counters *set = hwtally_open("page-faults", HWTALLY_THREAD, NULL);
        hwtally_start(set);
        take_faults(500);
        hwtally_record("recorded", set);
        hwtally_close(set);
    }
    hwtally_session_end();
    check_file("out.json", 500, SANITIZED ? 3000 : 700);
}

static const char *const *command_line;

static int run_main(int (*main_function)(int, char **))
{
    char *arguments[16] = {NULL};
    int count = 0;
    for (; command_line[count]; count++)
        arguments[count] = (char *)(uintptr_t)command_line[count];
    return main_function(count, arguments);
}

static void run_command(void)
{
    run_main(command_main);
    check_file("out.json", 10, 2000);
}

HWTALLY_BENCH(faults)
{
    while (hwtally_bench_loop(bench))
        take_faults(20);
}

static void run_benchmark(void)
{
    run_main(hwtally_bench_main);
    check_file("out.json", 20, SANITIZED ? 200 : 22);
}

static void in_counting(void)
{
    fail_each_call(count_thread_and_process);
}

static void in_counting_without_perf(void)
{
    fail_each_call(count_without_perf);
}

static void in_regions(void)
{
    fail_each_call(mark_regions);
}

#define COMMAND_TEST(name, runner, ...)                                                                      \
    static void name(void)                                                                                   \
    {                                                                                                        \
        command_line = (const char *const[]){"hwtally", __VA_ARGS__, NULL};                                  \
        fail_each_call(runner);                                                                              \
    }

COMMAND_TEST(in_stat, run_command, "stat", "-e", "page-faults,cycles", "-r2", "--regions", "-oout.json",
             "true")
COMMAND_TEST(in_stat_by_intervals, run_command, "stat", "-e", "page-faults", "-I1000", "-x,", "true")
COMMAND_TEST(in_report, run_command, "report", "saved.json", "saved.yaml", "-oout.json")
COMMAND_TEST(in_rendering, run_command, "report", "saved.json", "--format=html")
COMMAND_TEST(in_diff, run_command, "diff", "saved.json", "saved.yaml", "--format=yaml")
COMMAND_TEST(in_compare, run_command, "compare", "-r2", "-efaults", "--format=csv", "true", "true")
COMMAND_TEST(in_list, run_command, "list", "page-*", "--format=markdown")
COMMAND_TEST(in_encode, run_command, "encode", "{cycles,r1}:u", "mem:0x10", "--format=json")
COMMAND_TEST(in_a_benchmark, run_benchmark, "-epage-faults", "--time=0.0001", "-oout.json")

static void save_results(void)
{
    command_line =
        (const char *const[]){"hwtally", "stat", "-epage-faults", "-r3", "-osaved.json", "true", NULL};
    assert_int_equal(run_main(command_main), 0);
    command_line = (const char *const[]){"hwtally", "report", "saved.json", "-osaved.yaml", NULL};
    assert_int_equal(run_main(command_main), 0);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ISOLATED(in_counting),
        ISOLATED(in_counting_without_perf),
        ISOLATED(in_regions),
        ISOLATED(in_stat),
        ISOLATED(in_stat_by_intervals),
        ISOLATED(in_report),
        ISOLATED(in_rendering),
        ISOLATED(in_diff),
        ISOLATED(in_compare),
        ISOLATED(in_list),
        ISOLATED(in_encode),
        ISOLATED(in_a_benchmark),
    };
    if (argc > 1 && strcmp(argv[1], "ordinary") == 0)
        become_ordinary_user();
    if (!mkdtemp(directory) || chdir(directory) != 0)
        return 1;
    wait_for_success(start_child(save_results));
    int status = run_all(argc, argv, tests, COUNT_OF(tests));
    unlink("saved.json");
    unlink("saved.yaml");
    /* No failure may leave a temporary file behind. */
    return rmdir(directory) == 0 ? status : 1;
}
