/* What names mean on made-up machines with the shapes of real ones, and the causes given where they fail. */
#include "on_fake.h"
#include "report.h"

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
    fake_boot_as(SAPPHIRE_RAPIDS);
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
    fake_boot_as(SAPPHIRE_RAPIDS);
    fake.user_access = true;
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
    fake_boot_as(shape);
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
        fake_boot_as(rows[i].shape);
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
    fake_boot_as(NEOVERSE_N1);
    add_whole_machine_pmu("arm_dsu_0", "0", "events/l3d_cache_refill");
    hwtally_counters *set = started("l3d_cache_refill");
    fake_run(1000);
    expect(set, 0, 1000, HWTALLY_COUNTED);
    hwtally_close(set);
}

static void a_bare_alias_never_adds_up_unlike_pmus(void)
{
    fake_boot_as(SAPPHIRE_RAPIDS);
    add_whole_machine_pmu("uncore_cha_0", "0", "events/clockticks");
    add_whole_machine_pmu("uncore_cha_1", "0", "events/clockticks");
    hwtally_close(started("clockticks"));

    add_whole_machine_pmu("uncore_imc_0", "0", "events/clockticks");
    assert_open_fails("clockticks", EINVAL, "uncore_imc_0/clockticks/");
}

static void a_pmu_without_cpus_is_unavailable(void)
{
    fake_boot_as(ALDER_LAKE);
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
    fake_boot_as(SAPPHIRE_RAPIDS_VM);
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
    fake_boot_as(ALDER_LAKE);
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
    fake_boot_as(SKYLAKE);
    fake.may_not_count_cpus = true;
    fake_file("/proc/sys/kernel/perf_event_paranoid", "2");
    expect_reason("topdown-total-slots", "lower it to 0", "security module");
}

static void an_unknown_vendor_name_gets_the_nearest_ones(void)
{
    need_perf();
    setenv("LIBPFM_FORCE_PMU", "amd64_fam19h_zen4", 1);
    fake_boot_as(ZEN_4);
    assert_open_fails("ex_ret_brn_misp", ENOENT, "RETIRED_BRANCH_INSTRUCTIONS_MISPREDICTED");
    assert_open_fails("ex_ret_ops", ENOENT, "RETIRED_OPS");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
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
    };
    return run_all(argc, argv, tests, COUNT_OF(tests));
}
