/* Adds up the dumps that Callgrind writes, and maps their costs to perf's events. */
#include "result/simulation.h"

#include "event/builtin.h"
#include "event/modifiers.h"
#include "sys/files.h"
#include "sys/storage.h"

#include <signal.h>
#include <stdlib.h>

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

int hwt_simulation_open(struct simulation *simulation, const char *events, const char *directory,
                        hwtally_error *error)
{
    simulation->directory = directory;
    return hwt_parse_events(&simulation->events, events ? events : SIMULATED_DEFAULTS, error);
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

static bool shows_no_crash(struct simulation *simulation, struct pool *pool, const char *log)
{
    (void)simulation;
    const char *line = line_after(pool, log, "Process terminating with default action of signal");
    if (!line)
        return true;

    long signal = strtol(line, NULL, 10);
    return signal != SIGILL && signal != SIGSEGV && signal != SIGBUS && signal != SIGFPE && signal != SIGABRT;
}

int hwt_simulation_count_crashes(struct simulation *simulation)
{
    return consume_files(simulation, LOG_PREFIX, shows_no_crash);
}

static unsigned costs_needed(const struct event_list *events)
{
    unsigned costs = 0;
    for (size_t i = 0; i < events->count; i++)
        costs |= costs_of(&events->events[i]);
    return costs;
}

bool hwt_simulation_needs_caches(const struct simulation *simulation)
{
    return costs_needed(&simulation->events) & CACHE_COSTS;
}

bool hwt_simulation_needs_branches(const struct simulation *simulation)
{
    return costs_needed(&simulation->events) & BRANCH_COSTS;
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
