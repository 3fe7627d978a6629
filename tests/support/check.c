/* Runs each test in its own process, and wraps the counter API in calls that fail the test on an error. */
#include "check.h"

#include <linux/seccomp.h>
#include <math.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum { SKIPPED = 77 };

static size_t tests_that_ran;

void check_holds(const char *text, const char *part, bool wanted)
{
    if (text && (strstr(text, part) != nullptr) == wanted)
        return;
    fprintf(stderr, "'%s' should %sbe in: %s\n", part, wanted ? "" : "not ", text ? text : "(null)");
    abort();
}

pid_t start_child(void (*work)(void))
{
    fflush(nullptr);
    pid_t child = fork();
    assert_true(child >= 0);
    if (child > 0)
        return child;
    /* cmocka would otherwise go on to the next test, in the child. */
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    signal(SIGSEGV, SIG_DFL);
    signal(SIGSYS, SIG_DFL);
    work();
    exit(0);
}

void wait_for_success(pid_t child)
{
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

void run_isolated(void **test)
{
    int status = -1;
    waitpid(start_child(*(void (**)(void))*test), &status, 0);
    if (WIFEXITED(status) && WEXITSTATUS(status) == SKIPPED)
        skip();
    tests_that_ran++;
    assert_int_equal(status, 0);
}

void skip_because(const char *reason)
{
    fprintf(stderr, "Skipped: %s.\n", reason);
    _exit(SKIPPED);
}

void need_perf(void)
{
    int descriptor = open_by_hand(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, -1, 0);
    if (descriptor < 0)
        skip_because("this user may not call perf_event_open");
    close(descriptor);
}

int run_all(int argc, char **argv, const struct CMUnitTest *tests, size_t count)
{
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "ordinary") == 0)
            become_ordinary_user();
        else
            cmocka_set_test_filter(argv[i]);
    }
    int failures = _cmocka_run_group_tests(argv[0], tests, count, nullptr, nullptr);
    return failures || tests_that_ran ? failures != 0 : SKIPPED;
}

hwtally_counters *open_set(const char *events, hwtally_scope scope)
{
    hwtally_error error;
    hwtally_counters *set = hwtally_open(events, scope, &error);
    if (!set)
        fail_msg("%s", error.message);
    return set;
}

hwtally_value value_at(hwtally_counters *set, size_t index)
{
    hwtally_value values[256];
    assert_in_range(index + 1, 1, hwtally_size(set));
    assert_int_equal(hwtally_read(set, values, COUNT_OF(values)), 0);
    return values[index];
}

hwtally_description description_at(hwtally_counters *set, size_t index)
{
    hwtally_description description = {.size = sizeof description};
    assert_int_equal(hwtally_describe(set, index, &description), 0);
    return description;
}

uint64_t count_at(hwtally_counters *set, size_t index)
{
    hwtally_value value = value_at(set, index);
    assert_string_equal(hwtally_status_name(value.status), "counted");
    assert_true(value.coverage == 1);
    return value.count;
}

void assert_unavailable(hwtally_counters *set, size_t index, const char *part_of_reason)
{
    hwtally_value value = value_at(set, index);
    assert_int_equal(value.status, HWTALLY_UNAVAILABLE);
    assert_true(value.count == HWTALLY_NO_COUNT && isnan(value.value));
    assert_holds(description_at(set, index).reason, part_of_reason);
}

void assert_open_fails(const char *events, int code, const char *part_of_message)
{
    hwtally_error error;
    if (hwtally_open(events, HWTALLY_THREAD, &error))
        fail_msg("'%s' opened", events);
    assert_holds(error.message, part_of_message);
    assert_int_equal(error.code, code);
}

const char *printed(hwtally_counters *set, const char *format)
{
    static char text[1 << 16];
    FILE *stream = fmemopen(text, sizeof text, "w");
    assert_int_equal(hwtally_print_as(set, stream, format), 0);
    fclose(stream);
    return text;
}

void forbid_perf(int error)
{
    assert_true(
        filter_system_call(SYS_perf_event_open, SECCOMP_RET_ERRNO | (unsigned)error, SECCOMP_RET_ALLOW));
}
