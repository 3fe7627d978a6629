/* hwtally doctor. Each check opens what a user would open, so it finds what they would find. */
#include "commands.h"

#include "event/vendor.h"
#include "format/tree.h"
#include "quoting.h"
#include "set/set.h"
#include "sys/clock.h"
#include "sys/process.h"

#include <math.h>

struct check {
    const char *name;
    bool works;
    const char *detail;
    const char *cause;
    const char *fix;
};

struct examination {
    struct pool *pool;
    struct machine machine;
    bool has_paranoid_level;
    int paranoid_level;
    const char *read_path;
    double read_ns;
    double clock_ns;
    struct check *checks;
    size_t count;
};

static const char help[] =
    "Usage: hwtally doctor [OPTION...]\n"
    "Says what can be counted here by this user, why the rest cannot, and the smallest fix.\n\n" OUTPUT_HELP;

static void add_check(struct examination *exam, const char *name, const char *if_it_works,
                      struct diagnosis diagnosis)
{
    struct check *check = POOL_APPEND(exam->pool, exam->checks, exam->count);
    if (check)
        *check = (struct check){name, !diagnosis.cause,
                                hwt_pool_copy(exam->pool, diagnosis.cause ? diagnosis.reason : if_it_works),
                                diagnosis.cause, hwt_pool_copy(exam->pool, diagnosis.command)};
}

/* The check fails for the reason of the first event that is unavailable. */
static bool check_events(struct examination *exam, const char *name, const char *events,
                         hwtally_options options, const char *if_it_works)
{
    hwtally_counters *set = NULL;
    hwtally_error error;
    int result = hwt_set_plan_and_open(events, &options, CAUSE_NONE, &set, &error);
    struct diagnosis diagnosis = {0};
    if (result < 0) {
        diagnosis = hwt_diagnosis(result == -EMFILE ? CAUSE_DESCRIPTORS : CAUSE_REFUSED);
        diagnosis.reason = error.message;
    }
    for (size_t slot = 0; set && slot < hwt_set_size(set) && !diagnosis.cause; slot++)
        diagnosis = hwt_set_outcome(set, slot)->diagnosis;
    if (set && hwt_set_outcome(set, 0)->mode == MODE_USER)
        if_it_works = hwt_pool_text(exam->pool, "%s, in user mode only", if_it_works);
    add_check(exam, name, if_it_works, diagnosis);
    if (set)
        hwt_set_close(set, false);
    return !diagnosis.cause;
}

static double best_time(hwtally_counters *set)
{
    enum { ROUNDS = 20, READS = 200 };
    hwtally_value values[16];
    double best = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t start = hwt_sys_now();
        for (int i = 0; i < READS; i++)
            if (set)
                hwtally_read(set, values, LENGTH(values));
            else
                hwt_sys_now();
        best = fmin(best, (double)(hwt_sys_now() - start) / READS);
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
        return (struct diagnosis){"no-perf", "without perf_event_open, every read calls getrusage", NULL};
    if (!path->has_tripwire)
        return (struct diagnosis){"no-tripwire",
                                  "this kernel does not signal software events as the fast path needs", NULL};
    return hwt_diagnosis(path->hardware_needs_system_call ? CAUSE_NO_USER_ACCESS : CAUSE_NONE);
}

static void check_reads(struct examination *exam)
{
    hwtally_error error;
    hwtally_counters *set = hwtally_open(NULL, HWTALLY_THREAD, &error);
    exam->clock_ns = best_time(NULL);
    exam->read_ns = NAN;
    exam->read_path = "none";
    if (!set) {
        struct diagnosis diagnosis = hwt_diagnosis(error.code == EMFILE ? CAUSE_DESCRIPTORS : CAUSE_REFUSED);
        diagnosis.reason = error.message;
        add_check(exam, "fast reads", NULL, diagnosis);
        return;
    }
    hwtally_start(set);
    exam->read_ns = best_time(set);
    struct read_path path = hwt_set_read_path(set);
    exam->read_path = hwt_pool_copy(exam->pool, path.text);
    add_check(exam, "fast reads", "a thread reads its own counters without a system call",
              why_reads_are_slow(hwt_set_plan(set), &path));
    hwtally_close(set);
}

static void check_valgrind(struct examination *exam)
{
    struct command command = {.quiet = true};
    struct ending ending = {0};
    bool found = hwt_command_split(exam->pool, "valgrind --version", &command, NULL) == 0 &&
                 hwt_command_run(&command, NULL, NULL, &ending, NULL) == 0 && ending.status == 0;
    add_check(exam, "simulation", "--sim counts under Callgrind",
              hwt_diagnosis(found ? CAUSE_NONE : CAUSE_NO_VALGRIND));
}

static void examine(struct examination *exam)
{
    const hwtally_options thread = {0};
    exam->machine = hwt_sys_machine(exam->pool);
    exam->has_paranoid_level = hwt_paranoid_level(&exam->paranoid_level);
    /* Alignment faults have no stand-in, so they show whether perf itself works. */
    check_events(exam, "software events", "page-faults,task-clock,alignment-faults", thread,
                 "CPU time and page faults");
    check_events(exam, "kernel events", "cpu-migrations", (hwtally_options){.scope = HWTALLY_PROCESS},
                 "counts include the kernel's work");
    bool has_hardware =
        check_events(exam, "hardware counters", "cycles,instructions", thread, "cycles and instructions");
    if (has_hardware)
        add_check(exam, "vendor events", "libpfm4 is installed",
                  hwt_diagnosis(hwt_vendor_names_available() ? CAUSE_NONE : CAUSE_NO_LIBPFM));
    check_events(exam, "tracepoints", "sched:sched_switch", thread, "tracefs is mounted and readable");
    check_events(exam, "CPUs and cgroups", "cpu-clock", (hwtally_options){.cpus = "all"}, "-a, -C and -G");
    check_reads(exam);
    check_valgrind(exam);
}

/* A command to a line, so that none is wrapped and each can be copied. */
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

static void lay_out(const void *subject, struct page *page)
{
    const struct examination *exam = subject;
    struct pool *pool = &page->pool;
    hwt_page_heading(page,
                     hwt_pool_text(pool, "%s, Linux %s%s", exam->machine.cpu, exam->machine.kernel,
                                   exam->has_paranoid_level
                                       ? hwt_pool_text(pool, ", perf_event_paranoid %d", exam->paranoid_level)
                                       : ""));
    hwt_page_grid(page);
    hwt_page_column(page, "check", ALIGN_LEFT);
    hwt_page_column(page, "works", ALIGN_LEFT);
    hwt_page_column(page, "detail", ALIGN_LEFT);
    for (const struct check *check = exam->checks; check != END_OF(exam->checks, exam->count); check++) {
        hwt_page_cell(page, TONE_PLAIN, check->name);
        hwt_page_cell(page, check->works ? TONE_GOOD : TONE_WARNING, check->works ? "yes" : "no");
        hwt_page_cell(page, TONE_PLAIN, check->detail);
        lay_out_fix(page, check->fix);
    }
    if (!exam->checks[0].works)
        hwt_page_note(page, TONE_PLAIN,
                      "CPU time, page faults and context switches still come from getrusage.");
    if (!isnan(exam->read_ns))
        hwt_page_note(
            page, TONE_PLAIN,
            hwt_pool_text(pool,
                          "Read path: %s. A read of @default takes %.0f ns; clock_gettime takes %.0f ns.",
                          exam->read_path, exam->read_ns, exam->clock_ns));
}

static void put_head(const void *subject, struct tree *tree, json_object *object)
{
    const struct examination *exam = subject;
    hwt_put_format(tree, object, "hwtally-doctor");
    hwt_put_machine(tree, hwt_put_object(tree, object, "machine"), &exam->machine);
    hwt_put_number(tree, object, "paranoid", exam->has_paranoid_level ? (double)exam->paranoid_level : NAN);
    hwt_put_number(tree, object, "descriptor_limit", hwt_sys_descriptor_limit());
    hwt_put_text(tree, object, "read_path", exam->read_path);
    hwt_put_number(tree, object, "read_ns", exam->read_ns);
    hwt_put_number(tree, object, "clock_ns", exam->clock_ns);
}

static void put_check(const void *subject, size_t index, struct tree *tree, json_object *object)
{
    const struct check *check = &((const struct examination *)subject)->checks[index];
    hwt_put_text(tree, object, "name", check->name);
    hwt_put_flag(tree, object, "works", check->works);
    hwt_put_text(tree, object, "detail", check->detail);
    hwt_put_text(tree, object, "cause", check->cause);
    hwt_put_text(tree, object, "fix", check->fix);
}

static int run(void *state, struct options *options, char **operands, size_t count)
{
    struct examination *exam = state;
    if (count)
        return FAIL(&options->error, EINVAL, "doctor takes no operands, but was given '%.100s'", operands[0]);
    exam->pool = &options->pool;
    examine(exam);
    struct view view = {.subject = exam,
                        .lay_out = lay_out,
                        .head = put_head,
                        .list_key = "checks",
                        .item_count = exam->count,
                        .item = put_check};
    return options->pool.failed ? OUT_OF_MEMORY(&options->error)
                                : hwt_output_write(&options->output, &view, &options->error);
}

const struct subcommand doctor_command = {"doctor",
                                          "what works here, why the rest does not, and the smallest fix",
                                          {":o:h", (const struct option[]){OUTPUT_OPTIONS, {0}}, help, NULL},
                                          sizeof(struct examination),
                                          EXIT_TROUBLE,
                                          run};
