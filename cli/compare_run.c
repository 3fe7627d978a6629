/* Runs that must succeed, and the turning of compare's options into a pairing for run/paired.c. */
#include "compare_run.h"

#include "exec_watch.h"
#include "sys/launch.h"
#include "sys/storage.h"

constexpr uint64_t DEFAULT_BUDGET_NS = 2'600'000'000;

int compare_check_ending(const struct ending *ending, const char *label, hwtally_error *error)
{
    if (hwt_sys_interruption())
        return FAIL(error, EINTR, "interrupted");
    if (ending->signal)
        return FAIL(error, ECHILD, "%.300s was killed by signal %d (%s)", label, ending->signal,
                    strsignal(ending->signal));
    if (ending->status)
        return FAIL(error, ECHILD, "%.300s failed with exit status %d", label, ending->status);
    return 0;
}

int compare_run(const struct compare_request *request, const struct command *command, const char *label)
{
    hwtally_error *error = &request->options->error;
    struct ending ending;
    int result = hwt_command_run(command, nullptr, hwt_exec_watch_drain, &ending, error);
    if (result < 0)
        return result;
    return compare_check_ending(&ending, label, error);
}

int compare_prepare(const struct compare_request *request)
{
    if (!request->prepare_text)
        return 0;
    return compare_run(request, &request->prepare, request->prepare_text);
}

int compare_set_rules(struct compare_request *request)
{
    int result = hwt_prepare_to_measure(request->options);
    request->comparison.rules = request->options->rules;
    request->comparison.rules.design = DESIGN_PROGRAMS;
    request->comparison.rules.suite_size = 1;
    return result;
}

static void complete_pairing(struct compare_request *request, struct pairing *pairing)
{
    const struct options *options = request->options;
    pairing->rules = &request->comparison.rules;
    pairing->budget_ns = options->time_ns ? options->time_ns : DEFAULT_BUDGET_NS;

    pairing->is_simulated = options->simulate;
    if (request->has_runs)
        pairing->pairs = (size_t)request->runs;

    if (hwt_sys_is_terminal(stderr) && !request->show_output) {
        pairing->progress = hwt_progress_draw;
        pairing->progress_context = &request->progress;
    }
}

int compare_in_turns(struct compare_request *request, struct pairing pairing, enum result_kind kind,
                     const char *const names[2])
{
    hwtally_error *error = &request->options->error;
    struct comparison *comparison = &request->comparison;
    struct pool *pool = &comparison->pool;
    struct result *totals = POOL_ARRAY(pool, struct result, 2);
    if (!totals)
        return OUT_OF_MEMORY(error);
    for (size_t side = 0; side < 2; side++)
        totals[side] = hwt_result_named(pool, kind, hwt_pool_copy(pool, names[side]));

    complete_pairing(request, &pairing);
    request->progress.stage_count = comparison->rules.suite_size;
    request->progress.stage_name = names[0];
    int result = hwt_run_paired(&pairing, pool, totals, error);
    request->progress.stages_done++;

    if (result == 0)
        hwt_compare_results(comparison, &totals[0], &totals[1]);
    return result;
}
