/* Top-down on every made-up machine. The test chooses the shares, and sets each event's rate from the
 * vendor's own description of it. A command, a region and a benchmark must then each report those shares, or
 * why they cannot. */
#include "on_fake.h"
#include "report.h"

#include <hwtally_bench.h>
#include <math.h>

int command_main(int argc, char **argv);

/* Fractions of the slots. Each of the second four is a part of one of the first four. */
struct shares {
    double frontend, speculation, backend, retiring;
    double latency, mispredicts, memory, heavy;
};

static const struct shares on_big = {0.22, 0.08, 0.40, 0.30, 0.15, 0.06, 0.31, 0.04};
static const struct shares on_small = {0.10, 0.15, 0.25, 0.50, 0.07, 0.11, 0.20, 0};

/* On Zen, the sibling thread takes a tenth of the slots. */
static const struct shares on_zen = {0.22, 0.08, 0.30, 0.30, 0.15, 0.06, 0.21, 0.04};

#define CYCLES 2.5 /* in a nanosecond */

static void set_rates(int core, const struct fake_rate *rates, size_t count)
{
    for (size_t i = 0; i < count; i++)
        fake_set_rate(core, rates[i].code, rates[i].per_ns);
}

#define SET_RATES(core, ...)                                                                                 \
    set_rates(core, (const struct fake_rate[]){__VA_ARGS__},                                                 \
              COUNT_OF(((const struct fake_rate[]){__VA_ARGS__})))

static void work_on_golden_cove(struct shares is)
{
    double slots = 6 * CYCLES;
    SET_RATES(BIG_CORE, {0x0400, slots}, {0x8000, slots * is.retiring}, {0x8100, slots * is.speculation},
              {0x8200, slots * is.frontend}, {0x8300, slots * is.backend}, {0x8400, slots * is.heavy},
              {0x8500, slots * is.mispredicts}, {0x8600, slots * is.latency}, {0x8700, slots * is.memory},
              {0x01a4, slots}, {0x019c, slots * is.frontend}, {0x02a4, slots * is.backend},
              {0x02c2, slots * is.retiring}, {0x0600019c, CYCLES * is.latency},
              {0x08a4, slots * is.mispredicts}, {0x10a4, slots * is.memory}, {0x01c2, slots * is.heavy});
}

static void work_on_gracemont(struct shares is)
{
    double slots = 5 * CYCLES;
    SET_RATES(SMALL_CORE, {0xc2, slots * is.retiring}, {0x73, slots * is.speculation},
              {0x71, slots * is.frontend}, {0x74, slots * is.backend}, {0x7271, slots * is.latency},
              {0x0473, slots * is.mispredicts}, {0x0174, slots * (is.backend - is.memory)});
}

/* A thread has all four slots of a cycle while it is alone on its core, and otherwise two. A quarter of the
 * bad speculation is cycles of recovery. */
static void work_on_skylake(struct shares is, double alone)
{
    double slots_in_cycle = 2 + 2 * alone;
    double slots = slots_in_cycle * CYCLES;
    double recovery = slots * is.speculation / 4 / slots_in_cycle;
    SET_RATES(BIG_CORE, {0x3c, CYCLES}, {0x019c, slots * is.frontend}, {0x02c2, slots * is.retiring},
              {0x010e, slots * (is.retiring + is.speculation * 3 / 4)}, {0x0100010d, recovery},
              {0x0120010d, recovery}, {0x013c, 0.025}, {0x023c, 0.025 * alone});
}

static void work_on_zen(struct shares is, unsigned width)
{
    double slots = width * CYCLES;
    uint64_t empty_cycles = 0x1000001a0 | (uint64_t)width << 24;
    uint64_t restarts = width == 6 ? 0x96 : 0x019f;
    SET_RATES(BIG_CORE, {0x76, CYCLES}, {0x1000001a0, slots * is.frontend}, {0x100001ea0, slots * is.backend},
              {0xc1, slots * is.retiring}, {0x07aa, slots * (is.retiring + is.speculation)},
              {empty_cycles, CYCLES * is.latency}, {0xc3, is.mispredicts},
              {restarts, is.speculation - is.mispredicts}, {0xa2d6, is.memory}, {0x02d6, is.backend},
              {0x1000000c2, slots * is.heavy});
}

/* Each mispredict stalls the front end and the back end for that many cycles, which belong to bad
 * speculation. */
static void work_on_neoverse(struct shares is, double width, double front_cycles, double back_cycles,
                             double erratum)
{
    double slots = width * CYCLES;
    double mispredicts = 0.01 * CYCLES;
    double front_flush = width * front_cycles * mispredicts;
    double back_flush = width * back_cycles * mispredicts;
    SET_RATES(BIG_CORE, {0x11, CYCLES}, {0x10, mispredicts}, {0x8162, front_cycles * mispredicts},
              {0x3e, slots * is.frontend + front_flush + erratum * CYCLES},
              {0x3d, slots * is.backend + back_flush}, {0x3a, slots * is.retiring},
              {0x3b, slots * (is.retiring + is.speculation) - front_flush - back_flush}, {0x23, is.frontend},
              {0x8158, is.latency}, {0x8160, is.frontend - is.latency}, {0x24, is.backend},
              {0x8164, is.memory}, {0x816a, is.backend - is.memory});
}

static void boot_with_work(enum shape shape)
{
    need_perf();
    fake_boot_as(shape);
    fake.now = MILLISECONDS;
    fake.user_access = true;

    if (shape == SKYLAKE || shape == SKYLAKE_WITHOUT_SMT)
        work_on_skylake(on_big, shape == SKYLAKE ? 0.6 : 1);
    if (shape >= ICE_LAKE && shape <= ALDER_LAKE)
        work_on_golden_cove(on_big);
    if (shape == ALDER_LAKE)
        work_on_gracemont(on_small);
    if (shape == ZEN_4 || shape == ZEN_5)
        work_on_zen(on_zen, shape == ZEN_4 ? 6 : 8);
    if (shape == NEOVERSE_V1)
        work_on_neoverse(on_big, 8, 4, 0, 0);
    if (shape == NEOVERSE_N2)
        work_on_neoverse(on_big, 5, 1, 3, 1);
    if (shape == NEOVERSE_V3)
        work_on_neoverse(on_big, 10, 2, 0, 0);
}

/* Three quarters of the time on the big core, and the rest on the small one if there is one. */
static void work_for(uint64_t time)
{
    fake_move_to(BIG_CORE);
    fake_run(time * 3 / 4);
    if (fake.pmu_count > 1)
        fake_move_to(SMALL_CORE);
    fake_run(time / 4);
}

static void work(void)
{
    work_for(400 * TICK);
}

HWTALLY_BENCH(benchmark)
{
    while (hwtally_bench_loop(bench))
        work_for(4 * TICK);
}

enum interface { AS_COMMAND, AS_REGION, AS_BENCHMARK, INTERFACES };

static const char *const result_names[] = {"true", "region", "benchmark"};
static enum interface interface;
static const char *metrics_asked = "topdown2";
static char path[64];

static int run_main(int (*main_function)(int, char **), const char *const *words, size_t count)
{
    char *arguments[12] = {};
    memcpy(arguments, words, count * sizeof *words);
    return main_function((int)count, arguments);
}

#define RUN_MAIN(function, ...)                                                                              \
    run_main(function, (const char *const[]){__VA_ARGS__}, COUNT_OF(((const char *const[]){__VA_ARGS__})))

static void measure_in_child(void)
{
    fake.command = work;
    if (interface == AS_COMMAND)
        assert_int_equal(RUN_MAIN(command_main, "hwtally", "stat", "-M", metrics_asked, "-o", path, "true"),
                         0);
    if (interface == AS_BENCHMARK)
        assert_int_equal(RUN_MAIN(hwtally_bench_main, "program", "-M", metrics_asked, "--time=4", "-o", path),
                         0);
    if (interface != AS_REGION)
        return;

    /* The session begins after the region, so that the two do not take turns on the counters. */
    setenv("HWTALLY_METRICS", metrics_asked, 1);
    hwtally_session_options options = {.size = sizeof options, .output = path};
    assert_int_equal(hwtally_session_configure(&options, nullptr), 0);
    hwtally_region_begin("region");
    work();
    hwtally_region_end("region");
    hwtally_session_start();
    assert_int_equal(hwtally_session_end(), 0);
}

/* Gives the result, which lives until the next one. */
static json_object *measure(enum interface chosen)
{
    static json_object *report;
    interface = chosen;
    snprintf(path, sizeof path, "/tmp/hwtally-topdown-%d.json", getpid());
    wait_for_success(start_child(measure_in_child));

    json_object_put(report);
    report = json_object_from_file(path);
    unlink(path);
    json_object *result = result_named(report, result_names[chosen]);
    assert_non_null(json_object_object_get(event_named(result, "page-faults"), "value"));
    return result;
}

/* Within 1% of the share itself. */
static void expect_share(json_object *result, const char *core_type, const char *name, double share)
{
    char whole[64];
    snprintf(whole, sizeof whole, "%s%s", core_type, name);
    double percent = json_object_get_double(field(metric_named(result, whole), "value"));
    if (fabs(percent - 100 * share) > share)
        fail_msg("%s of the %s is %g%%, not %g%%", whole, result_names[interface], percent, 100 * share);
}

static void expect_level_1(json_object *result, const char *core_type, struct shares is)
{
    expect_share(result, core_type, "frontend-bound", is.frontend);
    expect_share(result, core_type, "bad-speculation", is.speculation);
    expect_share(result, core_type, "backend-bound", is.backend);
    expect_share(result, core_type, "retiring", is.retiring);
}

static void expect_level_2(json_object *result, const char *core_type, struct shares is)
{
    expect_share(result, core_type, "fetch-latency", is.latency);
    expect_share(result, core_type, "fetch-bandwidth", is.frontend - is.latency);
    expect_share(result, core_type, "branch-mispredicts", is.mispredicts);
    expect_share(result, core_type, "machine-clears", is.speculation - is.mispredicts);
    expect_share(result, core_type, "core-bound", is.backend - is.memory);
    expect_share(result, core_type, is.heavy > 0 ? "memory-bound" : "resource-bound", is.memory);
    if (is.heavy > 0) {
        expect_share(result, core_type, "heavy-operations", is.heavy);
        expect_share(result, core_type, "light-operations", is.retiring - is.heavy);
    }
}

static void expect_no_value(json_object *result, const char *name, const char *part_of_reason)
{
    json_object *metric = metric_named(result, name);
    assert_null(json_object_object_get(metric, "value"));
    assert_holds(text_of(metric, "reason"), part_of_reason);
}

static void both_levels_are_right(void)
{
    static const enum shape shapes[] = {SAPPHIRE_RAPIDS, SAPPHIRE_RAPIDS_VM, ZEN_4, ZEN_5};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        bool is_zen = shapes[i] == ZEN_4 || shapes[i] == ZEN_5;
        boot_with_work(shapes[i]);
        for (enum interface way = AS_COMMAND; way < INTERFACES; way++) {
            json_object *result = measure(way);
            expect_level_1(result, "", is_zen ? on_zen : on_big);
            expect_level_2(result, "", is_zen ? on_zen : on_big);
            if (is_zen)
                expect_share(result, "", "smt-contention", 0.10);
        }
    }
}

static void each_core_type_stands_apart(void)
{
    boot_with_work(ALDER_LAKE);
    for (enum interface way = AS_COMMAND; way < INTERFACES; way++) {
        json_object *result = measure(way);
        expect_level_1(result, "cpu_core.", on_big);
        expect_level_2(result, "cpu_core.", on_big);
        expect_level_1(result, "cpu_atom.", on_small);
        expect_level_2(result, "cpu_atom.", on_small);
        assert_string_equal(text_of(metric_named(result, "cpu_core.retiring"), "status"), "counted");
        assert_string_equal(text_of(metric_named(result, "cpu_atom.core-bound"), "parent"),
                            "cpu_atom.backend-bound");
    }
}

static void neoverse_v3_divides_its_stalls(void)
{
    boot_with_work(NEOVERSE_V3);
    for (enum interface way = AS_COMMAND; way < INTERFACES; way++) {
        json_object *result = measure(way);
        expect_level_1(result, "", on_big);
        expect_share(result, "", "fetch-memory-bound", on_big.latency);
        expect_share(result, "", "fetch-core-bound", on_big.frontend - on_big.latency);
        expect_share(result, "", "memory-bound", on_big.memory);
        expect_share(result, "", "core-bound", on_big.backend - on_big.memory);
    }
}

static void level_1_is_right_where_there_is_no_level_2(void)
{
    static const enum shape shapes[] = {SKYLAKE, SKYLAKE_WITHOUT_SMT, ICE_LAKE, NEOVERSE_V1, NEOVERSE_N2};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        boot_with_work(shapes[i]);
        for (enum interface way = AS_COMMAND; way < INTERFACES; way++) {
            json_object *result = measure(way);
            expect_level_1(result, "", on_big);
            expect_no_value(result, "topdown2", "level 2");
        }
    }
}

static void level_1_is_never_multiplexed_where_it_fits(void)
{
    static const enum shape shapes[] = {SKYLAKE_WITHOUT_SMT, SAPPHIRE_RAPIDS, SAPPHIRE_RAPIDS_VM, ZEN_4,
                                        NEOVERSE_V1};
    metrics_asked = "topdown";
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        boot_with_work(shapes[i]);
        json_object *result = measure(AS_COMMAND);
        assert_lacks(json_object_to_json_string(result), "estimated");
        assert_lacks(json_object_to_json_string(result), "branch-misses");
        expect_share(result, "", "retiring", on_big.retiring);
    }
}

static void the_others_say_why_they_cannot(void)
{
    static const enum shape shapes[] = {ZEN_3, NEOVERSE_N1, BIG_LITTLE};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        boot_with_work(shapes[i]);
        const char *name = shapes[i] == BIG_LITTLE ? "armv8_cortex_a53.topdown2" : "topdown2";
        for (enum interface way = AS_COMMAND; way < INTERFACES; way++)
            expect_no_value(measure(way), name, "does not count issue slots");
    }
}

static void with_smt_an_ordinary_user_gets_half_of_skylakes_shares(void)
{
    boot_with_work(SKYLAKE);
    fake.may_not_count_cpus = true;
    fake_file("/proc/sys/kernel/perf_event_paranoid", "2");

    json_object *result = measure(AS_COMMAND);
    expect_share(result, "", "frontend-bound", on_big.frontend);
    expect_share(result, "", "retiring", on_big.retiring);
    expect_no_value(result, "bad-speculation", "lower it to 0");
    expect_no_value(result, "backend-bound", "lower it to 0");
}

static void events_that_a_hypervisor_filters_give_no_shares(void)
{
    boot_with_work(ZEN_4);
    SET_RATES(BIG_CORE, {0x1000001a0, 0}, {0x100001ea0, 0});
    expect_no_value(measure(AS_COMMAND), "smt-contention", "hypervisor");

    boot_with_work(SAPPHIRE_RAPIDS_VM);
    SET_RATES(BIG_CORE, {0x019c, 0}, {0x02a4, 0});
    expect_no_value(measure(AS_COMMAND), "bad-speculation", "hypervisor");
}

static void a_formulas_events_share_a_group_and_its_status_is_their_weakest(void)
{
    fake_boot(3);
    fake.now = MILLISECONDS;
    metrics_asked = "a=r1 / r2,b=(r3 + r4) / r5,c=r1 / page-faults";
    need_perf();

    json_object *result = measure(AS_COMMAND);
    assert_string_equal(text_of(metric_named(result, "a"), "status"), "estimated");
    assert_string_equal(text_of(metric_named(result, "c"), "status"), "estimated");
    expect_share(result, "", "b", 0.02);
    assert_int_equal(json_object_get_double(field(event_named(result, "r3"), "coverage")) * 100, 50);
    assert_int_equal(json_object_get_double(field(event_named(result, "r5"), "coverage")) * 100, 50);
}

static void stay_on_the_big_core(void)
{
    fake_run(100 * TICK);
}

static void measure_and_render(void)
{
    fake.command = stay_on_the_big_core;
    assert_int_equal(RUN_MAIN(command_main, "hwtally", "stat", "-M", "topdown2", "-o", path, "true"), 0);

    /* The saved file is rendered on another machine. */
    fake_boot(0);
    assert_int_equal(RUN_MAIN(command_main, "hwtally", "report", path, "--format=table", "-o", path), 0);
}

static void a_saved_table_shows_a_tree_of_the_core_types_that_ran(void)
{
    boot_with_work(ALDER_LAKE);
    snprintf(path, sizeof path, "/tmp/hwtally-topdown-%d.json", getpid());
    wait_for_success(start_child(measure_and_render));

    char table[8192] = "";
    FILE *file = fopen(path, "re");
    assert_true(file && fread(table, 1, sizeof table - 1, file) > 0);
    fclose(file); // NOLINT(clang-analyzer-unix.Stream): a failed assertion does not return
    unlink(path);
    assert_holds(table, "\ncpu_core\n"
                        "  frontend-bound        22.00%  ######\n"
                        "    fetch-latency       15.00%  ####\n"
                        "    fetch-bandwidth      7.00%  ##\n"
                        "  bad-speculation        8.00%  ##\n");
    assert_lacks(table, "\ncpu_atom\n");
    assert_holds(table, "Not counted: cpu_atom.frontend-bound");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ISOLATED(both_levels_are_right),
        ISOLATED(each_core_type_stands_apart),
        ISOLATED(neoverse_v3_divides_its_stalls),
        ISOLATED(level_1_is_right_where_there_is_no_level_2),
        ISOLATED(level_1_is_never_multiplexed_where_it_fits),
        ISOLATED(the_others_say_why_they_cannot),
        ISOLATED(with_smt_an_ordinary_user_gets_half_of_skylakes_shares),
        ISOLATED(events_that_a_hypervisor_filters_give_no_shares),
        ISOLATED(a_formulas_events_share_a_group_and_its_status_is_their_weakest),
        ISOLATED(a_saved_table_shows_a_tree_of_the_core_types_that_ran),
    };
    return run_all(argc, argv, tests, COUNT_OF(tests));
}
