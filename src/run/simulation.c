/* Starts the tool with the memory that the run's processes share, and makes a result of what they leave
 * there. */
#include "run/simulation.h"

#include "plan/simulated.h"
#include "result/from_set.h"
#include "run/sim_ending.h"
#include "run/sim_profile.h"
#include "sys/sim_tool.h"
#include "sys/simulator.h"

/* The tool counts these in groups, and a program's own sets may use any of a group. */
static unsigned costs_needed(const struct event_list *events)
{
    unsigned costs = 1 << COST_INSTRUCTIONS;
    for (size_t i = 0; i < events->count; i++)
        costs |= hwt_costs_of(&events->events[i]);

    if (costs & BRANCH_COSTS)
        costs |= BRANCH_COSTS;
    if (costs & CACHE_COSTS)
        costs |= CACHE_COSTS;
    return costs;
}

int hwt_find_simulator(struct pool *pool, const char **tool, hwtally_error *error)
{
    *tool = hwt_sys_find_sim_tool(pool);
    if (pool->failed)
        return OUT_OF_MEMORY(error);
    if (!*tool)
        return FAIL(error, ENOTSUP, "%s", hwt_diagnosis(CAUSE_NO_VALGRIND).reason);
    return 0;
}

int hwt_simulation_open(struct simulation *simulation, struct options *options, bool wants_functions)
{
    hwtally_error *error = &options->error;
    if (hwt_sys_simulated_costs())
        return FAIL(error, EALREADY, "this program runs under --sim already, and Valgrind cannot run itself");

    int result = hwt_parse_events(&simulation->events, options->events, error);
    if (result < 0)
        return result;
    simulation->costs = costs_needed(&simulation->events);
    simulation->wants_functions = wants_functions || options->functions_shown;
    simulation->functions_shown = options->functions_shown;

    return hwt_find_simulator(&simulation->events.pool, &simulation->tool, error);
}

void hwt_simulation_free(struct simulation *simulation)
{
    hwt_pool_free(&simulation->events.pool);
}

int hwt_simulation_require_all(const struct simulation *simulation, hwtally_error *error)
{
    for (size_t i = 0; i < simulation->events.count; i++) {
        const struct event *event = &simulation->events.events[i];
        struct outcome outcome = hwt_simulated_outcome(event, simulation->costs);
        if (!hwt_is_available(&outcome))
            return FAIL(error, ENOTSUP, "%.150s is unavailable: %s", event->name, outcome.diagnosis.reason);
    }
    return 0;
}

static struct command under_tool(struct pool *pool, const struct simulation *simulation,
                                 const struct sim_files *files, const struct command *command)
{
    static const char *const options[] = {
        "--tool=hwtally",
        "--command-line-only=yes", /* no .valgrindrc or VALGRIND_OPTS */
        "--quiet",
        "--trace-children=yes",
        "--vgdb=no",
        "--fair-sched=yes", /* or a thread that spins could keep the others from running */
        "--show-below-main=yes",
        "--max-threads=4096",
    };

    struct command wrapped = {.surroundings = command->surroundings};
    hwt_command_add(pool, &wrapped, simulation->tool);
    for (size_t i = 0; i < LENGTH(options); i++)
        hwt_command_add(pool, &wrapped, options[i]);
    hwt_command_add(pool, &wrapped, hwt_pool_text(pool, "--log-fd=%d", files->log_descriptor));
    hwt_command_add(pool, &wrapped, hwt_pool_text(pool, SIM_RUN_OPTION "=%d", files->run_descriptor));

    hwt_command_add(pool, &wrapped, "--");
    hwt_command_add_all(pool, &wrapped, command);
    return wrapped;
}

static void describe_run(const struct simulation *simulation, const struct simulated_run *run,
                         struct sim_run *shared)
{
    shared->protocol = SIM_PROTOCOL;
    shared->counted_costs = simulation->costs;
    shared->wants_functions = simulation->wants_functions;
    shared->unfinished_processes = 1;
    shared->unfinished_execs = 1;
    shared->tally_count = FIRST_OPENED_TALLY;
    shared->function_count = 1;

    if (run->message) {
        memcpy(shared->message, run->message, run->message_size);
        shared->message_waits = true;
        shared->is_paused = true;
    }
}

static void take_results(const struct simulation *simulation, const struct sim_run *shared,
                         struct simulated_run *run, struct pool *pool, struct result *result)
{
    for (size_t cost = 0; cost < COSTS; cost++)
        run->costs[cost] = (double)shared->tallies[TALLY_UNPAUSED].costs[cost];

    run->has_answer = run->message && shared->message_was_left;
    if (run->has_answer)
        memcpy(run->message, shared->message, run->message_size);

    for (enum variation variation = 0; variation < VARIATIONS; variation++)
        if (shared->has_seen[variation])
            result->variation = (uint8_t)variation;

    if (simulation->wants_functions)
        result->profile = hwt_profile_of_run(pool, shared, simulation->functions_shown);
}

static int run_tool(const struct simulation *simulation, const struct sim_files *files,
                    struct simulated_run *run, hwtally_error *error)
{
    struct pool pool = {};
    struct command wrapped = under_tool(&pool, simulation, files, run->command);
    describe_run(simulation, run, files->run);

    /* If it is the tool that cannot be started, the status is not the command's. */
    struct ending ending = {};
    int result = 0;
    if (pool.failed)
        result = OUT_OF_MEMORY(error);
    else
        result = hwt_command_run(&wrapped, nullptr, nullptr, &ending, error);
    hwt_pool_free(&pool);
    if (result < 0)
        return result;

    run->ending = ending;
    return hwt_check_simulated_ending(files, run->command->arguments[0], &run->ending, error);
}

int hwt_simulate(const struct simulation *simulation, struct simulated_run *run, struct pool *pool,
                 struct result *result, hwtally_error *error)
{
    int status = hwt_command_check(run->command, &run->ending, error);
    if (status < 0)
        return status;

    struct sim_files files;
    status = hwt_sys_open_sim_files(&files);
    if (status < 0)
        hwt_error_set(error, -status, "cannot share memory with Valgrind: %s; look at ulimit -f, -n and -v",
                      strerror(-status));
    else
        status = run_tool(simulation, &files, run, error);
    if (status == 0)
        take_results(simulation, files.run, run, pool, result);

    hwt_sys_close_sim_files(&files);
    return status;
}

double hwt_simulated_value(const struct event *event, const double costs[COSTS])
{
    unsigned parts = hwt_costs_of(event);
    double value = 0;
    for (size_t cost = 0; cost < COSTS; cost++)
        if (parts & (1U << cost))
            value += costs[cost];
    return value;
}

void hwt_add_simulated_figures(const struct simulation *simulation, const double costs[COSTS],
                               struct pool *pool, struct result *result)
{
    for (size_t i = 0; i < simulation->events.count; i++) {
        const struct event *event = &simulation->events.events[i];
        struct outcome outcome = hwt_simulated_outcome(event, simulation->costs);
        struct figure figure = hwt_labels_of(event, &outcome);

        /* The result may outlive the events. */
        figure.name = hwt_pool_copy(pool, event->name);
        figure.unit = hwt_pool_copy(pool, event->unit);
        figure.status = hwt_is_available(&outcome) ? HWTALLY_SIMULATED : HWTALLY_UNAVAILABLE;
        figure.coverage = 1;
        figure.value = hwt_simulated_value(event, costs);
        hwt_result_add_figure(pool, result, figure);
    }
}

int hwt_simulate_command(const struct simulation *simulation, const struct command *command,
                         struct pool *pool, struct result *result, struct ending *ending,
                         hwtally_error *error)
{
    struct simulated_run run = {.command = command};
    int status = hwt_simulate(simulation, &run, pool, result, error);
    *ending = run.ending;
    if (status < 0)
        return status;

    hwt_add_simulated_figures(simulation, run.costs, pool, result);
    result->calls = 1;
    return 0;
}
