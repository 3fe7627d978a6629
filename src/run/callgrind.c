/* Builds Valgrind's command line, adds up the dumps that it writes, and maps their costs to perf's events. */
#include "run/callgrind.h"

#include "event/builtin.h"
#include "event/modifiers.h"
#include "plan/diagnosis.h"
#include "run/scratch.h"
#include "sys/files.h"
#include "sys/storage.h"

#include <signal.h>
#include <stdlib.h>

#define DEFAULT_EVENTS "instructions,branches,branch-misses,cache-references,cache-misses"

/* The names of Callgrind's files are these and a pid. */
#define DUMP_PREFIX "out."
#define LOG_PREFIX "log."

/* In Callgrind's names I is instructions and D data, 1 and L are the first and last levels of cache, r and w
 * are reads and writes, Bc and Bi are conditional and indirect branches, and m is a miss. */
enum cost { IR, DR, DW, I1MR, D1MR, D1MW, ILMR, DLMR, DLMW, BC, BCM, BI, BIM };
static const char *const cost_names[CALLGRIND_COSTS] = {"Ir",   "Dr",   "Dw", "I1mr", "D1mr", "D1mw", "ILmr",
                                                        "DLmr", "DLmw", "Bc", "Bcm",  "Bi",   "Bim"};

/* The costs that need --cache-sim, and those that need --branch-sim. */
enum {
    CACHE_COSTS = 1 << DR | 1 << DW | 1 << I1MR | 1 << D1MR | 1 << D1MW | 1 << ILMR | 1 << DLMR | 1 << DLMW,
    BRANCH_COSTS = 1 << BC | 1 << BCM | 1 << BI | 1 << BIM
};

enum { LARGEST_FILE = 1 << 30 };

static const struct simulated {
    struct builtin builtin;
    unsigned costs; /* a bit for each cost in the sum that makes the event */
} simulated[] = {
    {HARDWARE(INSTRUCTIONS), 1 << IR},
    {HARDWARE(BRANCH_INSTRUCTIONS), 1 << BC | 1 << BI},
    {HARDWARE(BRANCH_MISSES), 1 << BCM | 1 << BIM},
    {HARDWARE(CACHE_REFERENCES), 1 << I1MR | 1 << D1MR | 1 << D1MW},
    {HARDWARE(CACHE_MISSES), 1 << ILMR | 1 << DLMR | 1 << DLMW},
    {CACHE(L1D, READ, ACCESS), 1 << DR},
    {CACHE(L1D, READ, MISS), 1 << D1MR},
    {CACHE(L1D, WRITE, ACCESS), 1 << DW},
    {CACHE(L1D, WRITE, MISS), 1 << D1MW},
    {CACHE(L1I, READ, MISS), 1 << I1MR},
    {CACHE(LL, READ, ACCESS), 1 << I1MR | 1 << D1MR},
    {CACHE(LL, READ, MISS), 1 << ILMR | 1 << DLMR},
    {CACHE(LL, WRITE, ACCESS), 1 << D1MW},
    {CACHE(LL, WRITE, MISS), 1 << DLMW},
};

static const char not_simulated[] =
    "Callgrind simulates only user-mode instructions, branches and caches; clocks "
    "and faults under it are its own";

/* 0 if the event cannot be simulated. */
static unsigned costs_of(const struct event *event)
{
    unsigned levels = event->modifiers & MODIFIER_LEVELS;
    if (levels && levels != MODIFIER_USER)
        return 0;

    for (size_t i = 0; i < LENGTH(simulated); i++)
        if (hwt_is_builtin(event->quantity, simulated[i].builtin))
            return simulated[i].costs;
    return 0;
}

int hwt_simulation_prepare(struct simulation *simulation, const char *events, const char *directory,
                           hwtally_error *error)
{
    simulation->directory = directory;
    int result = hwt_parse_events(&simulation->events, events ? events : DEFAULT_EVENTS, error);
    if (result < 0 || directory)
        return result;

    result = hwt_make_scratch_directory(&simulation->events.pool, &simulation->directory, error);
    simulation->owns_directory = result == 0;
    return result;
}

int hwt_simulation_require_all(const struct simulation *simulation, hwtally_error *error)
{
    for (size_t i = 0; i < simulation->events.count; i++)
        if (!costs_of(&simulation->events.events[i]))
            return FAIL(error, ENOTSUP, "%.150s is unavailable: %s", simulation->events.events[i].name,
                        not_simulated);
    return 0;
}

/* The rest of the line after a label. NULL if there is no such label, or its line has no end yet. */
static const char *line_after(struct pool *pool, const char *text, const char *label)
{
    const char *start = strstr(text, label);
    if (!start)
        return NULL;

    start += strlen(label);
    const char *line = hwt_next_field(pool, &start, '\n');
    return start ? line : NULL;
}

/* False if the dump is still being written. The costs come from its "totals:" line, which is written last,
 * because its "summary:" line is not reliable. */
static bool add_dump(struct simulation *simulation, struct pool *pool, const char *text)
{
    const char *names = line_after(pool, text, "\nevents:");
    const char *totals = line_after(pool, text, "\ntotals:");
    if (!names || !totals)
        return false;

    while (names && totals) {
        int cost = hwt_word_index(hwt_next_field(pool, &names, ' '), cost_names, CALLGRIND_COSTS);
        uint64_t amount = 0;
        if (hwt_parse_integer(hwt_next_field(pool, &totals, ' '), &amount) && cost >= 0)
            simulation->costs[cost] += amount;
    }

    simulation->dumps++;
    return true;
}

/* Is given a file's text, and returns true if it is done with the file. */
typedef bool file_reader(struct simulation *simulation, struct pool *pool, const char *text);

/* Reads each of Callgrind's files whose name has the prefix, and removes those that the reader is done with.
 * Gives the number of the others, or a negative errno. */
static int consume_files(struct simulation *simulation, const char *prefix, file_reader *reader)
{
    struct pool pool = {0};
    struct names names;
    int result = hwt_sys_list_directory(&pool, simulation->directory, &names);

    int files_left = 0;
    for (size_t i = 0; i < names.count && result == 0; i++) {
        if (!hwt_after(names.items[i], prefix))
            continue;

        const char *path = hwt_pool_text(&pool, "%s/%s", simulation->directory, names.items[i]);
        char *text = NULL;
        size_t length = 0;
        result = hwt_sys_read_file(path, LARGEST_FILE, &text, &length);
        if (result < 0)
            break;

        if (reader(simulation, &pool, text))
            hwt_sys_remove_file(path);
        else
            files_left++;
        free(text);
    }

    if (pool.failed)
        result = -ENOMEM;
    hwt_pool_free(&pool);
    return result < 0 ? result : files_left;
}

int hwt_simulation_collect(struct simulation *simulation)
{
    return consume_files(simulation, DUMP_PREFIX, add_dump);
}

/* A program that calls exec numbers its dumps from the start again, and would write over the earlier ones. So
 * they are collected during the run, in the time that Valgrind takes to start up again. */
static bool collect_early(void *simulation)
{
    hwt_simulation_collect(simulation);
    return true;
}

static bool shows_no_crash(struct simulation *simulation, struct pool *pool, const char *log)
{
    (void)simulation;
    const char *line = line_after(pool, log, "Process terminating with default action of signal");
    if (!line)
        return true;

    long signal = strtol(line, NULL, 10);
    return signal != SIGILL && signal != SIGSEGV && signal != SIGBUS && signal != SIGFPE && signal != SIGABRT;
}

static unsigned costs_needed(const struct event_list *events)
{
    unsigned costs = 0;
    for (size_t i = 0; i < events->count; i++)
        costs |= costs_of(&events->events[i]);
    return costs;
}

static struct command under_valgrind(struct simulation *simulation, const struct command *command, bool whole)
{
    /* The sizes of the caches are fixed, or Callgrind would copy the host's. */
    static const char *const always[] = {"valgrind",         "--tool=callgrind",  "--vgdb=no",
                                         "--fair-sched=yes", "--dump-line=no",    "--I1=32768,8,64",
                                         "--D1=32768,8,64",  "--LL=8388608,16,64"};
    /* The costs are dumped before each fork and exec. Otherwise a child would start with a copy of its
     * parent's, and an exec would lose them. */
    static const char *const for_whole[] = {"--trace-children=yes",    "--dump-before=_Fork",
                                            "--dump-before=fork",      "--dump-before=vfork",
                                            "--dump-before=__spawni*", "--dump-before=posix_spawn*",
                                            "--dump-before=execve*"};

    struct pool *pool = &simulation->events.pool;
    struct command wrapped = {.quiet = command->quiet};
    for (size_t i = 0; i < LENGTH(always); i++)
        hwt_command_add(pool, &wrapped, always[i]);
    for (size_t i = 0; whole && i < LENGTH(for_whole); i++)
        hwt_command_add(pool, &wrapped, for_whole[i]);

    unsigned costs = costs_needed(&simulation->events);
    hwt_command_add(pool, &wrapped, costs & CACHE_COSTS ? "--cache-sim=yes" : "--cache-sim=no");
    hwt_command_add(pool, &wrapped, costs & BRANCH_COSTS ? "--branch-sim=yes" : "--branch-sim=no");

    const char *directory = hwt_doubled_percents(pool, simulation->directory);
    hwt_command_add(pool, &wrapped,
                    hwt_pool_text(pool, "--callgrind-out-file=%s/" DUMP_PREFIX "%%p", directory));
    hwt_command_add(pool, &wrapped, hwt_pool_text(pool, "--log-file=%s/" LOG_PREFIX "%%p", directory));

    hwt_command_add(pool, &wrapped, "--");
    hwt_command_add_all(pool, &wrapped, command);
    return wrapped;
}

/* Collects the last dumps, and fails if the costs cannot be trusted. */
static int finish_run(struct simulation *simulation, const char *program, bool whole,
                      const struct ending *ending, hwtally_error *error)
{
    int unfinished_dumps = 0;
    if (whole)
        unfinished_dumps = hwt_simulation_collect(simulation);
    int crashes = consume_files(simulation, LOG_PREFIX, shows_no_crash);
    if (unfinished_dumps < 0 || crashes < 0) {
        int failure = unfinished_dumps < 0 ? unfinished_dumps : crashes;
        return FAIL(error, EIO, "cannot read Callgrind's files: %s", strerror(-failure));
    }

    if (ending->signal == SIGILL)
        return FAIL(error, ECHILD,
                    "%.200s used an instruction that Valgrind does not know, such as one of AVX-512, so "
                    "the run is rejected; build it for an older CPU",
                    program);
    if (ending->signal || crashes > 0)
        return FAIL(error, ECHILD, "%.200s%s crashed or was killed under Callgrind, so the run is rejected",
                    program, ending->signal ? "" : ", or a process that it started,");

    if (unfinished_dumps > 0)
        return FAIL(error, ECHILD,
                    "a process that %.200s started was killed or is still running, so the run is rejected",
                    program);
    if (whole && simulation->dumps == 0)
        return FAIL(error, ECHILD, "Callgrind could not run %.200s", program);
    return 0;
}

int hwt_simulation_run(struct simulation *simulation, const struct command *command, bool whole,
                       struct ending *ending, hwtally_error *error)
{
    *ending = (struct ending){0};
    struct command wrapped = under_valgrind(simulation, command, whole);
    if (simulation->events.pool.failed)
        return OUT_OF_MEMORY(error);

    enum { COLLECT_EVERY_NS = 10 * 1000 * 1000 };
    struct ticker ticker = {.period_ns = COLLECT_EVERY_NS, .tick = collect_early, .context = simulation};
    int result = hwt_command_run(&wrapped, whole ? &ticker : NULL, NULL, ending, error);
    if (result == 0)
        return finish_run(simulation, command->arguments[0], whole, ending, error);

    /* It was Valgrind that could not be started, so the status is not the command's. */
    *ending = (struct ending){0};
    if (result == -ENOENT)
        return FAIL(error, ENOENT, "%s", hwt_diagnosis(CAUSE_NO_VALGRIND).reason);
    return result;
}

static struct figure figure_for(const struct simulation *simulation, const struct event *event,
                                struct pool *pool)
{
    struct figure figure = {.name = hwt_pool_copy(pool, event->name),
                            .unit = hwt_pool_copy(pool, event->unit),
                            .quantity = event->quantity,
                            .status = HWTALLY_SIMULATED,
                            .mode = MODE_USER,
                            .source = SOURCE_CALLGRIND,
                            .coverage = 1};

    unsigned costs = costs_of(event);
    if (!costs) {
        figure.status = HWTALLY_UNAVAILABLE;
        figure.reason = not_simulated;
        return figure;
    }

    for (size_t cost = 0; cost < CALLGRIND_COSTS; cost++)
        if (costs & (1U << cost))
            figure.value += simulation->costs[cost];
    return figure;
}

void hwt_simulation_take(struct simulation *simulation, struct pool *pool, struct result *result)
{
    for (size_t i = 0; i < simulation->events.count; i++)
        hwt_result_add_figure(pool, result, figure_for(simulation, &simulation->events.events[i], pool));
    result->calls = 1;

    simulation->last_instructions = simulation->costs[IR];
    memset(simulation->costs, 0, sizeof simulation->costs);
    simulation->dumps = 0;
}

void hwt_simulation_free(struct simulation *simulation)
{
    if (simulation->owns_directory)
        hwt_sys_remove_directory(simulation->directory);
    hwt_pool_free(&simulation->events.pool);
}
