/* Hardware counters on QEMU's emulated PMU: six counters and a cycle counter, eight cycles an instruction. It
 * runs twice, with kernel.perf_user_access on and off. */
#include "check.h"
#include "report.h"

#include <sys/prctl.h>

static bool user_access(void)
{
    FILE *setting = fopen("/proc/sys/kernel/perf_user_access", "re");
    if (!setting)
        return false;

    bool on = fgetc(setting) == '1';
    fclose(setting);
    return on;
}

static const char *repeated(const char *before, const char *event, int count, const char *after)
{
    static char text[512];
    char *end = stpcpy(text, before);
    for (int i = 0; i < count; i++)
        end = stpcpy(stpcpy(end, i ? "," : ""), event);
    stpcpy(end, after);
    return text;
}

static __attribute__((noinline)) void count_loop(hwtally_counters *set, uint64_t rounds)
{
    hwtally_reset(set);
    hwtally_start(set);
    loop_of_two(rounds);
    hwtally_pause(set);
}

static void a_loop_counts_its_length_plus_a_constant(void)
{
    hwtally_counters *set = open_set("page-faults,instructions:u,cycles:u,task-clock", HWTALLY_THREAD);
    count_loop(set, 1);
    uint64_t constant = count_at(set, 1) - 2;
    for (uint64_t rounds = 10; rounds <= 100000000; rounds *= 10) {
        count_loop(set, rounds);
        assert_int_equal(count_at(set, 1), 2 * rounds + constant);
    }
    assert_in_range(count_at(set, 2), UINT64_C(1600000000), UINT64_C(1600100000));
    assert_holds(printed(set, "json"), "{\"name\":\"ipc:u\",\"value\":0.12");
    printf("The constant is %llu\n", (unsigned long long)constant);
}

static void counts_carry_past_the_registers_width(void)
{
    hwtally_counters *set = open_set("cycles:u,cycles:u", HWTALLY_THREAD);
    count_loop(set, 300000000);
    for (size_t i = 0; i < 2; i++)
        assert_in_range(count_at(set, i), UINT64_C(4800000000), UINT64_C(4800100000));
}

static void an_empty_interval_is_nearly_free(void)
{
    if (!user_access())
        skip_because("user access is off");
    hwtally_counters *set = open_set(nullptr, HWTALLY_THREAD);
    uint64_t least = UINT64_MAX;
    for (int i = 0; i < 10; i++) {
        hwtally_reset(set);
        hwtally_start(set);
        hwtally_pause(set);
        uint64_t count = count_at(set, (size_t)hwtally_find(set, "instructions"));
        least = count < least ? count : least;
    }
    printf("An empty start and pause count %llu instructions\n", (unsigned long long)least);
    assert_in_range(least, 1, 80);
}

static void a_mixed_set_reads_without_system_calls(void)
{
    hwtally_counters *set = open_set(nullptr, HWTALLY_THREAD);
    hwtally_start(set);
    uint64_t before = reads_made();
    for (int i = 0; i < 1000; i++)
        value_at(set, 0);
    uint64_t reads = reads_made() - before;
    assert_true(user_access() ? reads < 20 : reads >= 1000);
}

static void twelve_events_take_turns_and_are_estimated(void)
{
    hwtally_counters *set = open_set(repeated("task-clock,", "instructions:u", 12, ""), HWTALLY_THREAD);
    count_loop(set, 100);
    size_t never_ran = 0;
    for (size_t i = 1; i <= 12; i++) {
        hwtally_value value = value_at(set, i);
        never_ran += value.status == HWTALLY_NOT_COUNTED;
        assert_true(value.status == HWTALLY_NOT_COUNTED ? value.count == HWTALLY_NO_COUNT : value.count > 0);
    }
    assert_int_equal(never_ran, 6);

    count_loop(set, 100000000);
    assert_true(count_at(set, 0) > 0);
    for (size_t i = 1; i <= 12; i++) {
        hwtally_value value = value_at(set, i);
        assert_int_equal(value.status, HWTALLY_ESTIMATED);
        assert_in_range(value.count, 198000000, 202000000);
        assert_in_range((int)(100 * value.coverage), 45, 55);
    }
}

static void one_event_too_many_splits_the_set(void)
{
    hwtally_counters *set = open_set(repeated("", "instructions:u", 7, ""), HWTALLY_THREAD);
    count_loop(set, 30000000);
    for (size_t i = 0; i < 7; i++)
        assert_in_range(value_at(set, i).count, 58000000, 62000000);
    hwtally_close(set);

    set = open_set(repeated("{", "instructions:u", 7, "}"), HWTALLY_THREAD);
    for (size_t i = 0; i < 7; i++)
        assert_unavailable(set, i, "does not fit");
    set = open_set(repeated("{", "instructions:u", 7, "}:W"), HWTALLY_THREAD);
    count_loop(set, 30000000);
    assert_in_range(value_at(set, 6).count, 58000000, 62000000);
}

static void a_pinned_event_without_a_place_is_not_counted(void)
{
    hwtally_counters *set = open_set(repeated("", "instructions:uD", 7, ""), HWTALLY_THREAD);
    count_loop(set, 1000000);
    for (size_t i = 0; i < 6; i++)
        assert_in_range(count_at(set, i), 2000000, 2004000);
    assert_int_equal(value_at(set, 6).status, HWTALLY_NOT_COUNTED);
    assert_holds(description_at(set, 6).reason, "pinned");
}

static void stop_frees_the_counters_for_another_set(void)
{
    hwtally_counters *first = open_set(repeated("", "instructions:u", 6, ""), HWTALLY_THREAD);
    hwtally_counters *second = open_set(repeated("", "instructions:u", 6, ""), HWTALLY_THREAD);
    count_loop(first, 1000);
    hwtally_stop(first);
    count_loop(second, 10000000);
    assert_in_range(count_at(second, 5), 20000000, 20002000);
    assert_in_range(count_at(first, 5), 2000, 4000);
}

static void other_names_reach_the_same_counter(void)
{
    hwtally_counters *set = open_set(
        "r08:u,inst_retired:u,armv8_pmuv3/event=8/u,arm_ac57::INST_RETIRED:u,LLC-loads", HWTALLY_THREAD);
    count_loop(set, 1000000);
    for (size_t i = 0; i < 4; i++)
        assert_in_range(count_at(set, i), 2000000, 2002000);
    assert_unavailable(set, 4, "this CPU has no such event");
}

static void markers_are_not_charged_to_any_region(void)
{
    start_session("instructions:u,page-faults");
    for (int call = 0; call < 3; call++) {
        hwtally_region_begin("outer");
        for (int i = 0; i < 1000; i++) {
            hwtally_region_begin(i % 2 ? "a rather longer name than the other one has, by some way" : "a");
            loop_of_two(500);
            hwtally_region_end(i % 2 ? "a rather longer name than the other one has, by some way" : "a");
        }
        hwtally_region_end("outer");
    }
    json_object *report = end_session();
    /* A begin and end are several hundred instructions; what is left is the call and this test's own loop. */
    assert_in_range(event_number(report, "a", "instructions:u", "value"), 1500 * 995, 1500 * 1010);
    assert_in_range(event_number(report, "outer", "instructions:u", "value"), 3000 * 995, 3000 * 1025);
    assert_in_range(event_number(report, "outer", "instructions:u", "self"), 0, 3000 * 20);
}

static void a_slow_call_has_its_own_instructions(void)
{
    start_session("instructions:u,page-faults");
    for (int call = 1; call <= 200; call++) {
        HWTALLY_REGION("frame");
        HWTALLY_REGION("work");
        loop_of_two(call == 150 ? 20000000 : 500);
    }

    json_object *report = end_session();
    for (const char *const *name = (const char *const[]){"frame", "work", nullptr}; *name; name++) {
        json_object *slowest = json_object_array_get_idx(field(result_named(report, *name), "slowest"), 0);
        assert_int_equal(number_of(slowest, "call"), 150);
        assert_in_range(number_of(event_named(slowest, "instructions:u"), "value"), 40000000 - 10,
                        40000000 + 60);
    }
}

static void a_session_and_its_regions_do_not_take_turns(void)
{
    start_session(nullptr);
    {
        HWTALLY_REGION("loop");
        loop_of_two(20000000);
    }
    json_object *report = end_session();
    assert_lacks(json_object_to_json_string(report), "estimated");
    assert_in_range(event_number(report, "loop", "instructions", "value"), 40000000, 42000000);
    assert_in_range(event_number(report, "session", "instructions", "value"), 40000000, 50000000);
}

static void a_set_is_exact_after_prctl_and_again_after_closefrom(void)
{
    hwtally_counters *set = open_set("instructions:u,page-faults", HWTALLY_THREAD);
    count_loop(set, 1000);
    uint64_t expected = count_at(set, 0);
    prctl(PR_TASK_PERF_EVENTS_DISABLE);
    count_loop(set, 1000);
    assert_int_equal(count_at(set, 0), expected);

    hwtally_start(set);
    closefrom(3);
    sleep_times(3);
    hwtally_pause(set);
    assert_int_equal(value_at(set, 0).status, HWTALLY_PARTIAL);
    count_loop(set, 1000);
    assert_in_range(count_at(set, 0), 2 * 1000, expected + 200);
    count_loop(set, 1000);
    assert_int_equal(count_at(set, 0), expected);
}

static void regions_count_instructions_across_a_closefrom(void)
{
    configure_session("instructions:u,page-faults");
    hwtally_region_begin("around");
    loop_of_two(1000000);
    hwtally_region_begin("before");
    hwtally_region_end("before");
    closefrom(3);
    hwtally_region_begin("after");
    loop_of_two(2000000);
    hwtally_region_end("after");
    hwtally_region_end("around");
    hwtally_session_start();

    json_object *report = end_session();
    assert_in_range(event_number(report, "after", "instructions:u", "value"), 3999900, 4000100);
    assert_string_equal(text_of(event_named(result_named(report, "after"), "instructions:u"), "status"),
                        "counted");
    assert_in_range(event_number(report, "around", "instructions:u", "value"), 5999000, 6010000);
    assert_string_equal(text_of(event_named(result_named(report, "around"), "instructions:u"), "status"),
                        "partial");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ISOLATED(a_loop_counts_its_length_plus_a_constant),
        ISOLATED(counts_carry_past_the_registers_width),
        ISOLATED(an_empty_interval_is_nearly_free),
        ISOLATED(a_mixed_set_reads_without_system_calls),
        ISOLATED(twelve_events_take_turns_and_are_estimated),
        ISOLATED(one_event_too_many_splits_the_set),
        ISOLATED(a_pinned_event_without_a_place_is_not_counted),
        ISOLATED(stop_frees_the_counters_for_another_set),
        ISOLATED(other_names_reach_the_same_counter),
        ISOLATED(markers_are_not_charged_to_any_region),
        ISOLATED(a_slow_call_has_its_own_instructions),
        ISOLATED(a_session_and_its_regions_do_not_take_turns),
        ISOLATED(a_set_is_exact_after_prctl_and_again_after_closefrom),
        ISOLATED(regions_count_instructions_across_a_closefrom),
    };
    return run_all(argc, argv, tests, COUNT_OF(tests));
}
