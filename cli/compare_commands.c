/* A sample is one whole run of a command, under counters or on the simulated PMU. The first command is
 * compared with each of the others in turn. */
#include "compare_commands.h"

#include "compare_run.h"
#include "meter.h"
#include "run/simulation.h"

struct sampler {
    struct compare_request *request;
    const struct contender *sides[SIDES];
    struct meter meter;           /* without --sim */
    struct simulation simulation; /* with it */
};

static int run_once(struct sampler *sampler, const struct command *command, struct pool *pool,
                    struct result *run, struct ending *ending)
{
    hwtally_error *error = &sampler->request->options->error;
    if (sampler->request->options->simulate) {
        *run = hwt_result_named(pool, RESULT_COMMAND, "");
        return hwt_simulate_command(&sampler->simulation, command, pool, run, ending, error);
    }

    int result = hwt_meter_start(&sampler->meter, error);
    if (result < 0)
        return result;
    result = hwt_meter_run(&sampler->meter, command, nullptr, ending, error);
    *run = hwt_meter_take(&sampler->meter, pool);
    return result;
}

/* Gives -ECHILD if the command is at fault. */
static int measure(struct sampler *sampler, const struct contender *contender, struct pool *pool,
                   struct result *run)
{
    const struct compare_request *request = sampler->request;
    hwtally_error *error = &request->options->error;
    int result = compare_prepare(request, contender);
    if (result < 0)
        return result;

    struct ending ending = {};
    result = run_once(sampler, &contender->command, pool, run, &ending);
    int verdict = hwt_check_ending(&ending, contender->label, result < 0 ? nullptr : error);
    if (verdict == -EINTR)
        return FAIL(error, EINTR, "interrupted");
    if (result < 0)
        return ending.status ? -ECHILD : result;

    if (verdict < 0 && request->ignores_failure) {
        run->warning = hwt_pool_text(pool, "%s, which was ignored", error->message);
        return 0;
    }
    return verdict;
}

static int sample(void *context, const struct turn *turn, hwtally_error *error)
{
    struct sampler *sampler = context;
    int result = measure(sampler, sampler->sides[turn->side], turn->pool, turn->samples);
    if (result != -ECHILD)
        return result;

    turn->contests->failure = hwt_pool_copy(&sampler->request->comparison.pool, error->message);
    return 0;
}

static uint64_t warm_up_runs(const struct compare_request *request)
{
    if (request->has_warm_up)
        return request->warm_up;
    return request->options->simulate ? 0 : 1;
}

static int warm_up(struct sampler *sampler, struct contest *contest)
{
    struct compare_request *request = sampler->request;
    int result = 0;
    for (uint64_t run = 0; run < SIDES * warm_up_runs(request) && result == 0 && !contest->failure; run++) {
        struct pool scratch = {};
        struct result discarded;
        struct turn turn = {
            .side = run % SIDES, .contests = contest, .count = 1, .pool = &scratch, .samples = &discarded};

        hwt_progress_draw(&request->progress, 0);
        result = sample(sampler, &turn, &request->options->error);
        hwt_pool_free(&scratch);
    }
    return result;
}

static int open_meter(struct sampler *sampler)
{
    struct compare_request *request = sampler->request;
    struct options *options = request->options;
    struct command *commands = POOL_ARRAY(&options->pool, struct command, request->contender_count);
    if (!commands)
        return OUT_OF_MEMORY(&options->error);
    for (size_t i = 0; i < request->contender_count; i++)
        commands[i] = request->contenders[i].command;

    sampler->meter.events = options->events;
    return hwt_meter_add_launched(&sampler->meter, commands, request->contender_count, &options->error);
}

static int open_sampler(struct sampler *sampler)
{
    struct options *options = sampler->request->options;
    if (!options->simulate)
        hwt_peak_open(&sampler->meter.peak, options, true);
    int result = compare_set_rules(sampler->request);
    if (result < 0)
        return result;

    return options->simulate ? hwt_simulation_open(&sampler->simulation, options, true) : open_meter(sampler);
}

/* `result` is that of the contests so far. After a failure the rest get only their rows. */
static int compare_with_first(struct sampler *sampler, const struct contender *contender, int result)
{
    struct compare_request *request = sampler->request;
    struct pool *pool = &request->comparison.pool;
    struct contest *contest = POOL_ARRAY(pool, struct contest, 1);
    if (!contest)
        return OUT_OF_MEMORY(&request->options->error);

    *contest = hwt_new_contest(pool, RESULT_COMMAND, request->contenders->label, contender->label);
    sampler->sides[SIDE_NEW] = contender;
    request->progress.label = contender->label;
    struct pairing pairing = compare_pairing(request, USUAL_PATIENCE_NS);
    pairing.sample = sample;
    pairing.context = sampler;

    if (result == 0)
        result = warm_up(sampler, contest);
    if (result == 0 && !contest->failure)
        result = hwt_run_paired(&pairing, pool, contest, 1, &request->options->error);
    compare_add_row(request, contest, result);
    request->progress.jobs_done++;
    return result;
}

int compare_commands(struct compare_request *request)
{
    struct sampler sampler = {.request = request,
                              .sides = {request->contenders},
                              .meter = {.name = "", .peak.starter.works_ahead = true}};
    int result = open_sampler(&sampler);
    request->comparison.rules.suite_size = request->contender_count - 1;
    request->progress.job_count = request->contender_count - 1;

    for (size_t i = 1; i < request->contender_count; i++)
        result = compare_with_first(&sampler, &request->contenders[i], result);

    hwt_meter_close(&sampler.meter);
    hwt_simulation_free(&sampler.simulation);
    return result;
}
