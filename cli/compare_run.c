/* Runs that must succeed, and the turning of compare's options into a pairing for run/paired.c. */
#include "compare_run.h"

#include "compare_contenders.h"
#include "exec_watch.h"
#include "sys/launch.h"

int compare_set_rules(struct compare_request *request)
{
    int result = hwt_prepare_to_measure(request->options);
    request->comparison.rules = request->options->rules;
    request->comparison.rules.design = DESIGN_PROGRAMS;
    return result;
}

struct pairing compare_pairing(struct compare_request *request, uint64_t budget_ns)
{
    const struct options *options = request->options;
    return (struct pairing){.progress = &request->progress,
                            .limits = {.rules = &request->comparison.rules,
                                       .budget_ns = options->time_ns ? options->time_ns : budget_ns,
                                       .patience_ns = options->time_ns ? options->time_ns : USUAL_PATIENCE_NS,
                                       .pairs = (size_t)request->runs,
                                       .is_simulated = options->simulate}};
}

int compare_run(const struct compare_request *request, const struct command *command, const char *label)
{
    hwtally_error *error = &request->options->error;
    struct ending ending;
    int result = hwt_command_run(command, nullptr, hwt_exec_watch_drain, &ending, error);
    if (result < 0)
        return result;
    return hwt_check_ending(&ending, label, error);
}

/* A hook that fails ends the whole comparison, so it does not give -ECHILD. */
static int run_hook(const struct compare_request *request, const char *text)
{
    if (!text)
        return 0;

    struct pool pool = {};
    struct command command = compare_shell_command(&pool, request->shell ? request->shell : "/bin/sh", text);
    command.surroundings = &request->unmeasured;
    int result = pool.failed ? OUT_OF_MEMORY(&request->options->error) : compare_run(request, &command, text);

    hwt_pool_free(&pool);
    return result == -ECHILD ? -ECANCELED : result;
}

int compare_prepare(const struct compare_request *request, const struct contender *contender)
{
    int result = run_hook(request, contender->hooks[HOOK_PREPARE]);
    if (result < 0 || !request->input)
        return result;

    hwtally_error *error = &request->options->error;
    result = hwt_sys_check_input(request->input);
    if (result == -ESPIPE)
        return FAIL(error, ESPIPE, "--input %.300s can be read only once; save it to a file", request->input);
    if (result < 0)
        return FAIL(error, -result, "cannot read --input %.300s: %s", request->input, strerror(-result));
    return 0;
}

static bool is_hook_of_earlier(const struct compare_request *request, size_t index, enum hook hook)
{
    const char *text = request->contenders[index].hooks[hook];
    for (size_t i = 0; i < index && text; i++)
        if (strcmp(request->contenders[i].hooks[hook], text) == 0)
            return true;
    return false;
}

/* Every clean-up runs, whatever became of the others. */
int compare_run_hooks(const struct compare_request *request, enum hook hook)
{
    int failure = 0;
    for (size_t i = 0; i < request->contender_count && (failure == 0 || hook == HOOK_CLEANUP); i++) {
        if (is_hook_of_earlier(request, i, hook))
            continue;
        int result = run_hook(request, request->contenders[i].hooks[hook]);
        if (result < 0)
            failure = result;
    }
    return failure;
}

void compare_add_row(struct compare_request *request, const struct contest *contest, int result)
{
    struct comparison *comparison = &request->comparison;
    hwt_compare_contest(comparison, contest, result < 0 ? "the comparison ended before its turn" : nullptr);
    if (contest->failure)
        hwt_add_text(&comparison->pool, &request->failures, contest->failure);
}
