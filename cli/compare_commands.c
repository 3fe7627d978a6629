/* hwtally compare, for two commands. */
#include "compare.h"

#include "exec_watch.h"
#include "meter.h"
#include "run/callgrind.h"

struct contest {
    struct compare_request *request;
    struct meter meter;
    struct simulation simulation;
};

static int sample(void *context, int side, struct pool *pool, struct result *run, hwtally_error *error)
{
    struct contest *contest = context;
    const struct compare_request *request = contest->request;
    const struct command *command = &request->commands[side];
    struct ending ending = {0};
    int result = compare_prepare(request);
    if (result < 0)
        return result;
    if (request->options->simulate) {
        *run = hwt_result_named(pool, RESULT_COMMAND, "");
        result = hwt_simulation_run(&contest->simulation, command, true, &ending, error);
        hwt_simulation_take(&contest->simulation, pool, run);
    } else if ((result = hwt_meter_start(&contest->meter, error)) == 0) {
        result = hwt_command_run(command, NULL, hwt_exec_watch_drain, &ending, error);
        *run = hwt_meter_take(&contest->meter, pool);
    }
    return result < 0 ? result : compare_check_ending(&ending, request->comparison.labels[side], error);
}

static int warm_up(const struct compare_request *request)
{
    uint64_t runs = request->has_warm_up ? request->warm_up : !request->options->simulate;
    int result = 0;
    for (uint64_t i = 0; i < 2 * runs && result == 0; i++) {
        result = compare_prepare(request);
        if (result == 0)
            result = compare_run(request, &request->commands[i % 2], request->comparison.labels[i % 2]);
    }
    return result;
}

int compare_commands(struct compare_request *request)
{
    struct options *options = request->options;
    struct contest contest = {.request = request, .meter = {.events = options->events, .name = ""}};
    struct result *results = NULL;
    int result = options->simulate
                     ? hwt_simulation_prepare(&contest.simulation, options->events, NULL, &options->error)
                     : hwt_meter_add_launched(&contest.meter, request->commands, 2, &options->error);
    if (result == 0)
        result = warm_up(request);
    if (result == 0)
        result = compare_in_turns(request, (struct pairing){.sample = sample, .context = &contest},
                                  RESULT_COMMAND, request->comparison.labels, &results);
    if (result == 0)
        hwt_compare_results(&request->comparison, &results[0], &results[1]);
    hwt_meter_close(&contest.meter);
    hwt_simulation_free(&contest.simulation);
    return result;
}
