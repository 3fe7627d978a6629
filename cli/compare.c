/* hwtally compare: its options, the two commands that they make, and writing the verdict. */
#include "commands.h"

#include "compare_benchmarks.h"
#include "compare_commands.h"
#include "quoting.h"

enum {
    OPTION_BENCH = FIRST_OWN_OPTION,
    OPTION_FILTER,
    OPTION_SHELL,
    OPTION_SHOW_OUTPUT,
    OPTION_PREPARE,
    OPTION_ALLOW_NEW
};

enum { MOST_RUNS = 100000 };

static const char help[] =
    "Usage: hwtally compare [OPTION...] 'OLD COMMAND' 'NEW COMMAND'\n"
    "Runs two commands in turns until it can say whether the new one is faster, slower or the same.\n"
    "Each is split into words, with a shell's quoting but none of its expansions.\n\n"
    "      --bench             they are two builds of a benchmark program; compare each benchmark\n"
    "      --filter PATTERN    with --bench, only the benchmarks that match\n"
    "      --shell             run the commands with sh -c\n"
    "  -w, --warmup N          runs of each before measuring (default 1)\n"
    "  -p, --prepare COMMAND   run it, unmeasured, before every run\n"
    "  -r, --runs N            exactly N runs of each\n"
    "      --time SECONDS      give a verdict after about this long (default 2.6; four times that if "
    "unclear)\n"
    "      --show-output       let the commands use our standard streams\n" EVENT_HELP VERDICT_HELP
        ALLOW_NEW_HELP OUTPUT_HELP VERDICT_STATUS_HELP;

static const struct option words[] = {{"bench", no_argument, nullptr, OPTION_BENCH},
                                      {"filter", required_argument, nullptr, OPTION_FILTER},
                                      {"shell", no_argument, nullptr, OPTION_SHELL},
                                      {"warmup", required_argument, nullptr, 'w'},
                                      {"prepare", required_argument, nullptr, 'p'},
                                      {"runs", required_argument, nullptr, 'r'},
                                      {"time", required_argument, nullptr, OPTION_TIME},
                                      {"show-output", no_argument, nullptr, OPTION_SHOW_OUTPUT},
                                      {"allow-new", no_argument, nullptr, OPTION_ALLOW_NEW},
                                      EVENT_OPTIONS,
                                      VERDICT_OPTIONS,
                                      OUTPUT_OPTIONS,
                                      {}};

static int take_option(void *state, int option, const char *value, hwtally_error *error)
{
    struct compare_request *request = state;
    switch (option) {
    case 'w':
        request->has_warm_up = true;
        return hwt_parse_count("--warmup", value, 0, MOST_RUNS, &request->warm_up, error);
    case 'r':
        request->has_runs = true;
        return hwt_parse_count("--runs", value, 1, MOST_RUNS, &request->runs, error);
    case 'p':
        request->prepare_text = value;
        break;

    case OPTION_BENCH:
        request->benchmarks = true;
        break;
    case OPTION_FILTER:
        request->filter = value;
        break;

    case OPTION_SHELL:
        request->shell = true;
        break;
    case OPTION_SHOW_OUTPUT:
        request->show_output = true;
        break;
    case OPTION_ALLOW_NEW:
        request->comparison.allow_new = true;
        break;
    default:
        break;
    }
    return 0;
}

/* `takes_arguments` is for a benchmark program, to whose command the harness's options are added later. */
static int make_command(const struct compare_request *request, const char *text, bool takes_arguments,
                        struct command *command)
{
    struct pool *pool = &request->options->pool;
    hwtally_error *error = &request->options->error;
    command->quiet = !request->show_output;
    if (!request->shell)
        return hwt_command_split(pool, text, command, error);

    if (takes_arguments)
        text = hwt_pool_text(pool, "%s \"$@\"", text);
    hwt_command_add(pool, command, "/bin/sh");
    hwt_command_add(pool, command, "-c");
    hwt_command_add(pool, command, text);
    hwt_command_add(pool, command, "sh"); /* the script's $0 */

    if (pool->failed)
        return OUT_OF_MEMORY(error);
    return 0;
}

static int make_commands(struct compare_request *request, char **operands)
{
    int result = 0;
    if (request->prepare_text)
        result = make_command(request, request->prepare_text, false, &request->prepare);

    for (size_t side = 0; side < 2 && result == 0; side++) {
        request->comparison.labels[side] = operands[side];
        result = make_command(request, operands[side], request->benchmarks, &request->commands[side]);
    }
    return result;
}

static int measure(struct compare_request *request)
{
    int result = 0;
    if (request->benchmarks)
        result = compare_benchmarks(request);
    else
        result = compare_commands(request);
    hwt_progress_erase(&request->progress);

    hwtally_error *error = &request->options->error;
    if (result == -ECHILD && !request->show_output)
        hwt_error_set(error, ECHILD, "%s; --show-output shows what it printed", error->message);
    return result;
}

static int run(void *state, struct options *options, char **operands, size_t count)
{
    struct compare_request *request = state;
    if (count != 2)
        return FAIL(&options->error, EINVAL,
                    "compare takes two commands, each in quotes: the old and the new");
    if (request->filter && !request->benchmarks)
        return FAIL(&options->error, EINVAL, "--filter needs --bench");

    request->options = options;
    int result = make_commands(request, operands);
    if (result == 0)
        result = measure(request);
    if (result == 0)
        result = hwt_deliver_comparison(options, &request->comparison);

    hwt_pool_free(&request->comparison.pool);
    hwt_pool_free(&request->listings[0].pool);
    hwt_pool_free(&request->listings[1].pool);
    return result;
}

const struct subcommand compare_command = {
    .name = "compare",
    .summary = "run two commands or two builds in turns, and give a verdict",
    .syntax = {.letters = ":e:M:o:hw:p:r:", .words = words, .help = help, .take = take_option},
    .state_size = sizeof(struct compare_request),
    .failure_status = EXIT_TROUBLE,
    .run = run,
};
