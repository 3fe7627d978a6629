#include "run/callgrind.h"

#include "event/builtin.h"
#include "event/modifiers.h"
#include "plan/diagnosis.h"
#include "sys/files.h"
#include "sys/storage.h"

#include <signal.h>
#include <stdlib.h>

enum cost { IR, DR, DW, I1MR, D1MR, D1MW, ILMR, DLMR, DLMW, BC, BCM, BI, BIM };
static const char *const cost_names[CALLGRIND_COSTS] = {"Ir",   "Dr",   "Dw", "I1mr", "D1mr", "D1mw", "ILmr",
                                                        "DLmr", "DLmw", "Bc", "Bcm",  "Bi",   "Bim"};
enum {
    CACHE_COSTS = (1 << BC) - (1 << DR),
    BRANCH_COSTS = (1 << CALLGRIND_COSTS) - (1 << BC),
    LARGEST_DUMP = 1 << 30
};

static const struct simulated {
    struct builtin builtin;
    unsigned costs; /* a bit for each that adds to it */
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

static unsigned costs_of(const struct event *event)
{
    unsigned levels = event->modifiers & MODIFIER_LEVELS;
    for (size_t i = 0; i < LENGTH(simulated) && (!levels || levels == MODIFIER_USER); i++)
        if (hwt_is_builtin(event->quantity, simulated[i].builtin))
            return simulated[i].costs;
    return 0;
}

int hwt_simulation_prepare(struct simulation *simulation, const char *events, const char *directory,
                           hwtally_error *error)
{
    int result = hwt_parse_events(
        &simulation->events,
        events ? events : "instructions,branches,branch-misses,cache-references,cache-misses", error);
    simulation->directory = directory;
    if (result < 0 || directory)
        return result;
    result = hwt_sys_make_scratch_directory(&simulation->events.pool, &simulation->directory);
    simulation->owns_directory = result == 0;
    return result < 0 ? FAIL(error, -result, "cannot make a temporary directory: %s", strerror(-result)) : 0;
}

int hwt_simulation_require_all(const struct simulation *simulation, hwtally_error *error)
{
    for (size_t i = 0; i < simulation->events.count; i++)
        if (!costs_of(&simulation->events.events[i]))
            return FAIL(error, ENOTSUP, "%.150s is unavailable: %s", simulation->events.events[i].name,
                        not_simulated);
    return 0;
}

/* The whole line that follows a label, or NULL. */
static const char *line_after(struct pool *pool, const char *text, const char *label)
{
    const char *start = strstr(text, label);
    if (!start)
        return NULL;
    start += strlen(label);
    const char *line = hwt_next_field(pool, &start, '\n');
    return start ? line : NULL;
}

/* False while the dump is still being written. Its "summary:" line is not to be trusted; "totals:" comes
 * last. */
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

/* Calls `use` with the text of each file whose name has the prefix, and removes the file if it returns true.
 * Gives the number of files that are left, or a negative errno. */
static int consume(struct simulation *simulation, const char *prefix,
                   bool (*use)(struct simulation *, struct pool *, const char *))
{
    struct pool pool = {0};
    struct names names;
    int result = hwt_sys_list_directory(&pool, simulation->directory, &names);
    int left = 0;
    for (size_t i = 0; i < names.count && result == 0; i++) {
        const char *path = hwt_pool_text(&pool, "%s/%s", simulation->directory, names.items[i]);
        char *text = NULL;
        size_t length = 0;
        if (!hwt_after(names.items[i], prefix) ||
            (result = hwt_sys_read_file(path, LARGEST_DUMP, &text, &length)) < 0)
            continue;
        if (use(simulation, &pool, text))
            hwt_sys_remove_file(path);
        else
            left++;
        free(text);
    }
    if (pool.failed)
        result = -ENOMEM;
    hwt_pool_free(&pool);
    return result < 0 ? result : left;
}

int hwt_simulation_collect(struct simulation *simulation)
{
    return consume(simulation, "out.", add_dump);
}

/* A program that execs starts its numbering of dumps afresh, so they are collected while Valgrind starts up
 * again. */
static bool collect_early(void *simulation)
{
    hwt_simulation_collect(simulation);
    return true;
}

static bool shows_no_crash(struct simulation *simulation, struct pool *pool, const char *log)
{
    (void)simulation;
    const char *line = line_after(pool, log, "Process terminating with default action of signal");
    long signal = line ? strtol(line, NULL, 10) : 0;
    return signal != SIGILL && signal != SIGSEGV && signal != SIGBUS && signal != SIGFPE && signal != SIGABRT;
}

static struct command wrap(struct simulation *simulation, const struct command *command, bool whole)
{
    /* The caches are fixed, or Callgrind would copy the host's. */
    static const char *const always[] = {"valgrind",         "--tool=callgrind",  "--vgdb=no",
                                         "--fair-sched=yes", "--dump-line=no",    "--I1=32768,8,64",
                                         "--D1=32768,8,64",  "--LL=8388608,16,64"};
    /* A forked child starts with its parent's costs, and an exec forgets them, unless they are dumped first.
     */
    static const char *const for_whole[] = {"--trace-children=yes",    "--dump-before=_Fork",
                                            "--dump-before=fork",      "--dump-before=vfork",
                                            "--dump-before=__spawni*", "--dump-before=posix_spawn*",
                                            "--dump-before=execve*"};
    struct pool *pool = &simulation->events.pool;
    const char *directory = hwt_doubled_percents(pool, simulation->directory);
    unsigned costs = 0;
    for (size_t i = 0; i < simulation->events.count; i++)
        costs |= costs_of(&simulation->events.events[i]);
    struct command wrapped = {.quiet = command->quiet};
    for (size_t i = 0; i < LENGTH(always); i++)
        hwt_command_add(pool, &wrapped, always[i]);
    for (size_t i = 0; whole && i < LENGTH(for_whole); i++)
        hwt_command_add(pool, &wrapped, for_whole[i]);
    hwt_command_add(pool, &wrapped, costs & CACHE_COSTS ? "--cache-sim=yes" : "--cache-sim=no");
    hwt_command_add(pool, &wrapped, costs & BRANCH_COSTS ? "--branch-sim=yes" : "--branch-sim=no");
    hwt_command_add(pool, &wrapped, hwt_pool_text(pool, "--callgrind-out-file=%s/out.%%p", directory));
    hwt_command_add(pool, &wrapped, hwt_pool_text(pool, "--log-file=%s/log.%%p", directory));
    hwt_command_add(pool, &wrapped, "--");
    for (size_t i = 0; i < command->count; i++)
        hwt_command_add(pool, &wrapped, command->arguments[i]);
    return wrapped;
}

static int check_run(struct simulation *simulation, const char *program, bool whole,
                     const struct ending *ending, hwtally_error *error)
{
    int unfinished = whole ? hwt_simulation_collect(simulation) : 0;
    int crashed = consume(simulation, "log.", shows_no_crash);
    if (unfinished < 0 || crashed < 0)
        return FAIL(error, EIO, "cannot read Callgrind's files: %s",
                    strerror(unfinished < 0 ? -unfinished : -crashed));
    if (ending->signal == SIGILL)
        return FAIL(error, ECHILD,
                    "%.200s used an instruction that Valgrind does not know, such as one of AVX-512, so "
                    "the run is rejected; build it for an older CPU",
                    program);
    if (ending->signal || crashed)
        return FAIL(error, ECHILD, "%.200s%s crashed or was killed under Callgrind, so the run is rejected",
                    program, ending->signal ? "" : ", or a process that it started,");
    if (unfinished)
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
    enum { COLLECT_EVERY_NS = 10 * 1000 * 1000 };
    struct command wrapped = wrap(simulation, command, whole);
    *ending = (struct ending){0};
    if (simulation->events.pool.failed)
        return OUT_OF_MEMORY(error);
    int result = hwt_command_run(&wrapped,
                                 whole ? &(struct ticker){COLLECT_EVERY_NS, collect_early, simulation} : NULL,
                                 NULL, ending, error);
    if (result == 0)
        return check_run(simulation, command->arguments[0], whole, ending, error);
    *ending = (struct ending){0};
    return result == -ENOENT ? FAIL(error, ENOENT, "%s", hwt_diagnosis(CAUSE_NO_VALGRIND).reason) : result;
}

void hwt_simulation_take(struct simulation *simulation, struct pool *pool, struct result *result)
{
    for (size_t i = 0; i < simulation->events.count; i++) {
        const struct event *event = &simulation->events.events[i];
        unsigned costs = costs_of(event);
        struct figure figure = {.name = hwt_pool_copy(pool, event->name),
                                .unit = hwt_pool_copy(pool, event->unit),
                                .quantity = event->quantity,
                                .reason = costs ? NULL : not_simulated,
                                .status = costs ? HWTALLY_SIMULATED : HWTALLY_UNAVAILABLE,
                                .mode = MODE_USER,
                                .source = SOURCE_CALLGRIND,
                                .coverage = 1};
        for (size_t cost = 0; cost < CALLGRIND_COSTS; cost++)
            if (costs >> cost & 1)
                figure.value += simulation->costs[cost];
        hwt_result_add_figure(pool, result, figure);
    }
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
