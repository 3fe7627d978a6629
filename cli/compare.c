/* hwtally compare: its options, and what commands and benchmark programs have in common. */
#include "compare.h"

#include "exec_watch.h"
#include "quoting.h"
#include "sys/clock.h"
#include "sys/launch.h"
#include "sys/storage.h"

enum {
    OPTION_BENCH = FIRST_OWN_OPTION,
    OPTION_FILTER,
    OPTION_SHELL,
    OPTION_SHOW_OUTPUT,
    OPTION_PREPARE,
    OPTION_ALLOW_NEW
};

#define DEFAULT_BUDGET_NS UINT64_C(2600000000)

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

static const struct option words[] = {{"bench", no_argument, NULL, OPTION_BENCH},
                                      {"filter", required_argument, NULL, OPTION_FILTER},
                                      {"shell", no_argument, NULL, OPTION_SHELL},
                                      {"warmup", required_argument, NULL, 'w'},
                                      {"prepare", required_argument, NULL, 'p'},
                                      {"runs", required_argument, NULL, 'r'},
                                      {"time", required_argument, NULL, OPTION_TIME},
                                      {"show-output", no_argument, NULL, OPTION_SHOW_OUTPUT},
                                      {"allow-new", no_argument, NULL, OPTION_ALLOW_NEW},
                                      EVENT_OPTIONS,
                                      VERDICT_OPTIONS,
                                      OUTPUT_OPTIONS,
                                      {0}};

static int take_option(void *state, int option, const char *value, hwtally_error *error)
{
    struct compare_request *request = state;
    request->benchmarks |= option == OPTION_BENCH;
    request->shell |= option == OPTION_SHELL;
    request->show_output |= option == OPTION_SHOW_OUTPUT;
    request->comparison.allow_new |= option == OPTION_ALLOW_NEW;
    request->has_warm_up |= option == 'w';
    if (option == OPTION_FILTER)
        request->filter = value;
    if (option == 'p')
        request->prepare_text = value;
    if (option == 'w')
        return hwt_parse_count("--warmup", value, 0, 100000, &request->warm_up, error);
    return option == 'r' ? hwt_parse_count("--runs", value, 1, 100000, &request->runs, error) : 0;
}

int compare_check_ending(const struct ending *ending, const char *label, hwtally_error *error)
{
    if (hwt_sys_interruption())
        return FAIL(error, EINTR, "interrupted");
    if (ending->signal)
        return FAIL(error, ECHILD, "%.300s was killed by signal %d (%s)", label, ending->signal,
                    strsignal(ending->signal));
    return ending->status ? FAIL(error, ECHILD, "%.300s failed with exit status %d", label, ending->status)
                          : 0;
}

int compare_run(const struct compare_request *request, const struct command *command, const char *label)
{
    struct ending ending;
    int result = hwt_command_run(command, NULL, hwt_exec_watch_drain, &ending, &request->options->error);
    return result < 0 ? result : compare_check_ending(&ending, label, &request->options->error);
}

int compare_prepare(const struct compare_request *request)
{
    return request->prepare_text ? compare_run(request, &request->prepare, request->prepare_text) : 0;
}

static void draw_progress(void *context, double share_done)
{
    enum { WIDTH = 30, EVERY_NS = 100 * 1000 * 1000 };
    struct compare_request *request = context;
    uint64_t now = hwt_sys_now();
    if (now - request->drawn_ns < EVERY_NS)
        return;
    request->drawn_ns = now;
    size_t stages = request->comparison.rules.suite_size;
    double share = ((double)request->stages_done + (share_done < 1 ? share_done : 1)) / (double)stages;
    char bar[WIDTH + 1] = "";
    memset(bar, '#', (size_t)(share * WIDTH));
    fprintf(stderr, "\r[%-*s] %3.0f%% %.40s\033[K", WIDTH, bar, 100 * share,
            stages > 1 ? request->stage : "");
}

int compare_in_turns(struct compare_request *request, struct pairing pairing, enum result_kind kind,
                     const char *const names[2], struct result **results)
{
    struct options *options = request->options;
    struct pool *pool = &request->comparison.pool;
    *results = POOL_ARRAY(pool, struct result, 2);
    if (!*results)
        return OUT_OF_MEMORY(&options->error);
    for (size_t i = 0; i < 2; i++)
        (*results)[i] = hwt_result_named(pool, kind, hwt_pool_copy(pool, names[i]));
    request->stage = names[0];
    pairing.rules = &request->comparison.rules;
    pairing.budget_ns = options->time_ns ? options->time_ns : DEFAULT_BUDGET_NS;
    pairing.pairs = options->simulate && !request->runs ? 1 : (size_t)request->runs;
    if (hwt_sys_is_terminal(stderr) && !request->show_output) {
        pairing.progress = draw_progress;
        pairing.progress_context = request;
    }
    int result = hwt_run_paired(&pairing, pool, *results, &options->error);
    request->stages_done++;
    return result;
}

static int make_command(struct compare_request *request, const char *text, struct command *command)
{
    struct options *options = request->options;
    command->quiet = !request->show_output;
    if (!request->shell)
        return hwt_command_split(&options->pool, text, command, &options->error);
    hwt_command_add(&options->pool, command, "/bin/sh");
    hwt_command_add(&options->pool, command, "-c");
    /* The harness's options are added after a benchmark program's command. */
    bool takes_options = request->benchmarks && command != &request->prepare;
    hwt_command_add(&options->pool, command,
                    takes_options ? hwt_pool_text(&options->pool, "%s \"$@\"", text) : text);
    hwt_command_add(&options->pool, command, "sh");
    return options->pool.failed ? OUT_OF_MEMORY(&options->error) : 0;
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
    request->comparison.rules = options->rules;
    request->comparison.rules.design = DESIGN_PROGRAMS;
    request->comparison.rules.suite_size = 1;
    int result = request->prepare_text ? make_command(request, request->prepare_text, &request->prepare) : 0;
    for (size_t i = 0; i < 2 && result == 0; i++) {
        request->comparison.labels[i] = operands[i];
        result = make_command(request, operands[i], &request->commands[i]);
    }
    if (result == 0)
        result = request->benchmarks ? compare_benchmarks(request) : compare_commands(request);
    if (request->drawn_ns)
        fputs("\r\033[K", stderr);
    if (result == -ECHILD && !request->show_output)
        hwt_error_set(&options->error, ECHILD, "%s; --show-output shows what it printed",
                      options->error.message);
    if (result == 0)
        result = hwt_deliver_comparison(options, &request->comparison);
    hwt_pool_free(&request->comparison.pool);
    hwt_pool_free(&request->listings[0].pool);
    hwt_pool_free(&request->listings[1].pool);
    return result;
}

const struct subcommand compare_command = {"compare",
                                           "run two commands or two builds in turns, and give a verdict",
                                           {":e:o:hw:p:r:", words, help, take_option},
                                           sizeof(struct compare_request),
                                           EXIT_TROUBLE,
                                           run};
