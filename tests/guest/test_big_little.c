/* Two core types under a real kernel: the guest, booted so that each of its two CPUs has a PMU of its own.
 * QEMU's cores count only cycles and instructions. */
#include "check.h"

#include <sched.h>

enum { BIG, LITTLE, ROUNDS = 10000000, LOOP = 2 * ROUNDS };

static void move_to(int cpu)
{
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET((size_t)cpu, &only);
    assert_int_equal(sched_setaffinity(0, sizeof only, &only), 0);
}

/* Both CPUs count from one clock, so whatever the other runs meanwhile is counted too. */
static void expect_about(hwtally_counters *set, size_t index, uint64_t count, uint32_t status,
                         unsigned percent)
{
    hwtally_value value = value_at(set, index);
    assert_string_equal(hwtally_status_name(value.status), hwtally_status_name(status));
    assert_in_range(value.count, count - count * percent / 100, count + count * percent / 100);
}

static void both_core_types_add_up_and_each_stands_apart(void)
{
    for (hwtally_scope scope = HWTALLY_THREAD; scope <= HWTALLY_PROCESS; scope++) {
        move_to(BIG);
        hwtally_counters *set =
            open_set("instructions:u,armv8_cortex_a72/inst_retired/u,armv8_cortex_a53/instructions/u", scope);
        hwtally_start(set);
        loop_of_two(ROUNDS);
        move_to(LITTLE);
        sleep_times(2);
        loop_of_two(3 * ROUNDS);
        hwtally_pause(set);

        expect_about(set, 0, 4 * LOOP, HWTALLY_COUNTED, 1);
        expect_about(set, 1, LOOP, HWTALLY_COUNTED, 1);
        expect_about(set, 2, 3 * LOOP, HWTALLY_COUNTED, 1);
        hwtally_close(set);
    }
}

static void short_intervals_are_not_taken_for_multiplexing(void)
{
    for (int cpu = BIG; cpu <= LITTLE; cpu++) {
        move_to(cpu);
        hwtally_counters *set = open_set("instructions:u", HWTALLY_THREAD);
        for (int i = 0; i < 1000; i++) {
            hwtally_start(set);
            loop_of_two(250);
            hwtally_pause(set);
        }
        assert_in_range(count_at(set, 0), 1000 * 500, 1000 * 1200);
        hwtally_close(set);
    }
}

static void an_event_that_the_cores_lack_is_unavailable(void)
{
    hwtally_counters *set = open_set("branch-misses,stalled-cycles-frontend,LLC-loads,r23", HWTALLY_THREAD);
    for (size_t i = 0; i < 4; i++)
        assert_unavailable(set, i, "this CPU has no such event");
}

static void one_core_types_events_are_scaled_by_the_time_there(void)
{
    char events[512] = "";
    for (int i = 0; i < 12; i++)
        stpcpy(events + strlen(events), "armv8_cortex_a72/inst_retired/u\n");

    move_to(BIG);
    hwtally_counters *set = open_set(events, HWTALLY_THREAD);
    hwtally_start(set);
    loop_of_two(2 * ROUNDS);
    move_to(LITTLE);
    loop_of_two(5 * ROUNDS);
    hwtally_pause(set);
    for (size_t i = 0; i < 12; i++)
        expect_about(set, i, 2 * LOOP, HWTALLY_ESTIMATED, 2);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ISOLATED(both_core_types_add_up_and_each_stands_apart),
        ISOLATED(short_intervals_are_not_taken_for_multiplexing),
        ISOLATED(an_event_that_the_cores_lack_is_unavailable),
        ISOLATED(one_core_types_events_are_scaled_by_the_time_there),
    };
    return run_all(argc, argv, tests, COUNT_OF(tests));
}
