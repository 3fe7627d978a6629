/* Counts and causes on made-up machines that have the shapes of real ones. */
#include "on_fake.h"
#include "proofs.h"
#include "report.h"

#include <sched.h>

enum { CALL_NS = 700 };

/* The library's system calls take time, as they do on a real machine. */
static void boot(enum shape shape, bool user_access)
{
    fake_boot_as(shape);
    fake.user_access = user_access;
    fake.call_ns = CALL_NS;
}

static void expect_near(hwtally_counters *set, size_t index, uint64_t count, uint32_t status)
{
    hwtally_value value = value_at(set, index);
    assert_int_equal(value.status, status);
    assert_in_range(value.count, count - count / 100, count + count / 100);
}

static void a_sleep_on_a_hybrid_cpu_is_not_multiplexing(void)
{
    boot(ALDER_LAKE, true);
    for (int cpu = BIG_CORE; cpu <= SMALL_CORE; cpu++) {
        fake_move_to(cpu);
        hwtally_counters *set = started("instructions,task-clock");
        fake_run(500);
        fake_sleep(20 * MILLISECONDS);
        fake_run(500);
        hwtally_pause(set);
        expect(set, 0, 1000, HWTALLY_COUNTED);
        hwtally_close(set);
    }
}

static void short_intervals_on_a_hybrid_cpu_are_exact(void)
{
    enum { INTERVALS = 5000, WORK_NS = 4000 };
    for (int variant = 0; variant < 8; variant++) {
        boot(ALDER_LAKE, variant & 1);
        fake_move_to(variant & 2 ? SMALL_CORE : BIG_CORE);
        hwtally_counters *set =
            open_set("instructions,branches", variant & 4 ? HWTALLY_PROCESS : HWTALLY_THREAD);

        for (int i = 0; i < INTERVALS; i++) {
            hwtally_start(set);
            fake_run(WORK_NS);
            hwtally_pause(set);
        }
        expect(set, 0, (uint64_t)INTERVALS * WORK_NS, HWTALLY_COUNTED);
        expect(set, 1, (uint64_t)INTERVALS * WORK_NS, HWTALLY_COUNTED);
        hwtally_close(set);
    }
}

/* A seeded walk of work, sleeps, moves, pauses and reads. Nothing is multiplexed, so all of it is exact. */
static void moving_between_core_types_loses_nothing(void)
{
    uint64_t seed = 11;
    for (int user_access = 0; user_access < 2; user_access++) {
        boot(ALDER_LAKE, user_access);
        hwtally_counters *set = started("instructions,cycles,branches");
        hwtally_value before[3];
        hwtally_read(set, before, 3);

        uint64_t total = 0;
        for (int step = 0; step < 3000; step++) {
            uint64_t work = 1 + next_random(&seed) % 3000;
            fake_move_to((int)(next_random(&seed) % 2));
            fake_run(work);
            total += work;
            if (next_random(&seed) % 4 == 0)
                fake_sleep(next_random(&seed) % (200 * MILLISECONDS));

            hwtally_value now[3];
            hwtally_value between[3];
            hwtally_read(set, now, 3);
            assert_int_equal(hwtally_subtract(set, now, before, between, 3), 0);
            for (size_t i = 0; i < 3; i++) {
                assert_true(now[i].count == total && now[i].status == HWTALLY_COUNTED);
                assert_true(between[i].count == work && between[i].status == HWTALLY_COUNTED);
            }
            memcpy(before, now, sizeof now);

            if (next_random(&seed) % 2) {
                hwtally_pause(set);
                fake_move_to((int)(next_random(&seed) % 2));
                fake_run(999);
                hwtally_start(set);
            }
        }
        hwtally_close(set);
    }
}

/* The time that the reads take must not hide the time without counters either. */
static void short_intervals_on_a_hybrid_cpu_still_show_multiplexing(void)
{
    enum { INTERVALS = 1000, WORK_NS = 1000 };
    for (int variant = 0; variant < 4; variant++) {
        boot(ALDER_LAKE, false);
        fake_move_to(variant & 1 ? SMALL_CORE : BIG_CORE);
        hwtally_counters *set = open_set("branches", variant & 2 ? HWTALLY_PROCESS : HWTALLY_THREAD);

        for (int i = 0; i < INTERVALS; i++) {
            fake_hold(i % 4 ? 0 : fake.pmus[fake.cpu].counters);
            hwtally_start(set);
            fake_run(WORK_NS);
            hwtally_pause(set);
        }
        expect_near(set, 0, (uint64_t)INTERVALS * WORK_NS, HWTALLY_ESTIMATED);
        hwtally_close(set);
    }
}

static void nested_regions_are_exact_across_core_types(void)
{
    need_perf();
    boot(ALDER_LAKE, false);
    configure_session("branches");
    hwtally_region_begin("outer");
    for (int i = 0; i < 1000; i++) {
        fake_move_to(BIG_CORE);
        hwtally_region_begin("inner");
        fake_run(300);
        fake_move_to(SMALL_CORE);
        fake_run(200);
        hwtally_region_end("inner");
    }
    hwtally_region_end("outer");
    hwtally_session_start();

    json_object *report = end_session();
    assert_lacks(json_object_to_json_string(report), "estimated");
    assert_int_equal(event_number(report, "inner", "branches", "value"), 500000);
    assert_int_equal(event_number(report, "outer", "branches", "value"), 500000);
}

static void move_really_to(int cpu)
{
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET((size_t)cpu, &only);
    if (sched_setaffinity(0, sizeof only, &only) != 0)
        skip_because("this needs CPUs 0 and 1");
}

/* The pages, locks and times are the real kernel's. Its page faults stand in for instructions. */
static void two_real_cpus_as_core_types_count_exactly(void)
{
    enum { PAGES = 2000 };
    need_perf();
    fake_boot_as(ALDER_LAKE);
    fake.stands_in = true;

    for (int variant = 0; variant < 4; variant++) {
        fake.user_access = variant & 1;
        move_really_to(variant / 2);
        char *pages = fresh_pages(PAGES);
        hwtally_counters *set = open_set("instructions,task-clock", HWTALLY_THREAD);

        for (size_t i = 0; i < PAGES; i++) {
            hwtally_start(set);
            touch_pages(pages + i * page_size(), 1);
            if (i == PAGES / 4)
                usleep(20000);
            if (i == PAGES / 2)
                move_really_to(1 - variant / 2);
            hwtally_pause(set);
        }
        assert_faults(count_at(set, 0), PAGES, PAGES + 5);
        hwtally_close(set);
    }
}

static void an_event_that_an_arm_core_lacks_is_unavailable(void)
{
    static const unsigned releases[] = {612, 601};
    for (size_t i = 0; i < COUNT_OF(releases); i++) {
        boot(BIG_LITTLE, false);
        fake.release = releases[i];
        hwtally_counters *set = started("stalled-cycles-frontend,r23,armv8_cortex_a72/event=0x3f/,r08");
        fake_run(1000);
        for (size_t slot = 0; slot < 3; slot++)
            assert_unavailable(set, slot, "this CPU has no such event");
        expect(set, 3, 1000, HWTALLY_COUNTED);
        hwtally_close(set);
    }

    /* Numbers above the common ones are the implementer's, and sysfs says nothing of them. */
    boot(NEOVERSE_N1, false);
    hwtally_counters *set = started("r3f,r23,r70");
    fake_run(1000);
    assert_unavailable(set, 0, "this CPU has no such event");
    expect(set, 1, 1000, HWTALLY_COUNTED);
    expect(set, 2, 1000, HWTALLY_COUNTED);
    hwtally_close(set);
}

static void big_little_counts_on_every_kernel(void)
{
    static const unsigned releases[] = {510, 601, 612};
    for (size_t i = 0; i < COUNT_OF(releases); i++) {
        boot(BIG_LITTLE, true);
        fake.release = releases[i];
        hwtally_counters *set = started("cycles,instructions,branch-misses,L1-dcache-load-misses");
        fake_run(1000);
        fake_move_to(SMALL_CORE);
        fake_run(30);
        for (size_t slot = 0; slot < 4; slot++)
            expect(set, slot, 1030, HWTALLY_COUNTED);
        hwtally_close(set);
    }
}

static void expect_all_estimated(hwtally_counters *set, size_t first)
{
    uint64_t time = 120 * TICK;
    fake_run(time);
    hwtally_pause(set);
    for (size_t slot = first; slot < (size_t)hwtally_size(set); slot++)
        expect_near(set, slot, time, HWTALLY_ESTIMATED);
    hwtally_close(set);
}

static void counters_that_others_hold_unpinned_are_allowed_for(void)
{
    for (unsigned held = 4; held <= 5; held++) {
        boot(NEOVERSE_N1, false);
        fake_hold(held);
        expect_all_estimated(started("instructions,branches,branch-misses,r8"), 0);
    }
}

static void a_pinned_event_in_the_list_is_allowed_for(void)
{
    boot(NEOVERSE_N1, false);
    hwtally_counters *set = started("instructions:D,r8,r08,r008,r0008,r00008,r000008,r0000008");
    fake_run(1000);
    expect(set, 0, 1000, HWTALLY_COUNTED);
    hwtally_reset(set);
    expect_all_estimated(set, 1);

    expect_reason("{r8,r8,r8,r8,r8,r8},instructions:D", "does not fit", "no such event");
}

static void groups_for_the_other_core_type_get_their_turns(void)
{
    boot(ALDER_LAKE, false);
    fake.pmus[SMALL_CORE].held = 4;
    hwtally_counters *set = started("branches,branch-misses,cache-references,cache-misses,r2e");
    fake_move_to(SMALL_CORE);
    expect_all_estimated(set, 0);
}

/* The trial ran on one CPU, before the holders came, and a process may go anywhere. */
static void a_process_is_counted_when_others_take_counters_later(void)
{
    boot(NEOVERSE_N1, false);
    need_perf();
    hwtally_counters *set = open_set("instructions,branches,branch-misses,r8", HWTALLY_PROCESS);
    fake_hold(4);
    hwtally_start(set);
    expect_all_estimated(set, 0);
}

static void an_event_of_one_core_type_is_scaled_by_the_time_there(void)
{
    for (int user_access = 0; user_access < 2; user_access++) {
        boot(ALDER_LAKE, user_access);
        fake.pmus[SMALL_CORE].lacks_generic = 1 << PERF_COUNT_HW_BRANCH_MISSES;
        hwtally_counters *set = started("branch-misses,cpu_core/branch-misses/,branches,cpu_atom/branches/");

        /* Half of the time without counters, and all of it on the big core. */
        fake_run(MILLISECONDS);
        fake_hold(8);
        fake_run(MILLISECONDS);
        fake_hold(0);
        for (size_t slot = 0; slot < 3; slot++)
            expect_near(set, slot, 2 * MILLISECONDS, HWTALLY_ESTIMATED);
        expect(set, 3, 0, HWTALLY_COUNTED);
        assert_holds(printed(set, "json"), "{\"name\":\"branch-miss-rate\",\"value\":100,");

        /* Nothing is known of what a name for every core would have counted on the small one. */
        fake_move_to(SMALL_CORE);
        fake_run(3 * MILLISECONDS);
        value_at(set, 0);
        fake_run(2 * MILLISECONDS);
        expect(set, 0, MILLISECONDS, HWTALLY_PARTIAL);
        assert_holds(description_at(set, 0).reason, "only some of this CPU's core types");
        expect_near(set, 1, 2 * MILLISECONDS, HWTALLY_ESTIMATED);
        expect(set, 3, 5 * MILLISECONDS, HWTALLY_COUNTED);

        hwtally_reset(set);
        fake_run(MILLISECONDS);
        expect(set, 0, HWTALLY_NO_COUNT, HWTALLY_NOT_COUNTED);
        assert_holds(description_at(set, 0).reason, "only some of this CPU's core types");

        fake_move_to(BIG_CORE);
        hwtally_reset(set);
        fake_run(MILLISECONDS);
        fake_hold(8);
        fake_run(MILLISECONDS);
        fake_hold(0);
        expect_near(set, 0, 2 * MILLISECONDS, HWTALLY_ESTIMATED);
        hwtally_close(set);
    }
}

static void each_core_types_own_events_are_exact_as_the_task_moves(void)
{
    uint64_t seed = 6;
    for (int variant = 0; variant < 4; variant++) {
        boot(ALDER_LAKE, variant & 1);
        hwtally_counters *set =
            open_set("cpu_core/branches/,cpu_atom/branches/", variant & 2 ? HWTALLY_PROCESS : HWTALLY_THREAD);

        uint64_t totals[2] = {0, 0};
        for (int interval = 0; interval < 500; interval++) {
            fake_move_to((int)(next_random(&seed) % 2));
            hwtally_start(set);
            for (int part = 0; part < 2; part++) {
                fake_run(1000);
                totals[fake.cpu] += 1000;
                fake_move_to((int)(next_random(&seed) % 2));
            }
            hwtally_pause(set);

            expect(set, BIG_CORE, totals[BIG_CORE], HWTALLY_COUNTED);
            expect(set, SMALL_CORE, totals[SMALL_CORE], HWTALLY_COUNTED);
        }
        hwtally_close(set);
    }
}

static void a_core_types_clock_never_stops_the_host_from_forking(void)
{
    need_perf();
    boot(BIG_LITTLE, false);
    fake.release = 510;
    hwtally_counters *set = open_set("armv8_cortex_a72/inst_retired/", HWTALLY_PROCESS);
    assert_true(fake_can_fork());

    hwtally_start(set);
    fake_run(1000);
    fake_move_to(SMALL_CORE);
    fake_run(1000);
    expect(set, 0, 1000, HWTALLY_PARTIAL);
    hwtally_close(set);
}

/* The right codes are those of the event tables that come with perf. */
static void libpfm_events_have_their_vendors_codes(void)
{
    static const struct {
        const char *name;
        uint64_t config;
        uint64_t config1;
    } events[] = {{"topdown.backend_bound_slots", 0x02a4, 0},
                  {"TOPDOWN:BAD_SPEC_SLOTS", 0x04a4, 0},
                  {"topdown.br_mispredict_slots", 0x08a4, 0},
                  {"spr::topdown.memory_bound_slots", 0x10a4, 0},
                  {"topdown.slots", 0x0400, 0},
                  {"topdown.slots_p", 0x01a4, 0},
                  {"uops_retired.ms", 0x04c2, 8},
                  {"int_misc.unknown_branch_cycles", 0x40ad, 7},
                  {"mem_trans_retired.store_sample", 0x02cd, 0}};

    setenv("LIBPFM_FORCE_PMU", "spr", 1);
    boot(SAPPHIRE_RAPIDS, false);
    for (size_t i = 0; i < COUNT_OF(events); i++) {
        hwtally_counters *set = started(events[i].name);
        const struct fake_event *event = fake_find(PERF_TYPE_RAW, events[i].config, 0);
        if (!event || event->attr.config1 != events[i].config1)
            fail_msg("%s has the wrong code", events[i].name);
        hwtally_close(set);
    }
}

static void a_topdown_metric_gets_its_leader_under_any_name(void)
{
    boot(SAPPHIRE_RAPIDS, true);
    hwtally_counters *set = started("r8100,cpu/event=0,umask=0x82/,topdown-retiring,topdown-retiring");
    fake_run(10 * TICK);
    for (size_t slot = 0; slot < 4; slot++)
        expect_near(set, slot, 10 * TICK, HWTALLY_ESTIMATED);
    hwtally_close(set);

    /* Some kernels show the aliases in a VM that has no metrics register. */
    fake.pmus[0].topdown_metrics = 0;
    expect_reason("topdown-retiring", "this CPU has no such event", "does not fit");
}

static const char *report_of_caches(enum shape shape)
{
    boot(shape, false);
    hwtally_counters *set = started("iTLB-loads,iTLB-load-misses,dTLB-loads,dTLB-load-misses,node-loads,"
                                    "node-load-misses,cache-references,cache-misses");
    fake_run(12 * TICK);
    const char *report = printed(set, "json");
    hwtally_close(set);
    return report;
}

static void a_miss_rate_is_given_only_where_it_means_its_name(void)
{
    const char *report = report_of_caches(SKYLAKE);
    assert_lacks(report, "iTLB-load-miss-rate");
    assert_lacks(report, "node-load-miss-rate");
    assert_holds(report, "dTLB-load-miss-rate");

    report = report_of_caches(ZEN_4);
    assert_lacks(report, "TLB-load-miss-rate");
    assert_holds(report, "cache-miss-rate");

    report = report_of_caches(NEOVERSE_V1);
    assert_holds(report, "iTLB-load-miss-rate");
    assert_holds(report, "dTLB-load-miss-rate");
}

static void an_events_description_is_true_of_this_cpu(void)
{
    static const struct {
        enum shape shape;
        const char *event;
        const char *part;
    } rows[] = {{ZEN_4, "cache-misses", "level 2 cache misses"},
                {ZEN_4, "dTLB-loads", "second-level"},
                {SKYLAKE, "cache-misses", "last-level cache misses"},
                {SKYLAKE, "node-load-misses", "another node"},
                {SKYLAKE, "iTLB-loads", "second-level"},
                {NEOVERSE_N1, "cache-misses", "level 1 data cache misses"}};

    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        boot(rows[i].shape, false);
        hwtally_counters *set = started(rows[i].event);
        assert_holds(description_at(set, 0).description, rows[i].part);
        hwtally_close(set);
    }
}

static void add_whole_machine_pmu(const char *name, const char *cpus, const char *alias_file)
{
    uint32_t type = 120 + (uint32_t)fake.pmu_count;
    fake_add_pmu((struct fake_pmu){.name = name, .type = type, .driver = DRIVER_WHOLE_MACHINE});
    fake_pmu_file(name, "cpumask", cpus);
    fake_pmu_file(name, "format/event", "config:0-31");
    fake_pmu_file(name, alias_file, "event=0x2a");
}

static void a_bare_alias_is_the_cores_alone(void)
{
    boot(NEOVERSE_N1, false);
    add_whole_machine_pmu("arm_dsu_0", "0", "events/l3d_cache_refill");
    hwtally_counters *set = started("l3d_cache_refill");
    fake_run(1000);
    expect(set, 0, 1000, HWTALLY_COUNTED);
    hwtally_close(set);
}

static void a_bare_alias_never_adds_up_unlike_pmus(void)
{
    boot(SAPPHIRE_RAPIDS, false);
    add_whole_machine_pmu("uncore_cha_0", "0", "events/clockticks");
    add_whole_machine_pmu("uncore_cha_1", "0", "events/clockticks");
    hwtally_close(started("clockticks"));

    add_whole_machine_pmu("uncore_imc_0", "0", "events/clockticks");
    assert_open_fails("clockticks", EINVAL, "uncore_imc_0/clockticks/");
}

static void a_pmu_without_cpus_is_unavailable(void)
{
    boot(ALDER_LAKE, false);
    add_whole_machine_pmu("uncore_imc_0", "", "events/reads");
    fake_pmu_file("cpu_atom", "cpus", "");
    hwtally_counters *set = started("imc/reads/,reads,cpu_atom/cycles/,instructions,topdown-retiring");
    fake_run(1000);
    for (size_t slot = 0; slot < 3; slot++)
        assert_unavailable(set, slot, "none of its PMU's CPUs is online");
    expect(set, 3, 1000, HWTALLY_COUNTED);
    expect(set, 4, 1000, HWTALLY_COUNTED);
    hwtally_close(set);
}

static void an_absent_pmu_is_not_taken_for_a_typo(void)
{
    static const char *const events[] = {"cha/event=1/",    "upi/event=1/",          "pcu/event=1/",
                                         "amd_df/event=1/", "uncore_imc_5/event=1/", "uncore_iio/event=1/"};
    need_perf();
    boot(SAPPHIRE_RAPIDS_VM, false);
    add_whole_machine_pmu("uncore_imc_0", "0", "events/reads");
    add_whole_machine_pmu("amd_l3", "0", "events/reads");
    for (size_t i = 0; i < COUNT_OF(events); i++)
        expect_reason(events[i], "no PMU of that name", "no such event");
    assert_open_fails("sofware/config=1/", ENOENT, "did you mean 'software'");
}

static void a_cpu_that_libpfm_does_not_know_is_named_as_the_cause(void)
{
    /* For an Intel CPU that it does not know, libpfm4 has only the architectural events. */
    need_perf();
    setenv("LIBPFM_FORCE_PMU", "ix86arch", 1);
    boot(ALDER_LAKE, false);
    expect_reason("UOPS_ISSUED.ANY", "libpfm4 does not know this CPU", "no such event");
    expect_reason("topdown_fe_bound.frontend_latency", "libpfm4 does not know this CPU", "no such event");
    assert_open_fails("page_faults", ENOENT, "did you mean 'page-faults'");
}

static void the_s390_counter_facility_is_a_core_pmu(void)
{
    fake_boot(0);
    fake_add_pmu((struct fake_pmu){.name = "cpum_cf", .type = 8, .counters = 8});
    fake_pmu_file("cpum_cf", "format/event", "config:0-63");
    fake_pmu_file("cpum_cf", "events/L1D_DIR_WRITES", "event=0x0004");
    hwtally_counters *set = started("cpum_cf/instructions/,L1D_DIR_WRITES");
    fake_run(1000);
    expect(set, 0, 1000, HWTALLY_COUNTED);
    expect(set, 1, 1000, HWTALLY_COUNTED);
    hwtally_close(set);
}

static void an_event_of_both_threads_needs_the_right_to_count_cpus(void)
{
    need_perf();
    boot(SKYLAKE, false);
    fake.may_not_count_cpus = true;
    fake_file("/proc/sys/kernel/perf_event_paranoid", "2");
    expect_reason("topdown-total-slots", "lower it to 0", "security module");
}

static void an_unknown_vendor_name_gets_the_nearest_ones(void)
{
    need_perf();
    setenv("LIBPFM_FORCE_PMU", "amd64_fam19h_zen4", 1);
    boot(ZEN_4, false);
    assert_open_fails("ex_ret_brn_misp", ENOENT, "RETIRED_BRANCH_INSTRUCTIONS_MISPREDICTED");
    assert_open_fails("ex_ret_ops", ENOENT, "RETIRED_OPS");
}

static void doctors_proofs_are_exact_on_every_machine(void)
{
    need_perf();
    for (enum shape shape = 0; shape < SHAPES; shape++) {
        boot(shape, true);
        fake.now = MILLISECONDS;
        struct pool pool = {0};
        struct proofs proofs = hwt_prove_counts(&pool);

        size_t by_registers = 0;
        for (const struct proof *proof = proofs.items; proof < proofs.items + proofs.count; proof++) {
            if (strcmp(proof->event, "instructions:u") != 0)
                continue;

            bool must_be_exact = !proof->is_limit && strcmp(proof->when, "multiplexed") != 0;
            if (!proof->passes ||
                (must_be_exact && (proof->counted != proof->expected || proof->status != HWTALLY_COUNTED)))
                fail_msg("shape %d, %s, %s: %lld", shape, proof->way, proof->when, (long long)proof->counted);
            by_registers += strcmp(proof->way, "fake") == 0;
        }

        /* Alder Lake has a second core type and a move. Arm has no registers across core types. */
        assert_int_equal(by_registers, shape == BIG_LITTLE ? 0 : 5 + 2 * (shape == ALDER_LAKE));
        hwt_pool_free(&pool);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ISOLATED(a_sleep_on_a_hybrid_cpu_is_not_multiplexing),
        ISOLATED(short_intervals_on_a_hybrid_cpu_are_exact),
        ISOLATED(moving_between_core_types_loses_nothing),
        ISOLATED(short_intervals_on_a_hybrid_cpu_still_show_multiplexing),
        ISOLATED(nested_regions_are_exact_across_core_types),
        ISOLATED(two_real_cpus_as_core_types_count_exactly),
        ISOLATED(an_event_that_an_arm_core_lacks_is_unavailable),
        ISOLATED(big_little_counts_on_every_kernel),
        ISOLATED(counters_that_others_hold_unpinned_are_allowed_for),
        ISOLATED(a_pinned_event_in_the_list_is_allowed_for),
        ISOLATED(groups_for_the_other_core_type_get_their_turns),
        ISOLATED(a_process_is_counted_when_others_take_counters_later),
        ISOLATED(an_event_of_one_core_type_is_scaled_by_the_time_there),
        ISOLATED(each_core_types_own_events_are_exact_as_the_task_moves),
        ISOLATED(a_core_types_clock_never_stops_the_host_from_forking),
        ISOLATED(libpfm_events_have_their_vendors_codes),
        ISOLATED(a_topdown_metric_gets_its_leader_under_any_name),
        ISOLATED(a_miss_rate_is_given_only_where_it_means_its_name),
        ISOLATED(an_events_description_is_true_of_this_cpu),
        ISOLATED(a_bare_alias_is_the_cores_alone),
        ISOLATED(a_bare_alias_never_adds_up_unlike_pmus),
        ISOLATED(a_pmu_without_cpus_is_unavailable),
        ISOLATED(an_absent_pmu_is_not_taken_for_a_typo),
        ISOLATED(a_cpu_that_libpfm_does_not_know_is_named_as_the_cause),
        ISOLATED(the_s390_counter_facility_is_a_core_pmu),
        ISOLATED(an_event_of_both_threads_needs_the_right_to_count_cpus),
        ISOLATED(an_unknown_vendor_name_gets_the_nearest_ones),
        ISOLATED(doctors_proofs_are_exact_on_every_machine),
    };
    return run_all(argc, argv, tests, COUNT_OF(tests));
}
