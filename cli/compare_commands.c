/* A sample is one whole run of a command, under counters or on the simulated PMU. */
#include "compare_commands.h"

#include "compare_run.h"
#include "meter.h"
#include "run/simulation.h"

struct sampler {
    struct compare_request *request;
    struct meter meter;           /* without --sim */
    struct simulation simulation; /* with it */
};

static int simulate_once(struct sampler *sampler, const struct command *command, struct pool *pool,
                         struct result *run, struct ending *ending)
{
    *run = hwt_result_named(pool, RESULT_COMMAND, "");
    return hwt_simulate_command(&sampler->simulation, command, pool, run, ending,
                                &sampler->request->options->error);
}

static int count_once(struct sampler *sampler, const struct command *command, struct pool *pool,
                      struct result *run, struct ending *ending)
{
    hwtally_error *error = &sampler->request->options->error;
    int result = hwt_meter_start(&sampler->meter, error);
    if (result < 0)
        return result;

    result = hwt_meter_run(&sampler->meter, command, nullptr, ending, error);
    *run = hwt_meter_take(&sampler->meter, pool);
    return result;
}

static int sample(void *context, int side, struct pool *pool, struct result *run, hwtally_error *error)
{
    struct sampler *sampler = context;
    const struct compare_request *request = sampler->request;
    int result = compare_prepare(request);
    if (result < 0)
        return result;

    struct ending ending = {};
    if (request->options->simulate)
        result = simulate_once(sampler, &request->commands[side], pool, run, &ending);
    else
        result = count_once(sampler, &request->commands[side], pool, run, &ending);
    if (result < 0)
        return result;

    return compare_check_ending(&ending, request->comparison.labels[side], error);
}

static uint64_t warm_up_runs(const struct compare_request *request)
{
    if (request->has_warm_up)
        return request->warm_up;
    return request->options->simulate ? 0 : 1;
}

static int warm_up(const struct compare_request *request)
{
    for (uint64_t run = 0; run < warm_up_runs(request); run++) {
        for (int side = 0; side < 2; side++) {
            int result = compare_prepare(request);
            if (result == 0)
                result = compare_run(request, &request->commands[side], request->comparison.labels[side]);
            if (result < 0)
                return result;
        }
    }
    return 0;
}

static int open_sampler(struct sampler *sampler)
{
    struct options *options = sampler->request->options;
    if (!options->simulate)
        hwt_peak_open(&sampler->meter.peak, options, true);
    int result = compare_set_rules(sampler->request);
    if (result < 0)
        return result;

    sampler->meter.events = options->events;
    if (options->simulate)
        return hwt_simulation_open(&sampler->simulation, options, true);
    return hwt_meter_add_launched(&sampler->meter, sampler->request->commands, 2, &options->error);
}

int compare_commands(struct compare_request *request)
{
    struct sampler sampler = {.request = request, .meter = {.name = "", .peak.starter.works_ahead = true}};
    struct pairing pairing = {.sample = sample, .context = &sampler};

    int result = open_sampler(&sampler);
    if (result == 0)
        result = warm_up(request);
    if (result == 0)
        result = compare_in_turns(request, pairing, RESULT_COMMAND, request->comparison.labels);

    hwt_meter_close(&sampler.meter);
    hwt_simulation_free(&sampler.simulation);
    return result;
}
