/* hwtally compare: its options, the streams that its commands get, and writing the verdict. */
#include "commands.h"

#include "compare_benchmarks.h"
#include "compare_commands.h"
#include "compare_contenders.h"
#include "compare_run.h"
#include "hyperfine_options.h"
#include "run/deliver.h"

enum {
    OPTION_BENCH = FIRST_OWN_OPTION,
    OPTION_FILTER,
    OPTION_SHELL,
    OPTION_SHOW_OUTPUT,
    OPTION_INPUT,
    OPTION_STDOUT,
    OPTION_ALLOW_NEW,
    OPTION_ALLOW_REMOVED
};

enum { MOST_RUNS = 100000 };

static const char help[] =
    "Usage: hwtally compare [OPTION...] 'OLD COMMAND' 'NEW COMMAND'...\n"
    "Runs commands in turns until it can say whether each new one is faster, slower or the same.\n"
    "Each is split into words, with a shell's quoting but none of its expansions.\n\n"
    "      --bench             they are two builds of a benchmark program, with hwtally's harness or\n"
    "                          Google Benchmark's; compare each benchmark\n"
    "      --filter PATTERN    with --bench, only the benchmarks that match; may be repeated\n"
    "  -L, --parameter-list NAME A,B,C\n"
    "                          one command for each value of {NAME}; the first is the old one\n"
    "  -n, --command-name NAME what to call a command; once for all or once for each, as are the next three\n"
    "  -s, --setup COMMAND     run it with sh before the first run\n"
    "  -p, --prepare COMMAND   run it with sh before every run\n"
    "  -c, --cleanup COMMAND   run it with sh after the last run\n"
    "      --shell[=PROGRAM]   run the commands with sh -c; -N is the default, no shell\n"
    "  -i, --ignore-failure    measure commands that exit with another status than 0\n"
    "      --input FILE        every run's stdin; a file on our own stdin means the same\n"
    "      --stdout pipe|null  where their output goes (default: a pipe that is drained)\n"
    "      --show-output       let the commands use our standard streams\n"
    "  -w, --warmup N          runs of each before measuring (default 1)\n"
    "  -r, --runs N            exactly N runs of each\n"
    "      --time SECONDS      give a verdict after about this long (default 2.6; four times that if "
    "unclear)\n" EVENT_HELP VERDICT_HELP ALLOW_HELP OUTPUT_HELP VERDICT_STATUS_HELP;

static const struct option words[] = {{"bench", no_argument, nullptr, OPTION_BENCH},
                                      {"filter", required_argument, nullptr, OPTION_FILTER},
                                      {"parameter-list", required_argument, nullptr, 'L'},
                                      {"command-name", required_argument, nullptr, 'n'},
                                      {"setup", required_argument, nullptr, 's'},
                                      {"prepare", required_argument, nullptr, 'p'},
                                      {"cleanup", required_argument, nullptr, 'c'},
                                      {"shell", optional_argument, nullptr, OPTION_SHELL},
                                      {"ignore-failure", no_argument, nullptr, 'i'},
                                      {"input", required_argument, nullptr, OPTION_INPUT},
                                      {"stdout", required_argument, nullptr, OPTION_STDOUT},
                                      {"show-output", no_argument, nullptr, OPTION_SHOW_OUTPUT},
                                      {"warmup", required_argument, nullptr, 'w'},
                                      {"runs", required_argument, nullptr, 'r'},
                                      {"time", required_argument, nullptr, OPTION_TIME},
                                      {"allow-new", no_argument, nullptr, OPTION_ALLOW_NEW},
                                      {"allow-removed", no_argument, nullptr, OPTION_ALLOW_REMOVED},
                                      EVENT_OPTIONS,
                                      VERDICT_OPTIONS,
                                      OUTPUT_OPTIONS,
                                      {}};

static const int repeatable[] = {OPTION_FILTER, 'L', 'n', 's', 'p', 'c', 0};

/* hyperfine's two words for a shell are understood too. */
static const char *shell_named(const char *name)
{
    if (!name || hwt_same_word(name, "default"))
        return "/bin/sh";
    return hwt_same_word(name, "none") ? nullptr : name;
}

static int take_stdout(struct compare_request *request, const char *value)
{
    request->discards_output = hwt_same_word(value, "null");
    if (!request->discards_output && !hwt_same_word(value, "pipe"))
        return FAIL(&request->options->error, EINVAL, "--stdout takes pipe or null, not '%.40s'", value);
    return 0;
}

/* nullptr unless the option is one that collects its values. */
static struct texts *texts_of(struct compare_request *request, int option)
{
    switch (option) {
    case OPTION_FILTER:
        return &request->filters;
    case 'n':
        return &request->names;
    case 's':
        return &request->hooks[HOOK_SETUP];
    case 'p':
        return &request->hooks[HOOK_PREPARE];
    case 'c':
        return &request->hooks[HOOK_CLEANUP];
    default:
        return nullptr;
    }
}

static void take_flag(struct compare_request *request, int option)
{
    request->benchmarks |= option == OPTION_BENCH;
    request->ignores_failure |= option == 'i';
    request->show_output |= option == OPTION_SHOW_OUTPUT;
    request->comparison.allow_new |= option == OPTION_ALLOW_NEW;
    request->comparison.allow_removed |= option == OPTION_ALLOW_REMOVED;
}

static int take_option(void *state, int option, const char *value, struct options *options)
{
    struct compare_request *request = state;
    request->options = options;

    switch (option) {
    case 'w':
        request->has_warm_up = true;
        return hwt_parse_count("--warmup", value, 0, MOST_RUNS, &request->warm_up, &options->error);
    case 'r':
        return hwt_parse_count("--runs", value, 1, MOST_RUNS, &request->runs, &options->error);
    case 'L':
        return compare_add_parameter(request, value, hwt_take_second_value(options));

    case OPTION_SHELL:
        request->shell = shell_named(value);
        return 0;
    case OPTION_INPUT:
        request->input = strcmp(value, "null") == 0 ? NULL_DEVICE : value;
        return 0;
    case OPTION_STDOUT:
        return take_stdout(request, value);
    default:
        break;
    }

    struct texts *texts = texts_of(request, option);
    if (texts)
        hwt_add_text(&options->pool, texts, value);
    else
        take_flag(request, option);
    return 0;
}

static int check_request(const struct compare_request *request)
{
    hwtally_error *error = &request->options->error;
    if (request->filters.count && !request->benchmarks)
        return FAIL(error, EINVAL, "--filter needs --bench");
    if (request->benchmarks && request->contender_count > SIDES)
        return FAIL(error, EINVAL, "--bench takes two programs, the old and the new");
    if (request->benchmarks && request->ignores_failure)
        return FAIL(error, EINVAL,
                    "-i cannot be combined with --bench, where a failure costs only its own row");
    return 0;
}

/* What a command writes to stderr is drained too, so that a failure can quote it. */
static int set_up_streams(struct compare_request *request)
{
    struct redirection *measured = request->measured.streams;
    struct redirection *unmeasured = request->unmeasured.streams;
    request->measured.rewinds_input = !request->input && hwt_sys_mark_input();
    measured[STREAM_INPUT].path = request->input;
    if (request->measured.rewinds_input || !request->show_output)
        unmeasured[STREAM_INPUT].path = NULL_DEVICE;
    if (request->show_output)
        return 0;

    if (!request->input && !request->measured.rewinds_input)
        measured[STREAM_INPUT].path = NULL_DEVICE;
    measured[STREAM_OUTPUT] =
        (struct redirection){.path = request->discards_output ? NULL_DEVICE : nullptr, .is_drained = true};
    unmeasured[STREAM_OUTPUT].path = NULL_DEVICE;
    measured[STREAM_ERRORS].is_drained = true;
    unmeasured[STREAM_ERRORS].is_drained = true;

    int result = hwt_sys_open_drains();
    if (result < 0)
        return FAIL(&request->options->error, -result, "cannot make a pipe: %s", strerror(-result));
    return 0;
}

static void set_labels(struct compare_request *request)
{
    const char **labels = request->comparison.labels;
    labels[SIDE_OLD] = request->contenders[SIDE_OLD].label;
    labels[SIDE_NEW] = request->contenders[SIDE_NEW].label;
    if (request->contender_count > SIDES)
        labels[SIDE_NEW] =
            hwt_pool_text(&request->options->pool, "%zu commands", request->contender_count - 1);
}

/* The clean-up runs whatever came before it, and the first failure is the one that is kept. */
static int measure(struct compare_request *request)
{
    hwtally_error *error = &request->options->error;
    if (!request->show_output)
        hwt_progress_turn_on(&request->progress);

    int result = compare_run_hooks(request, HOOK_SETUP);
    if (result == 0)
        result = request->benchmarks ? compare_benchmarks(request) : compare_commands(request);
    hwt_progress_erase(&request->progress);

    hwtally_error first_error = *error;
    int cleaning = compare_run_hooks(request, HOOK_CLEANUP);
    if (result == 0)
        return cleaning;
    *error = first_error;
    return result;
}

static void leave_input(const struct compare_request *request)
{
    if (request->measured.rewinds_input)
        hwt_sys_rewind_input();
    else if (!request->input && hwt_sys_has_piped_input())
        hwt_complain(&(hwtally_error){ESPIPE,
                                      "the commands did not get our stdin, since a pipe can be read only "
                                      "once; save it to a file for --input"},
                     0);
}

/* A command or benchmark that failed has its message in its row, and on stderr. */
static int deliver(struct compare_request *request, int result)
{
    struct options *options = request->options;
    const struct texts *failures = &request->failures;
    for (size_t i = 0; i < failures->count; i++) {
        hwtally_error error;
        hwt_error_set(&error, ECHILD, "%s", failures->items[i]);
        if (result == 0 && i + 1 == request->comparison.row_count)
            result = FAIL(&options->error, ECHILD, "%s", error.message);
        else
            hwt_complain(&error, 0);
    }

    if (result < 0)
        return hwt_deliver_failure(options, &request->comparison);
    return hwt_deliver_comparison(options, &request->comparison);
}

static int run(void *state, struct options *options, char **operands, size_t count)
{
    struct compare_request *request = state;
    request->options = options;
    int result = compare_make_contenders(request, operands, count);
    if (result == 0)
        result = check_request(request);
    if (result < 0)
        return result;

    set_labels(request);
    result = set_up_streams(request);
    if (result == 0)
        result = measure(request);
    leave_input(request);
    hwt_sys_close_drains();

    int status = deliver(request, result);

    hwt_pool_free(&request->comparison.pool);
    return status;
}

const struct subcommand compare_command = {
    .name = "compare",
    .summary = "run commands or two builds in turns, and give a verdict",
    .syntax = {.letters = ":e:M:o:hw:p:r:L:n:s:c:iN",
               .words = words,
               .help = help,
               .take = take_option,
               .repeatable = repeatable,
               .vet = hwt_reject_hyperfine_options},
    .state_size = sizeof(struct compare_request),
    .failure_status = EXIT_TROUBLE,
    .run = run,
};
