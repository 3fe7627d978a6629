/* Calls that do not nest: ends that are skipped, come out of turn, or come on another thread. Page faults
 * stand for the work, since their number is known. */
#include "check.h"
#include "report.h"

#include <pthread.h>
#include <stdio.h>
#include <ucontext.h>

static void assert_region(json_object *report, const char *name, const char *path, uint64_t calls,
                          uint64_t faults, const char *status)
{
    json_object *region = result_named(report, name);
    assert_string_equal(text_of(region, "path"), path);
    assert_int_equal(number_of(region, "calls"), calls);
    assert_faults(number_of(event_named(region, "page-faults"), "value"), faults, faults + 20);
    assert_string_equal(text_of(event_named(region, "page-faults"), "status"), status);
}

static void work_in(const char *name, size_t faults)
{
    HWTALLY_REGION(name);
    take_faults(faults);
}

static jmp_buf escape;

static void parse(int request)
{
    hwtally_region_begin("parse");
    take_faults(10);
    if (request == 3)
        longjmp(escape, 1);
    hwtally_region_end("parse");
}

static void an_end_also_closes_what_a_longjmp_left_open(void)
{
    start_session("page-faults");
    for (volatile int request = 0; request < 100; request++) {
        hwtally_region_begin("request");
        if (!setjmp(escape))
            parse(request);
        take_faults(100);
        assert_int_equal(hwtally_region_end("request"), 0);
    }

    json_object *report = end_session();
    assert_int_equal(json_object_array_length(field(report, "results")), 3);
    assert_region(report, "request", "[ \"request\" ]", 100, 11000, "counted");
    assert_region(report, "parse", "[ \"request\", \"parse\" ]", 100, 990, "partial");
    assert_holds(text_of(report, "notes"), "left open by a skipped or late end: 'parse'");
    assert_holds(text_of(result_named(report, "request"), "warning"), "ended before");
    assert_lacks(text_of(result_named(report, "parse"), "slowest"), "\"call\": 4,");
}

/* As an interpreter does on a stack overflow, from beyond the deepest call that is recorded. */
static void an_end_closes_calls_that_went_unrecorded_too(void)
{
    start_session("page-faults");
    hwtally_region_begin("request");
    for (int depth = 0; depth < 1000; depth++)
        hwtally_region_begin("eval");
    assert_int_equal(hwtally_region_end("never begun"), -EINVAL);
    assert_int_equal(hwtally_region_end("request"), 0);
    work_in("after", 100);

    assert_region(end_session(), "after", "[ \"after\" ]", 1, 100, "counted");
}

static void a_skipped_end_with_nothing_around_it_is_pointed_out(void)
{
    start_session("page-faults");
    for (volatile int request = 0; request < 10; request++)
        if (!setjmp(escape))
            parse(request);

    json_object *report = end_session();
    assert_holds(text_of(result_named(report, "parse"), "warning"), "never ended");
    assert_holds(text_of(report, "notes"), "end skipped: 'parse'");
}

static void a_call_that_only_the_exit_ends_is_counted(void)
{
    start_session("page-faults");
    hwtally_region_end("main");
    hwtally_region_begin("main");
    work_in("step", 100);

    json_object *report = end_session();
    assert_region(report, "main", "[ \"main\" ]", 1, 100, "counted");
    assert_null(json_object_object_get(report, "notes"));
}

/* ---- Coroutines ---- */

struct coroutine {
    ucontext_t own;
    ucontext_t caller;
    const char *name;
    char stack[1 << 18];
};

static struct coroutine coroutines[2];

static void run_coroutine(int index)
{
    struct coroutine *coroutine = &coroutines[index];
    {
        HWTALLY_REGION(coroutine->name);
        take_faults(100);
        swapcontext(&coroutine->own, &coroutine->caller);
        take_faults(1000);
    }
    swapcontext(&coroutine->own, &coroutine->caller);
}

static void resume(int index)
{
    swapcontext(&coroutines[index].caller, &coroutines[index].own);
}

static void start_coroutine(int index, const char *name)
{
    if (SANITIZED)
        skip_because("a sanitizer cannot follow swapcontext");

    struct coroutine *coroutine = &coroutines[index];
    memset(coroutine->stack, 0, sizeof coroutine->stack);
    coroutine->name = name;
    getcontext(&coroutine->own);
    coroutine->own.uc_stack = (stack_t){.ss_sp = coroutine->stack, .ss_size = sizeof coroutine->stack};
    makecontext(&coroutine->own, (void (*)(void))run_coroutine, 1, index);
    resume(index);
}

static void a_scope_that_comes_late_ends_no_other_call(void)
{
    memset(coroutines, 0, sizeof coroutines);
    start_session("page-faults");
    start_coroutine(0, "A");
    start_coroutine(1, "B");
    resume(0);
    {
        HWTALLY_REGION("loop");
        HWTALLY_REGION("at B's depth");
        resume(1);
        take_faults(500);
    }

    json_object *report = end_session();
    assert_region(report, "at B's depth", "[ \"loop\", \"at B's depth\" ]", 1, 1500, "counted");
    assert_region(report, "B", "[ \"A\", \"B\" ]", 1, 0, "partial");
    assert_holds(text_of(result_named(report, "A"), "warning"), "ended before");
    assert_holds(text_of(report, "notes"), "'B'");
}

static void *resume_in_a_region(void *unused)
{
    HWTALLY_REGION("worker");
    resume(0);
    take_faults(5000);
    return unused;
}

static void *resume_with_no_region(void *unused)
{
    resume(0);
    return unused;
}

static void run_on_a_thread(void *(*work)(void *))
{
    pthread_t thread;
    pthread_create(&thread, nullptr, work, nullptr);
    pthread_join(thread, nullptr);
}

static void a_scope_that_moves_to_another_thread_ends_no_call_there(void)
{
    start_session("page-faults");
    start_coroutine(0, "moved");
    run_on_a_thread(resume_in_a_region);
    work_in("later", 300);
    start_coroutine(0, "moved");
    run_on_a_thread(resume_with_no_region);
    take_faults(3000);

    json_object *report = end_session();
    assert_region(report, "worker", "[ \"worker\" ]", 1, 6000, "counted");
    assert_region(report, "later", "[ \"later\" ]", 1, 300, "counted");
    assert_region(report, "moved", "[ \"moved\" ]", 2, 0, "partial");
    assert_holds(text_of(report, "notes"), "on another thread: 'moved'");
}

static void *end_request(void *unused)
{
    assert_int_equal(hwtally_region_end("request"), -EINVAL);
    return unused;
}

static void a_call_that_is_ended_by_name_on_another_thread_does_not_run_until_the_exit(void)
{
    start_session("page-faults");
    hwtally_region_begin("request");
    run_on_a_thread(end_request);
    take_faults(3000);

    json_object *report = end_session();
    assert_region(report, "request", "[ \"request\" ]", 1, 0, "partial");
    assert_holds(text_of(report, "notes"), "on another thread: 'request'");
}

/* GCC lets a goto skip a block's initialiser, and runs its clean-up on whatever the variable holds. */
static void a_scope_that_was_jumped_into_ends_nothing(void)
{
    start_session("page-faults");
    for (int round = 0; round < 2; round++) {
        int outer = 0;
        outer = hwtally_enter_if_awake_("outer", (uintptr_t)&outer);
        int ended = 0;
        ended = hwtally_enter_if_awake_("inner", (uintptr_t)&ended);
        hwtally_leave_if_entered_(&ended);

        hwtally_leave_if_entered_(&ended);
        const int garbage[] = {outer, hwtally_scope_at_(outer, (uintptr_t)&outer), 1, 2, 3, INT32_MAX};
        for (size_t i = 0; i < COUNT_OF(garbage); i++)
            hwtally_leave_if_entered_(&garbage[i]);

        take_faults(500);
        hwtally_leave_if_entered_(&outer);
    }

    assert_region(end_session(), "outer", "[ \"outer\" ]", 2, 1000, "counted");
}

/* ---- Names ---- */

static void a_name_is_known_by_its_text_whatever_its_address(void)
{
    char buffer[8] = "";
    start_session("page-faults");
    for (int i = 0; i < 3000; i++) {
        strcpy(buffer, i % 3 ? "often" : "rare"); // NOLINT(clang-analyzer-security.insecureAPI.strcpy)
        hwtally_region_begin(i % 100 < 50 && i % 3 ? "often" : buffer);
        buffer[0] = 'x';
        assert_int_equal(hwtally_region_end(buffer), -EINVAL);
        assert_int_equal(hwtally_region_end(i % 3 ? "often" : "rare"), 0);
    }

    json_object *report = end_session();
    assert_region(report, "often", "[ \"often\" ]", 2000, 0, "counted");
    assert_region(report, "rare", "[ \"rare\" ]", 1000, 0, "counted");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ISOLATED(an_end_also_closes_what_a_longjmp_left_open),
        ISOLATED(an_end_closes_calls_that_went_unrecorded_too),
        ISOLATED(a_skipped_end_with_nothing_around_it_is_pointed_out),
        ISOLATED(a_call_that_only_the_exit_ends_is_counted),
        ISOLATED(a_scope_that_comes_late_ends_no_other_call),
        ISOLATED(a_scope_that_moves_to_another_thread_ends_no_call_there),
        ISOLATED(a_call_that_is_ended_by_name_on_another_thread_does_not_run_until_the_exit),
        ISOLATED(a_scope_that_was_jumped_into_ends_nothing),
        ISOLATED(a_name_is_known_by_its_text_whatever_its_address),
    };
    return run_all(argc, argv, tests, COUNT_OF(tests));
}
