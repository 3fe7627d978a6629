/* hwtally stat: its options, and which of them go together. */
#include "commands.h"

#include "flatten.h"
#include "quoting.h"
#include "stat_run.h"
#include "stat_targets.h"

enum {
    OPTION_PER_THREAD = FIRST_OWN_OPTION,
    OPTION_FOR_EACH_CGROUP,
    OPTION_INTERVAL_COUNT,
    OPTION_REGIONS,
    OPTION_FLAT,
    OPTION_STRICT,
    OPTION_NAME
};

enum { MOST_REPEATS = 1000000, LONGEST_INTERVAL_MS = 24 * 60 * 60 * 1000 };

static const char help[] =
    "Usage: hwtally stat [OPTION...] [--] COMMAND [ARGUMENT...]\n"
    "Counts a command from its exec, with all that it starts, and reports on stderr.\n"
    "With -p, -t, -a, -C or -G it counts those instead: while COMMAND runs, or else until "
    "Ctrl-C.\n\n" EVENT_HELP FUNCTIONS_HELP
    "  -r, --repeat N          run the command N times, and show the spread\n"
    "  -p, --pid PID,...       count running processes\n"
    "  -t, --tid TID,...       count running threads\n"
    "      --per-thread        with -p or -t, show each thread\n"
    "  -a, --all-cpus          count everything on every CPU\n"
    "  -C, --cpu LIST          count everything on these CPUs, such as 0-3,8\n"
    "  -A, --no-aggr           with -a or -C, show each CPU\n"
    "  -G, --cgroup NAME       count a cgroup\n"
    "      --for-each-cgroup NAME,...\n"
    "                          count several cgroups, and show each\n"
    "  -I, --interval-print MS report every MS milliseconds\n"
    "      --interval-count N  with -I, stop after N reports\n"
    "  -x, --field-separator S print the columns of `perf stat -x`\n"
    "      --regions           also report the regions that the command marks, or with -p the "
    "processes\n" FLAT_HELP "      --strict            fail if an event is unavailable\n"
    "      --name NAME         the result's name, which `diff` matches on (default: the "
    "command)\n" OUTPUT_HELP "\nExit status: the command's, 128+N if signal N killed it, 126 if it cannot be "
    "run, 127 if it is not found,\n"
    "and 125 if hwtally itself fails.\n";

static const struct option words[] = {{"repeat", required_argument, nullptr, 'r'},
                                      {"pid", required_argument, nullptr, 'p'},
                                      {"tid", required_argument, nullptr, 't'},
                                      {"per-thread", no_argument, nullptr, OPTION_PER_THREAD},
                                      {"all-cpus", no_argument, nullptr, 'a'},
                                      {"cpu", required_argument, nullptr, 'C'},
                                      {"no-aggr", no_argument, nullptr, 'A'},
                                      {"cgroup", required_argument, nullptr, 'G'},
                                      {"for-each-cgroup", required_argument, nullptr, OPTION_FOR_EACH_CGROUP},
                                      {"interval-print", required_argument, nullptr, 'I'},
                                      {"interval-count", required_argument, nullptr, OPTION_INTERVAL_COUNT},
                                      {"field-separator", required_argument, nullptr, 'x'},
                                      {"regions", no_argument, nullptr, OPTION_REGIONS},
                                      {"flat", no_argument, nullptr, OPTION_FLAT},
                                      {"strict", no_argument, nullptr, OPTION_STRICT},
                                      {"name", required_argument, nullptr, OPTION_NAME},
                                      EVENT_OPTIONS,
                                      FUNCTIONS_OPTION,
                                      OUTPUT_OPTIONS,
                                      {}};

static int take_cgroups(struct stat_request *request, const char *value, hwtally_error *error)
{
    if (request->cgroups)
        return FAIL(error, EINVAL, "a cgroup is given twice");

    request->cgroups = value;
    return 0;
}

static int take_option(void *state, int option, const char *value, struct options *options)
{
    struct stat_request *request = state;
    hwtally_error *error = &options->error;
    switch (option) {
    case 'p':
        request->pids = value;
        break;
    case 't':
        request->tids = value;
        break;
    case OPTION_PER_THREAD:
        request->per_thread = true;
        break;

    case 'a':
        if (!request->cpus)
            request->cpus = "all";
        break;
    case 'C':
        request->cpus = value;
        break;
    case 'A':
        request->per_cpu = true;
        break;

    case 'G':
        return take_cgroups(request, value, error);
    case OPTION_FOR_EACH_CGROUP:
        request->per_cgroup = true;
        return take_cgroups(request, value, error);

    case 'r':
        request->has_repeats = true;
        return hwt_parse_count("-r", value, 1, MOST_REPEATS, &request->repeats, error);
    case 'I':
        request->has_interval = true;
        return hwt_parse_count("-I", value, 1, LONGEST_INTERVAL_MS, &request->interval_ms, error);
    case OPTION_INTERVAL_COUNT:
        request->has_interval_count = true;
        return hwt_parse_count("--interval-count", value, 1, UINT32_MAX, &request->interval_count, error);

    case 'x':
        request->separator = strcmp(value, "\\t") == 0 ? "\t" : value;
        break;
    case OPTION_NAME:
        request->name = value;
        break;
    case OPTION_REGIONS:
        request->regions = true;
        break;
    case OPTION_FLAT:
        request->flat = true;
        break;
    case OPTION_STRICT:
        request->strict = true;
        break;
    default:
        break;
    }
    return 0;
}

/* The message for the first rule that the options break, or nullptr. */
static const char *find_conflict(const struct stat_request *request, const struct options *options)
{
    bool has_command = stat_has_command(request);
    bool has_tasks = stat_has_tasks(request);

    const struct {
        bool found;
        const char *text;
    } conflicts[] = {
        {!has_command && !stat_has_target(request),
         "give a command to count, or one of -p, -t, -a, -C and -G"},
        {!has_command && request->has_repeats, "-r needs a command"},
        {request->regions && !has_command && !request->pids, "--regions needs a command or -p"},
        {request->flat && !request->regions, "--flat needs --regions"},
        {request->pids && request->tids, "give either -p or -t"},
        {has_tasks && (request->cpus || request->cgroups),
         "-p and -t cannot be combined with CPUs or cgroups"},
        {request->per_thread && !has_tasks,
         "--per-thread needs -p or -t; for a command's threads, mark a region"},
        {request->per_cpu && (!request->cpus || request->per_cgroup),
         "-A needs -a or -C, and at most one cgroup"},
        {request->cgroups && !request->per_cgroup && strchr(request->cgroups, ','),
         "-G takes one cgroup, for all events; --for-each-cgroup takes several"},
        {request->repeats > 1 && (request->has_interval || stat_shows_workers(request)),
         "-r cannot be combined with -I, or with showing each thread, CPU or cgroup"},
        {request->has_interval_count && !request->has_interval, "--interval-count needs -I"},
        {request->has_interval && hwt_output_writer(&options->output) == hwt_write_html,
         "-I cannot be written as HTML; write JSON, and `hwtally report` draws that over time"},
        {request->regions && request->separator,
         "--regions cannot be combined with -x; --format csv has them"},
        {request->separator && options->output.write, "give either -x or --format"},
        {options->simulate && (stat_has_target(request) || request->has_interval),
         "--sim counts a whole command; it cannot be combined with other targets or -I"},
        {options->functions_shown && request->separator, "--functions cannot be combined with -x"},
    };

    for (size_t i = 0; i < LENGTH(conflicts); i++)
        if (conflicts[i].found)
            return conflicts[i].text;
    return nullptr;
}

static const char *default_name(const struct stat_request *request, struct pool *pool)
{
    if (stat_has_target(request))
        return stat_target_name(request, pool);
    return hwt_command_text(pool, &request->command);
}

static int run(void *state, struct options *options, char **operands, size_t count)
{
    struct stat_request *request = state;
    request->command = (struct command){.arguments = operands, .count = count};
    const char *conflict = find_conflict(request, options);
    if (conflict)
        return FAIL(&options->error, EINVAL, "%s", conflict);

    if (!request->name)
        request->name = default_name(request, &options->pool);
    if (!request->has_repeats)
        request->repeats = 1;
    options->output.stream = stderr;

    if (options->simulate)
        return stat_simulate(request, options);
    return stat_count(request, options);
}

const struct subcommand stat_command = {
    .name = "stat",
    .summary = "count a command, running processes, CPUs or a cgroup",
    .syntax = {.letters = "+:e:M:o:hr:p:t:aC:AG:I:x:", .words = words, .help = help, .take = take_option},
    .state_size = sizeof(struct stat_request),
    .failure_status = EXIT_STAT_FAILED,
    .run = run,
};
