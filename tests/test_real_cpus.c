/* Counts on made-up machines with the shapes of real ones: core types, and counters that others hold. */
#include "on_fake.h"
#include "proofs.h"
#include "report.h"

#include <hwtally_bench.h>
#include <sched.h>

enum { CALL_NS = 700 };

/* The library's system calls take time, as they do on a real machine. */
static void boot(enum shape shape, bool user_access)
{
    fake_boot_as(shape);
    fake.user_access = user_access;
    fake.call_ns = CALL_NS;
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

static const struct fake_event *event_on_the_counter(void)
{
    const struct fake_event *event = fake.events;
    while (!event->open || !event->active || event->is_software)
        event++;
    return event;
}

/* The groups change places just before each batch's last read, so one of them counts only that read. */
HWTALLY_BENCH(until_the_tick)
{
    while (hwtally_bench_loop(bench)) {
        const struct fake_event *first = event_on_the_counter();
        while (event_on_the_counter() == first)
            fake_run(CALL_NS);
    }
}

static void a_batch_is_never_estimated_from_the_harness_alone(void)
{
    need_perf();
    fake_boot(1);
    fake.now = MILLISECONDS;
    fake.call_ns = CALL_NS;

    char path[64];
    snprintf(path, sizeof path, "/tmp/hwtally-batches-%d.json", getpid());
    char *arguments[] = {(char[]){"program"},
                         (char[]){"-er1:u,r2:u"},
                         (char[]){"--iterations=1"},
                         (char[]){"-o"},
                         path,
                         nullptr};
    assert_int_equal(hwtally_bench_main((int)COUNT_OF(arguments) - 1, arguments), 0);
    json_object *report = json_object_from_file(path);
    unlink(path);

    json_object *result = result_named(report, "until_the_tick");
    assert_in_range(number_of(event_named(result, "r1:u"), "value"), TICK * 95 / 100, TICK);
    assert_in_range(number_of(event_named(result, "r2:u"), "value"), TICK * 95 / 100, TICK);
    json_object_put(report);
}

static void doctors_proofs_are_exact_on_every_machine(void)
{
    need_perf();
    for (enum shape shape = 0; shape < SHAPES; shape++) {
        boot(shape, true);
        fake.now = MILLISECONDS;
        struct pool pool = {};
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
        ISOLATED(a_batch_is_never_estimated_from_the_harness_alone),
        ISOLATED(doctors_proofs_are_exact_on_every_machine),
    };
    return run_all(argc, argv, tests, COUNT_OF(tests));
}
