/* On a made-up machine: scaling, registers, hybrid CPUs, sysfs PMUs and refusals. */
#include "check.h"
#include "on_fake.h"
#include "read/quick_clock.h"
#include "report.h"

#include <math.h>

/* The task runs for `time`, and has counters only for the first `running` of that. */
static void run_partly_counted(uint64_t time, uint64_t running)
{
    fake_run(running);
    fake_hold(fake.pmus[fake.cpu].counters);
    fake_run(time - running);
    fake_hold(0);
}

static void a_third_of_the_time_is_scaled_by_three(void)
{
    fake_boot(4);
    hwtally_counters *set = started("instructions");
    fake.pmus[0].rate = 10;
    run_partly_counted(300, 100);
    hwtally_value value = value_at(set, 0);
    expect(set, 0, 3000, HWTALLY_ESTIMATED);
    assert_true(value.raw == 1000 && value.enabled_ns == 300 && value.running_ns == 100 &&
                value.value == 3000);
    assert_true(fabs(value.coverage - 0.333) < 0.001);
    assert_holds(printed(set, "table"), "~3,000");
    hwtally_close(set);
}

static void only_the_measured_intervals_scale(void)
{
    fake_boot(4);
    for (int registers = 0; registers < 2; registers++) {
        fake.user_access = registers;
        hwtally_counters *set = started("instructions");
        run_partly_counted(4000, 1000);
        hwtally_value before = value_at(set, 0);
        fake_run(1000);
        /* The estimate of the whole has fallen, but that of the part between the readings is exact. */
        hwtally_value after = value_at(set, 0);
        assert_int_equal(hwtally_subtract(set, &after, &before, &after, 1), 0);
        assert_true(after.count == 1000 && after.status == HWTALLY_COUNTED);
        hwtally_reset(set);
        fake_run(700);
        hwtally_pause(set);
        run_partly_counted(9000, 10);
        hwtally_start(set);
        fake_run(300);
        expect(set, 0, 1000, HWTALLY_COUNTED);
        hwtally_reset(set);
        run_partly_counted(300, 0);
        expect(set, 0, HWTALLY_NO_COUNT, HWTALLY_NOT_COUNTED);
        hwtally_close(set);
    }
}

static void count_five_more_and_move_the_register(void)
{
    fake_run(5);
    fake_sleep(1000);
}

static void registers_agree_with_read(void)
{
    fake_boot(4);
    fake.user_access = true;
    hwtally_counters *set = started("instructions,page-faults");
    unsigned long reads = fake.reads;
    /* The register passes from negative to positive, and the page is not written meanwhile. */
    for (uint64_t total = 600; total <= 1800; total += 600) {
        fake_run(600);
        expect(set, 0, total, HWTALLY_COUNTED);
    }
    assert_int_equal(fake.reads, reads);

    fake.during_register_read = count_five_more_and_move_the_register;
    expect(set, 0, 1805, HWTALLY_COUNTED);
    fake.user_access = false;
    fake_sleep(1000);
    fake_run(95);
    expect(set, 0, 1900, HWTALLY_COUNTED);
    fake_run(100);
    expect(set, 0, 2000, HWTALLY_COUNTED);
    hwtally_close(set);
}

static void a_dead_counter_is_not_a_zero(void)
{
    fake_boot(4);
    fake.dead = true;
    hwtally_counters *set = started("cycles,instructions,branch-misses,page-faults");
    fake_run(1000);
    for (size_t i = 0; i < 3; i++)
        assert_unavailable(set, i, "not working");
    assert_lacks(printed(set, "json"), "ipc");
    hwtally_close(set);
}

static const struct fake_event *leader_of(uint64_t config)
{
    return fake_find(PERF_TYPE_HARDWARE, config, 0)->leader;
}

static void the_watchdog_is_allowed_for_and_ratios_stay_together(void)
{
    fake_boot(4);
    fake.pmus[0].has_watchdog = true;
    hwtally_counters *set =
        started("instructions,branch-misses,cache-misses,task-clock,branches,cycles,cache-references");
    fake_run(6 * TICK);
    for (size_t i = 0; i < 7; i++)
        if (i != 3)
            expect(set, i, 6 * TICK, HWTALLY_ESTIMATED);
    assert_int_equal(value_at(set, 3).status, HWTALLY_COUNTED);
    assert_ptr_equal(leader_of(PERF_COUNT_HW_INSTRUCTIONS), leader_of(PERF_COUNT_HW_CPU_CYCLES));
    assert_ptr_equal(leader_of(PERF_COUNT_HW_BRANCH_MISSES), leader_of(PERF_COUNT_HW_BRANCH_INSTRUCTIONS));
    assert_ptr_equal(leader_of(PERF_COUNT_HW_CACHE_MISSES), leader_of(PERF_COUNT_HW_CACHE_REFERENCES));
    assert_holds(
        printed(set, "json"),
        "{\"name\":\"ipc\",\"value\":1,\"unit\":\"instructions per cycle\",\"status\":\"estimated\"}");
    hwtally_close(set);

    /* The kernel opens this group, and would never run it. */
    set = started("{cycles,instructions,branches,branch-misses}");
    assert_unavailable(set, 0, "does not fit");
    hwtally_close(set);
}

static void run_on_both_core_types(void)
{
    fake.pmus[BIG_CORE].rate = 3;
    fake_move_to(BIG_CORE);
    fake_run(18000000);
    fake_move_to(SMALL_CORE);
    fake_run(82000000);
}

static void a_hybrid_cpus_raw_counts_add_up(void)
{
    fake_boot_as(ALDER_LAKE);
    fake.pmus[SMALL_CORE].lacks_generic = 1 << PERF_COUNT_HW_BRANCH_INSTRUCTIONS;
    for (int registers = 0; registers < 2; registers++) {
        fake.user_access = registers;
        fake_move_to(BIG_CORE);
        hwtally_counters *set = started("instructions,r2e,branches,cpu_atom/cycles/");
        run_on_both_core_types();
        assert_int_equal(count_at(set, 0), 54000000 + 82000000);
        assert_int_equal(count_at(set, 1), 54000000 + 82000000);
        expect(set, 2, 54000000, HWTALLY_PARTIAL);
        expect(set, 3, 82000000, HWTALLY_COUNTED);
        unsigned long reads = fake.reads;
        value_at(set, 0);
        /* One group for the core type that the set was opened on, pairs for the other, and two clocks. */
        assert_int_equal(fake.reads - reads, registers ? 0 : 5);
        /* Only time that neither core type counted is made up for. */
        run_partly_counted(100000000, 0);
        expect(set, 0, 2 * (UINT64_C(54000000) + 82000000), HWTALLY_ESTIMATED);
        hwtally_close(set);
    }
}

static void old_arm_kernels_get_each_core_types_own_numbers(void)
{
    fake_boot_as(BIG_LITTLE);
    fake.release = 601;
    hwtally_counters *set = started("instructions");
    run_on_both_core_types();
    assert_non_null(fake_find(fake.pmus[SMALL_CORE].type, 0x08, 0));
    assert_int_equal(count_at(set, 0), 54000000 + 82000000);
    hwtally_close(set);
}

static void sysfs_terms_aliases_and_topdown(void)
{
    fake_boot_as(ICE_LAKE);
    fake_pmu_file("cpu", "format/event", "config:0-7,32-35");
    fake_pmu_file("cpu", "format/edge", "config:18");
    fake_pmu_file("cpu", "format/ldlat", "config1:0-15");
    fake_pmu_file("cpu", "events/mem-loads", "event=0xcd,umask=0x1,ldlat=3");
    fake_pmu_file("cpu", "events/open-ended", "event=0x1,umask=?");
    hwtally_counters *set =
        started("cpu/event=0x1c2, umask=3 ,edge,name=mine/u , CPU/ldlat=9,Mem-Loads/,topdown-retiring");
    assert_string_equal(description_at(set, 0).name, "mine");
    assert_string_equal(description_at(set, 0).mode, "user");
    assert_int_equal(fake_find(PERF_TYPE_RAW, 0x403c2, 0)->attr.config, UINT64_C(0x1000403c2));
    assert_int_equal(fake_find(PERF_TYPE_RAW, 0x1cd, 0)->attr.config1, 9);
    assert_int_equal(fake_find(PERF_TYPE_RAW, 0x8000, 0)->leader->attr.config, 0x400);
    fake_run(100);
    assert_int_equal(count_at(set, 2), 100);
    hwtally_close(set);
    assert_open_fails("cpu/umask=256/", ERANGE, "8 bits");
    assert_open_fails("cpu/evnt=1/", ENOENT, "did you mean 'event'");
    assert_open_fails("cpu/open-ended/", EINVAL, "needs a value for 'umask'");
    assert_open_fails("cpi/event=1/", ENOENT, "did you mean 'cpu'");
}

static void whole_machine_pmus_open_on_their_cpus_and_scale(void)
{
    if (!may_count_kernel())
        skip_because("only a privileged user may count a whole machine");
    fake_boot(0);
    for (int box = 0; box < 2; box++) {
        const char *pmu = box ? "uncore_imc_1" : "uncore_imc_0";
        fake_add_pmu((struct fake_pmu){.name = pmu, .type = 120, .driver = DRIVER_WHOLE_MACHINE});
        fake_pmu_file(pmu, "cpumask", "0,18");
        fake_pmu_file(pmu, "format/event", "config:0-63");
        fake_pmu_file(pmu, "events/reads", "event=4");
        fake_pmu_file(pmu, "events/reads.scale", "6.103515625e-5");
        fake_pmu_file(pmu, "events/reads.unit", "MiB");
        fake_pmu_file(pmu, "events/level", "event=5");
        fake_pmu_file(pmu, "events/level.snapshot", "1");
    }
    hwtally_counters *set = started("imc/reads/,uncore_imc_0/level/,power/energy-pkg/");
    fake_run(16384);
    assert_int_equal(fake_find(120, 4, 3)->cpu, 18);
    assert_null(fake_find(120, 4, 4));
    assert_int_equal(count_at(set, 0), 4 * 16384);
    assert_true(value_at(set, 0).value == 4.0);
    assert_string_equal(description_at(set, 0).unit, "MiB");
    assert_unavailable(set, 1, "rises and falls");
    assert_unavailable(set, 2, "no PMU of that name");
    hwtally_close(set);
}

static void a_ratio_without_a_denominator_is_absent(void)
{
    fake_boot(6);
    hwtally_counters *set = started("instructions,cycles,branch-misses,cache-misses:u,cache-references:k");
    fake_run(100);
    fake_find(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, 0)->count = 0;
    assert_holds(printed(set, "json"), "\"metrics\":[]");
    hwtally_close(set);
}

static void a_session_and_its_regions_share_six_counters(void)
{
    need_perf();
    fake_boot(6);
    start_session(nullptr);
    hwtally_region_begin("work");
    fake_run(5000);
    hwtally_region_end("work");
    json_object *report = end_session();
    assert_lacks(json_object_to_json_string(report), "estimated");
    assert_lacks(json_object_to_json_string(report), "not-counted");
    assert_int_equal(event_number(report, "session", "branch-misses", "value"), 5000);
    assert_int_equal(event_number(report, "work", "instructions", "value"), 5000);
    assert_int_equal(event_number(report, "work", "cycles", "value"), 5000);
}

static void each_refusal_has_its_own_remedy(void)
{
    fake_boot(4);
    fake.refusal = EACCES;
    fake_file("/proc/sys/kernel/perf_event_paranoid", "4");
    expect_reason("cycles",
                  "perf_event_paranoid is 4, which forbids all counting to this user; lower it to 2",
                  "CAP_PERFMON");
    expect_reason("cycles:k", "lower it to 1", "CAP_PERFMON");
    expect_reason("sched:sched_switch",
                  "not mounted; mount it at /sys/kernel/tracing, let this user read it, and lower",
                  "seccomp");
    fake_file("/tracefs-is-private", "");
    expect_reason("kmem:*", "not readable", "not mounted");
    fake_file("/proc/sys/kernel/perf_event_paranoid", "-1");
    expect_reason("cycles", "security module", "lower it");
    fake.refusal = EPERM;
    fake.filtered = true;
    expect_reason("cycles", "--cap-add PERFMON", "paranoid");
    expect_reason("kmem:*", "seccomp", "tracefs");
    fake_file("/proc/sys/kernel/perf_event_paranoid", "3");
    expect_reason("cycles", "and lower the host's kernel.perf_event_paranoid from 3 to 2", "PMU");
    /* No permission helps where there is no PMU. */
    fake_remove("/sys/bus/event_source/devices/cpu");
    expect_reason("cycles", "no PMU", "seccomp");
}

static void names_that_cannot_be_checked_are_unavailable(void)
{
    need_perf();
    fake_boot(4);
    fake.without_libpfm = true;
    expect_reason("INST_RETIRED.ANY_P", "libpfm4", "PMU");
    expect_reason("some:tracepoint", "not mounted", "libpfm4");
    assert_open_fails("page_faults", ENOENT, "did you mean 'page-faults'");
    fake_file("/sys/kernel/tracing/events/sched/sched_switch/id", "1");
    expect_reason("kmem:kfree", "no such tracepoint", "mount");
}

static void the_quick_clock_stays_true_when_its_ticks_jump(void)
{
    struct quick_clock clock = {};
    uint64_t seed = 5;
    uint64_t last = 0;
    unsigned quick_readings = 0;
    fake.ticks_per_us = 2600;
    fake.now = 1000000;
    for (int i = 0; i < 100000; i++) {
        fake.now += next_random(&seed) % 3000;
        if (i % 10000 == 9999) {
            fake.tick_offset = next_random(&seed);
            hwt_quick_clock_interrupt(&clock);
        }
        uint64_t now = 0;
        if (hwt_quick_clock_read(&clock, &now))
            quick_readings++;
        else
            now = hwt_quick_clock_set(&clock, last);
        assert_in_range(now, last > fake.now - 3 ? last : fake.now - 3, fake.now + 3);
        last = now;
    }
    assert_true(quick_readings > 99000);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ISOLATED(a_third_of_the_time_is_scaled_by_three),
        ISOLATED(only_the_measured_intervals_scale),
        ISOLATED(registers_agree_with_read),
        ISOLATED(a_dead_counter_is_not_a_zero),
        ISOLATED(the_watchdog_is_allowed_for_and_ratios_stay_together),
        ISOLATED(a_hybrid_cpus_raw_counts_add_up),
        ISOLATED(old_arm_kernels_get_each_core_types_own_numbers),
        ISOLATED(sysfs_terms_aliases_and_topdown),
        ISOLATED(whole_machine_pmus_open_on_their_cpus_and_scale),
        ISOLATED(a_ratio_without_a_denominator_is_absent),
        ISOLATED(a_session_and_its_regions_share_six_counters),
        ISOLATED(each_refusal_has_its_own_remedy),
        ISOLATED(names_that_cannot_be_checked_are_unavailable),
        ISOLATED(the_quick_clock_stays_true_when_its_ticks_jump),
    };
    return run_all(argc, argv, tests, COUNT_OF(tests));
}
