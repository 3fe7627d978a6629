/* hwtally doctor: what can be counted here. Each check opens what a user would open, so it finds what they
 * would find. Then the proofs show that the counts are right. */
#include "commands.h"

#include "event/vendor.h"
#include "format/figure_text.h"
#include "format/tree.h"
#include "proofs.h"
#include "quoting.h"
#include "set/set.h"
#include "sys/clock.h"
#include "sys/process.h"
#include "sys/register.h"
#include "sys/sim_tool.h"

#include <math.h>
#include <stdlib.h>

struct check {
    const char *name;
    bool works;
    const char *detail;
    const char *cause;
    const char *fix;
};

struct findings {
    struct pool *pool;
    struct machine machine;
    bool has_paranoid_level;
    int paranoid_level;
    bool has_software_events;

    const char *read_path;
    bool has_read_time;
    double read_ns;
    double clock_ns;

    struct check *checks;
    size_t check_count;
    struct proofs proofs;
};

static const char help[] =
    "Usage: hwtally doctor [OPTION...]\n"
    "Says what can be counted here by this user, why the rest cannot, and the smallest fix.\n"
    "Then it counts work of known size through every way of reading, and shows expected beside "
    "counted.\n\n" OUTPUT_HELP
    "\nExit status: 0 if the counts are right, 1 if one is wrong, and 2 on an error.\n";

static const struct option words[] = {OUTPUT_OPTIONS, {}};

/* A diagnosis with no cause means that it works. */
static void add_check(struct findings *findings, const char *name, const char *if_it_works,
                      struct diagnosis diagnosis)
{
    struct check *check = POOL_APPEND(findings->pool, findings->checks, findings->check_count);
    if (!check)
        return;

    check->name = name;
    check->works = !diagnosis.cause;
    check->detail = hwt_pool_copy(findings->pool, check->works ? if_it_works : diagnosis.reason);
    check->cause = diagnosis.cause;
    check->fix = hwt_pool_copy(findings->pool, diagnosis.command);
}

static void add_failure_to_open(struct findings *findings, const char *name, const hwtally_error *error)
{
    struct diagnosis diagnosis = hwt_diagnosis(error->code == EMFILE ? CAUSE_DESCRIPTORS : CAUSE_REFUSED);
    diagnosis.reason = error->message;
    add_check(findings, name, nullptr, diagnosis);
}

/* True if all of the events can be counted. If not, the check gives the reason for the first that cannot. */
static bool check_events(struct findings *findings, const char *name, const char *events,
                         hwtally_options options, const char *if_it_works)
{
    hwtally_counters *set = nullptr;
    hwtally_error error;
    if (hwt_set_plan_and_open(events, &options, CAUSE_NONE, &set, &error) < 0) {
        add_failure_to_open(findings, name, &error);
        return false;
    }

    struct diagnosis diagnosis = {};
    for (size_t slot = 0; slot < hwt_set_size(set) && !diagnosis.cause; slot++)
        diagnosis = hwt_set_outcome(set, slot)->diagnosis;
    if (hwt_set_outcome(set, 0)->mode == MODE_USER)
        if_it_works = hwt_pool_text(findings->pool, "%s, in user mode only", if_it_works);
    add_check(findings, name, if_it_works, diagnosis);

    hwt_set_close(set, false);
    return !diagnosis.cause;
}

enum timed_call { READ_THE_CLOCK, READ_THE_SET };

/* The nanoseconds that one call takes in the fastest of several rounds, to one decimal place. */
static double best_time(enum timed_call call, hwtally_counters *set)
{
    constexpr int CALLS_IN_A_ROUND = 200;
    enum { ROUNDS = 20, MOST_EVENTS = 16 };
    hwtally_value values[MOST_EVENTS];
    double best = INFINITY;

    for (int round = 0; round < ROUNDS; round++) {
        uint64_t start = hwt_sys_now();
        for (int i = 0; i < CALLS_IN_A_ROUND; i++) {
            if (call == READ_THE_SET)
                hwtally_read(set, values, LENGTH(values));
            else
                hwt_sys_now();
        }
        best = fmin(best, (double)(hwt_sys_now() - start) / CALLS_IN_A_ROUND);
    }

    return round(best * 10) / 10;
}

static struct diagnosis why_reads_are_slow(const struct plan *plan, const struct read_path *path)
{
    if (!plan->fast_reads)
        return (struct diagnosis){"switched-off", "HWTALLY_FAST_READ is 0", "unset HWTALLY_FAST_READ"};
    if (path->refusal == -EPERM)
        return hwt_diagnosis(CAUSE_LOCKED_MEMORY);
    if (plan->access == ACCESS_NONE)
        return (struct diagnosis){"no-perf", "without perf_event_open, every read calls getrusage", nullptr};
    if (!path->has_tripwire)
        return (struct diagnosis){
            "no-tripwire", "this kernel does not signal software events as the fast path needs", nullptr};
    if (path->hardware_needs_system_call && plan->spans_core_types && SYS_REGISTER_REQUEST != 0)
        return (struct diagnosis){
            "core-types", "Arm does not let a thread that may change core type read its registers", nullptr};
    return hwt_diagnosis(path->hardware_needs_system_call ? CAUSE_NO_USER_ACCESS : CAUSE_NONE);
}

static void check_reads(struct findings *findings)
{
    hwtally_error error;
    hwtally_counters *set = hwtally_open(nullptr, HWTALLY_THREAD, &error);
    findings->clock_ns = best_time(READ_THE_CLOCK, nullptr);
    if (!set) {
        findings->read_path = "none";
        add_failure_to_open(findings, "fast reads", &error);
        return;
    }

    hwtally_start(set);
    findings->read_ns = best_time(READ_THE_SET, set);
    findings->has_read_time = true;

    struct read_path path = hwt_set_read_path(set);
    findings->read_path = hwt_pool_copy(findings->pool, path.text);
    add_check(findings, "fast reads", "a thread reads its own counters without a system call",
              why_reads_are_slow(hwt_set_plan(set), &path));
    hwtally_close(set);
}

static void check_simulator(struct findings *findings)
{
    bool found = hwt_sys_find_sim_tool(findings->pool) != nullptr;
    add_check(findings, "simulation", "--sim counts on a simulated PMU",
              hwt_diagnosis(found ? CAUSE_NONE : CAUSE_NO_VALGRIND));
}

static enum cause why_no_vendor_names(void)
{
    if (!hwt_vendor_names_available())
        return CAUSE_NO_LIBPFM;
    return hwt_vendor_knows_cpu() ? CAUSE_NONE : CAUSE_LIBPFM_LACKS_CPU;
}

static void run_checks(struct findings *findings)
{
    const hwtally_options thread = {};
    findings->machine = hwt_sys_machine(findings->pool);
    findings->has_paranoid_level = hwt_paranoid_level(&findings->paranoid_level);

    /* getrusage can stand in for the other two but not for alignment faults, so those show whether
     * perf_event_open itself works. */
    findings->has_software_events =
        check_events(findings, "software events", "page-faults,task-clock,alignment-faults", thread,
                     "CPU time and page faults");
    check_events(findings, "kernel events", "cpu-migrations", (hwtally_options){.scope = HWTALLY_PROCESS},
                 "counts include the kernel's work");

    bool has_hardware =
        check_events(findings, "hardware counters", "cycles,instructions", thread, "cycles and instructions");
    if (has_hardware)
        add_check(findings, "vendor events", "libpfm4 is installed, and knows this CPU",
                  hwt_diagnosis(why_no_vendor_names()));

    check_events(findings, "tracepoints", "sched:sched_switch", thread, "tracefs is mounted and readable");
    check_events(findings, "CPUs and cgroups", "cpu-clock", (hwtally_options){.cpus = "all"},
                 "-a, -C and -G");
    check_reads(findings);
    findings->proofs = hwt_prove_counts(findings->pool);
    check_simulator(findings);
}

/* A fix may be several commands joined by "&&". Each gets a row, so that none is wrapped and each can be
 * copied. */
static void lay_out_fix(struct page *page, const char *fix)
{
    for (const char *rest = fix; rest;) {
        bool first = rest == fix;
        const char *command = hwt_next_field(&page->pool, &rest, '&');
        if (!*command)
            continue;

        hwt_page_cell(page, TONE_PLAIN, "");
        hwt_page_cell(page, TONE_FAINT, first ? "fix:" : "");
        hwt_page_cell(page, TONE_STRONG, command);
    }
}

static const char *describe_machine(const struct findings *findings, struct pool *pool)
{
    const char *text = hwt_pool_text(pool, "hwtally " HWTALLY_VERSION " on %s, Linux %s",
                                     findings->machine.cpu, findings->machine.kernel);
    if (findings->has_paranoid_level)
        text = hwt_pool_text(pool, "%s, perf_event_paranoid %d", text, findings->paranoid_level);
    return text;
}

static size_t count_failures(struct proofs proofs)
{
    size_t failures = 0;
    for (size_t i = 0; i < proofs.count; i++)
        failures += !proofs.items[i].passes;
    return failures;
}

static const char *counted_text(struct pool *pool, const struct proof *proof)
{
    struct figure figure = {
        .quantity.dimension = DIMENSION_COUNT, .status = (uint8_t)proof->status, .value = proof->counted};
    return hwt_has_value(&figure) ? hwt_figure_text(pool, &figure) : hwt_status_names[proof->status];
}

static void lay_out_proofs(struct page *page, struct proofs proofs)
{
    struct pool *pool = &page->pool;
    hwt_page_grid(page);
    hwt_page_column(page, "event", ALIGN_LEFT);
    hwt_page_column(page, "way", ALIGN_LEFT);
    hwt_page_column(page, "interval", ALIGN_LEFT);
    hwt_page_column(page, "expected", ALIGN_RIGHT);
    hwt_page_column(page, "counted", ALIGN_RIGHT);
    hwt_page_column(page, "right", ALIGN_LEFT);

    for (const struct proof *proof = proofs.items; proof < END_OF(proofs.items, proofs.count); proof++) {
        hwt_page_cell(page, TONE_PLAIN, proof->event);
        hwt_page_cell(page, TONE_PLAIN, proof->way);
        hwt_page_cell(page, TONE_PLAIN, proof->when);
        hwt_page_cell(
            page, TONE_PLAIN,
            hwt_pool_text(pool, "%s%s", proof->is_limit ? "<=" : "", hwt_number_text(pool, proof->expected)));
        hwt_page_cell(page, TONE_STRONG, counted_text(pool, proof));
        hwt_page_cell(page, proof->passes ? TONE_GOOD : TONE_BAD, proof->passes ? "yes" : "NO");
    }

    size_t failures = count_failures(proofs);
    if (failures)
        hwt_page_note(page, TONE_BAD,
                      hwt_pool_text(pool,
                                    "%zu of %zu counts are wrong. Unless another program is holding the "
                                    "counters, please report this as a bug, with all of this output.",
                                    failures, proofs.count));
}

static void put_proof(struct tree *tree, json_object *object, const struct proof *proof)
{
    hwt_put_text(tree, object, "event", proof->event);
    hwt_put_text(tree, object, "way", proof->way);
    hwt_put_text(tree, object, "interval", proof->when);
    hwt_put_number(tree, object, proof->is_limit ? "at_most" : "expected", proof->expected);
    if (!proof->is_limit)
        hwt_put_number(tree, object, "tolerance", proof->tolerance);

    hwt_put_number(tree, object, "counted",
                   proof->status > HWTALLY_NOT_COUNTED ? (long double)proof->counted : NAN);
    hwt_put_text(tree, object, "status", hwt_status_names[proof->status]);
    hwt_put_flag(tree, object, "passes", proof->passes);
}

static void lay_out(const void *subject, struct page *page)
{
    const struct findings *findings = subject;
    hwt_page_heading(page, describe_machine(findings, &page->pool));

    hwt_page_grid(page);
    hwt_page_column(page, "check", ALIGN_LEFT);
    hwt_page_column(page, "works", ALIGN_LEFT);
    hwt_page_column(page, "detail", ALIGN_LEFT);
    for (size_t i = 0; i < findings->check_count; i++) {
        const struct check *check = &findings->checks[i];
        hwt_page_cell(page, TONE_PLAIN, check->name);
        hwt_page_cell(page, check->works ? TONE_GOOD : TONE_WARNING, check->works ? "yes" : "no");
        hwt_page_cell(page, TONE_PLAIN, check->detail);
        lay_out_fix(page, check->fix);
    }

    if (!findings->has_software_events)
        hwt_page_note(page, TONE_PLAIN,
                      "CPU time, page faults and context switches still come from getrusage.");
    if (findings->has_read_time) {
        const char *note = hwt_pool_text(
            &page->pool, "Read path: %s. A read of @default takes %.0f ns; clock_gettime takes %.0f ns.",
            findings->read_path, findings->read_ns, findings->clock_ns);
        hwt_page_note(page, TONE_PLAIN, note);
    }

    if (findings->proofs.count)
        lay_out_proofs(page, findings->proofs);
}

static void put_head(const void *subject, struct tree *tree, json_object *object)
{
    const struct findings *findings = subject;
    hwt_put_format(tree, object, "hwtally-doctor");
    hwt_put_machine(tree, hwt_put_object(tree, object, "machine"), &findings->machine);
    hwt_put_number(tree, object, "paranoid",
                   findings->has_paranoid_level ? (double)findings->paranoid_level : NAN);
    hwt_put_number(tree, object, "descriptor_limit", hwt_sys_descriptor_limit());
    hwt_put_text(tree, object, "read_path", findings->read_path);
    hwt_put_number(tree, object, "read_ns", findings->has_read_time ? findings->read_ns : NAN);
    hwt_put_number(tree, object, "clock_ns", findings->clock_ns);
    hwt_put_text(tree, object, "hwtally", HWTALLY_VERSION);

    json_object *proofs = hwt_put_array(tree, object, "proofs");
    for (size_t i = 0; i < findings->proofs.count; i++)
        put_proof(tree, hwt_put_object(tree, proofs, nullptr), &findings->proofs.items[i]);
}

static void put_check(const void *subject, size_t index, struct tree *tree, json_object *object)
{
    const struct check *check = &((const struct findings *)subject)->checks[index];
    hwt_put_text(tree, object, "name", check->name);
    hwt_put_flag(tree, object, "works", check->works);
    hwt_put_text(tree, object, "detail", check->detail);
    hwt_put_text(tree, object, "cause", check->cause);
    hwt_put_text(tree, object, "fix", check->fix);
}

static int run(void *state, struct options *options, char **operands, size_t count)
{
    struct findings *findings = state;
    if (count)
        return FAIL(&options->error, EINVAL, "doctor takes no operands, but was given '%.100s'", operands[0]);

    findings->pool = &options->pool;
    run_checks(findings);
    if (options->pool.failed)
        return OUT_OF_MEMORY(&options->error);

    struct view view = {.subject = findings,
                        .lay_out = lay_out,
                        .head = put_head,
                        .list_key = "checks",
                        .item_count = findings->check_count,
                        .item = put_check};
    int result = hwt_output_write(&options->output, &view, &options->error);
    if (result < 0)
        return result;
    return count_failures(findings->proofs) ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct subcommand doctor_command = {
    .name = "doctor",
    .summary = "what works here and how to fix the rest, and a proof of the counts",
    .syntax = {.letters = ":o:h", .words = words, .help = help},
    .state_size = sizeof(struct findings),
    .failure_status = EXIT_TROUBLE,
    .run = run,
};
