/* Every allocation and every call into src/sys is made to fail in turn, in the library, in the command and in
 * a benchmark program. Each run must end without a crash, give back what it took, and either report an error
 * or give numbers that are true. A command must end either with its normal status and a whole result, or with
 * a failing status and a message that names the cause. */
#include "check.h"
#include "faults.h"
#include "machine.h"
#include "report.h"

#include <hwtally_bench.h>
#include <regex.h>
#include <sys/mman.h>
#include <sys/wait.h>

enum { NO_MORE_CALLS = 42, MOST_WORDS = 16, MOST_OUTPUT = 1 << 16 };
enum { FEWEST_FAULTS_OF_TRUE = 10, MOST_FAULTS_OF_TRUE = 2000 };

/* The exit statuses that the manual gives. */
enum { FAILED = 2, INCONCLUSIVE = 3, STAT_FAILED = 125, COMMAND_CANNOT_RUN = 126 };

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

static void boot(void)
{
    need_perf();
    fake_boot(4);
    fake.user_access = true;
}

static void fail_each_call(void (*chosen)(void))
{
    static const int errors[] = {ENOMEM, EIO};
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
    hwtally_start(set);
    take_faults(100);
    fake_run(7000);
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

static int check_live_faults(const hwtally_region_totals *region, void *)
{
    if (strcmp(region->descriptions[0].name, "page-faults") == 0)
        expect_true_or_none(region->values[0].status, region->values[0].count, 500, SANITIZED ? 6000 : 1200);
    return 0;
}

static void mark_regions(void)
{
    if (hwtally_session_configure(&(hwtally_session_options){sizeof(hwtally_session_options),
                                                             "page-faults,instructions", "out.json", nullptr},
                                  nullptr) < 0)
        return;
    hwtally_session_start();
    {
        HWTALLY_REGION("outer");
        HWTALLY_REGION("inner");
        hwtally_counters *set = hwtally_open("page-faults", HWTALLY_THREAD, nullptr);
        hwtally_start(set);
        take_faults(500);
        hwtally_record("recorded", set);
        hwtally_close(set);
    }
    {
        HWTALLY_REGION("outer");
        take_faults(500);
    }
    hwtally_regions_read(check_live_faults, nullptr);
    hwtally_session_end();
    check_file("out.json", 500, SANITIZED ? 6000 : 1200);
}

static void in_counting(void)
{
    boot();
    fail_each_call(count_thread_and_process);
}

static void in_counting_without_perf(void)
{
    boot();
    fail_each_call(count_without_perf);
}

static void in_regions(void)
{
    boot();
    fail_each_call(mark_regions);
}

/* All that a run of a command leaves behind. */
struct outcome {
    int status;
    char out[MOST_OUTPUT];
    char err[MOST_OUTPUT];
    char file[MOST_OUTPUT]; /* out.json */
};

struct command_case {
    int (*main)(int argc, char **argv);
    const char *words[MOST_WORDS];
    int normal_status;
    int failing_status;
    /* Fails the test unless the result is whole and its numbers are true. */
    void (*check_result)(const struct outcome *outcome);
};

static const struct command_case *command;
/* Of a run in which nothing failed. It is shared, since every run has a process of its own. */
static struct outcome *undisturbed;

static void run_main(const struct command_case *chosen, struct outcome *outcome)
{
    char *arguments[MOST_WORDS + 1] = {nullptr};
    int count = 0;
    for (; count < MOST_WORDS && chosen->words[count]; count++)
        arguments[count] = (char *)(uintptr_t)chosen->words[count];

    FILE *real_stdout = stdout;
    FILE *real_stderr = stderr;
    stdout = fmemopen(outcome->out, MOST_OUTPUT - 1, "w");
    stderr = fmemopen(outcome->err, MOST_OUTPUT - 1, "w");
    outcome->status = chosen->main(count, arguments);
    fclose(stdout);
    fclose(stderr);
    stdout = real_stdout;
    stderr = real_stderr;

    FILE *file = fopen("out.json", "re");
    if (!file)
        return;
    assert_in_range(fread(outcome->file, 1, MOST_OUTPUT, file), 1, MOST_OUTPUT - 1);
    fclose(file);
    unlink("out.json");
}

static void assert_matches(const char *text, const char *pattern)
{
    regex_t compiled;
    assert_int_equal(regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB), 0);
    int result = regexec(&compiled, text, 0, nullptr, 0);
    regfree(&compiled);
    if (result != 0)
        fail_msg("'%s' does not match: %s", pattern, text);
}

/* A failure that costs one figure and not the whole run must be marked on that figure. */
static void check_faults(json_object *result, uint64_t least, uint64_t most)
{
    json_object *faults = event_named(result, "page-faults");
    if (!failure_happened())
        assert_string_equal(text_of(faults, "status"), "counted");

    if (json_object_object_get(faults, "value"))
        assert_in_range(number_of(faults, "value"), least, most);
    else
        assert_holds(text_of(faults, "reason"), strerror(chosen_errno));
}

/* The caller frees it. */
static json_object *parse_whole(const char *text)
{
    json_object *document = json_tokener_parse(text);
    if (!document)
        fail_msg("this is not a whole JSON document: '%s'", text);
    return document;
}

static void check_stat(const struct outcome *outcome)
{
    json_object *document = parse_whole(outcome->file);
    json_object *result = result_named(document, "true");
    assert_holds(text_of(document, "notes"), "marked no regions");
    assert_int_equal(number_of(result, "calls"), 2);
    assert_int_equal(json_object_array_length(field(result, "samples")), 2);
    check_faults(result, FEWEST_FAULTS_OF_TRUE, MOST_FAULTS_OF_TRUE);
    /* The made-up PMU never runs, so this event has a reason and no value. */
    assert_true(*text_of(event_named(result, "cycles"), "reason"));
    json_object_put(document);
}

static void check_stat_with_metrics(const struct outcome *outcome)
{
    json_object *document = parse_whole(outcome->file);
    json_object *result = result_named(document, "true");
    check_faults(result, FEWEST_FAULTS_OF_TRUE, MOST_FAULTS_OF_TRUE);

    /* No failure may lose a metric that was asked for, or give it a false value. */
    json_object *metrics = field(result, "metrics");
    json_object *half = nullptr;
    for (size_t i = 0; i < json_object_array_length(metrics); i++) {
        if (strcmp(text_of(json_object_array_get_idx(metrics, i), "name"), "half") == 0)
            half = json_object_array_get_idx(metrics, i);
    }
    assert_non_null(half);
    if (json_object_object_get(half, "value"))
        assert_in_range(2 * number_of(half, "value"), FEWEST_FAULTS_OF_TRUE, MOST_FAULTS_OF_TRUE);
    else
        assert_true(*text_of(half, "reason"));

    json_object *peak = event_named(result, "max-rss");
    if (json_object_object_get(peak, "value"))
        assert_true(number_of(peak, "value") > 0);
    else
        assert_true(*text_of(peak, "reason"));
    json_object_put(document);
}

/* perf's columns have a word for a missing count, and no place for its cause. */
static void check_interval(const struct outcome *outcome)
{
    if (failure_happened() && strstr(outcome->err, "<not ")) {
        assert_matches(outcome->err, "^ *[0-9.]+,<not (counted|supported)>,,page-faults,[0-9]+,[0-9.]+,,\n$");
        return;
    }
    assert_matches(outcome->err,
                   "^ *[0-9.]+,[0-9]+,,page-faults,[0-9]+,100.00,[0-9.]+,/sec( [(]user only[)])?\n$");
    assert_in_range(strtoull(strchr(outcome->err, ',') + 1, nullptr, 10), FEWEST_FAULTS_OF_TRUE,
                    MOST_FAULTS_OF_TRUE);
}

/* For the commands that measure nothing. */
static void assert_undisturbed(const struct outcome *outcome)
{
    assert_string_equal(outcome->out, undisturbed->out);
    assert_string_equal(outcome->err, undisturbed->err);
    assert_string_equal(outcome->file, undisturbed->file);
}

static void check_merged(const struct outcome *outcome)
{
    assert_undisturbed(outcome);
    json_object *document = parse_whole(outcome->file);
    json_object *result = result_named(document, "true");
    assert_int_equal(json_object_array_length(field(result, "workers")), 2);
    check_faults(result, FEWEST_FAULTS_OF_TRUE, MOST_FAULTS_OF_TRUE);
    json_object_put(document);
}

static void check_page(const struct outcome *outcome)
{
    assert_undisturbed(outcome);
    assert_matches(outcome->out, "^<!.*page-faults.*</html>\n$");
}

static void check_diff(const struct outcome *outcome)
{
    assert_undisturbed(outcome);
    assert_matches(outcome->out, "^---\n.*\nverdict: \"same\"\n.*wall-time.*page-faults.*\n[.]{3}\n$");
}

static void check_comparison(const struct outcome *outcome)
{
    assert_matches(outcome->out, "^kind,name,[^\n]*,verdict,note\n"
                                 "command,true,true,,[^\n]*,inconclusive,[^\n]*\n"
                                 "command,true,true,wall-time,ns,counted,[^\n]*,inconclusive,\n"
                                 "(command,true,true,faults,[^\n]*\n)?$");
    if (!failure_happened())
        assert_holds(outcome->out, ",faults,count,counted,");

    /* An event that was asked for by name may go without figures only if the cause is given. */
    const char *cause = strerror(chosen_errno);
    if (failure_happened() && (strstr(outcome->out, cause) || strstr(outcome->err, cause)))
        return;

    assert_holds(outcome->out, ",faults,count,");
    const char *row = strstr(outcome->out, ",faults,count,");
    char *rest = strchr(row + strlen(",faults,count,"), ',');
    for (int side = 0; side < 2; side++)
        assert_in_range((uint64_t)strtod(rest + 1, &rest), FEWEST_FAULTS_OF_TRUE, MOST_FAULTS_OF_TRUE);
}

static void check_list(const struct outcome *outcome)
{
    if (failure_happened() && strstr(outcome->out, "| no ")) {
        assert_matches(outcome->out, "^[|] event .*\n[|] page-faults [|] software [|] no .*[.]\n$");
        assert_holds(outcome->out, strerror(chosen_errno));
        return;
    }
    assert_matches(outcome->out, "^[|] event .*\n[|] page-faults [|] software [|] yes.* page faults [|]\n$");
}

static void check_encodings(const struct outcome *outcome)
{
    assert_undisturbed(outcome);
    json_object *document = parse_whole(outcome->out);
    assert_int_equal(json_object_array_length(field(document, "events")), 3);
    json_object_put(document);
}

HWTALLY_BENCH(faults)
{
    while (hwtally_bench_loop(bench))
        take_faults(20);
}

static void check_benchmark(const struct outcome *outcome)
{
    json_object *document = parse_whole(outcome->file);
    json_object *result = result_named(document, "faults");
    assert_true(json_object_array_length(field(result, "samples")) > 0);
    /* A sanitizer's own faults fall in the harness's calibration too, and are then subtracted. */
    check_faults(result, SANITIZED ? 18 : 20, SANITIZED ? 200 : 22);
    json_object_put(document);
}

static void check_complaint(const struct outcome *outcome)
{
    assert_true(failure_happened());
    if (command->failing_status == STAT_FAILED && strstr(outcome->err, "cannot run true"))
        assert_int_equal(outcome->status, COMMAND_CANNOT_RUN);
    else
        assert_int_equal(outcome->status, command->failing_status);

    /* A suite whose benchmark failed still writes its file, with the message in place of the result. */
    if (*outcome->file)
        assert_matches(outcome->file, "\"notes\":.*\"results\":[[][[:space:]]*]");

    /* An allocation has no errno to choose, so want of memory may be the cause in any run. */
    char pattern[128];
    snprintf(pattern, sizeof pattern, "^hwtally: [^\n]*(memory|%s)[^\n]*\n", strerror(chosen_errno));
    assert_matches(outcome->err, pattern);
}

static void run_command(void)
{
    static struct outcome outcome;
    run_main(command, &outcome);
    if (outcome.status == command->normal_status)
        command->check_result(&outcome);
    else
        check_complaint(&outcome);
}

static void run_undisturbed(void)
{
    run_main(command, undisturbed);
    assert_int_equal(undisturbed->status, command->normal_status);
    assert_lacks(undisturbed->err, "hwtally: ");
    command->check_result(undisturbed);
}

static void fail_each_call_of_command(const struct command_case *chosen)
{
    boot();
    command = chosen;
    undisturbed =
        mmap(nullptr, sizeof *undisturbed, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_true(undisturbed != MAP_FAILED);
    wait_for_success(start_child(run_undisturbed));
    fail_each_call(run_command);
}

#define COMMAND_TEST(name, normal_status, failing_status, check_result, ...)                                 \
    static void name(void)                                                                                   \
    {                                                                                                        \
        static const struct command_case chosen = {                                                          \
            command_main, {"hwtally", __VA_ARGS__}, normal_status, failing_status, check_result};            \
        fail_each_call_of_command(&chosen);                                                                  \
    }

COMMAND_TEST(in_stat, 0, STAT_FAILED, check_stat, "stat", "-e", "page-faults,cycles", "-r2", "--regions",
             "-oout.json", "true")
COMMAND_TEST(in_stat_with_metrics, 0, STAT_FAILED, check_stat_with_metrics, "stat",
             "-Mtopdown,ipc,half=faults / 2", "-r2", "-oout.json", "true")
/* The interval is a day long, so the only report is the one at the command's end. */
COMMAND_TEST(in_stat_by_intervals, 0, STAT_FAILED, check_interval, "stat", "-e", "page-faults", "-I86400000",
             "-x,", "true")
COMMAND_TEST(in_report, 0, FAILED, check_merged, "report", "saved.json", "saved.yaml", "-oout.json")
COMMAND_TEST(in_rendering, 0, FAILED, check_page, "report", "saved.json", "--format=html")
COMMAND_TEST(in_diff, 0, FAILED, check_diff, "diff", "saved.json", "saved.yaml", "--judge=page-faults",
             "--threshold=50", "--format=yaml")
/* Two pairs of runs are too few for a verdict, whatever their times. */
COMMAND_TEST(in_compare, INCONCLUSIVE, FAILED, check_comparison, "compare", "-r2", "-efaults", "--format=csv",
             "true", "true")
COMMAND_TEST(in_list, 0, FAILED, check_list, "list", "page-*", "--format=markdown")
COMMAND_TEST(in_encode, 0, FAILED, check_encodings, "encode", "{cycles,r1}:u", "mem:0x10", "--format=json")

static void in_a_benchmark(void)
{
    static const struct command_case chosen = {hwtally_bench_main,
                                               {"benchmarks", "-epage-faults", "--time=0.0001", "-oout.json"},
                                               0,
                                               FAILED,
                                               check_benchmark};
    fail_each_call_of_command(&chosen);
}

static void save_results(void)
{
    static const struct command_case steps[] = {
        {.main = command_main,
         .words = {"hwtally", "stat", "-epage-faults", "-r3", "-Mx=faults + 1", "-osaved.json", "true"}},
        {.main = command_main, .words = {"hwtally", "report", "saved.json", "-osaved.yaml"}},
    };
    static struct outcome outcome;
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        run_main(&steps[i], &outcome);
        assert_int_equal(outcome.status, 0);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ISOLATED(in_counting),
        ISOLATED(in_counting_without_perf),
        ISOLATED(in_regions),
        ISOLATED(in_stat),
        ISOLATED(in_stat_with_metrics),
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
