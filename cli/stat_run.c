/* Runs the command as often as -r asks, takes the counts at the end or at each interval, and works out the
 * exit status. */
#include "stat_run.h"

#include "base/units.h"
#include "result/accumulate.h"
#include "result/verdict.h"
#include "run/simulation.h"
#include "stat_output.h"
#include "stat_regions.h"
#include "stat_targets.h"
#include "sys/launch.h"

enum { LOOK_FOR_EXIT_NS = 10 * NS_PER_MS };

struct runner {
    const struct stat_request *request;
    struct options *options;
    struct stat_output output;
    struct document document;
    struct ending ending; /* of the latest run */
    uint64_t start_ns;    /* of the latest run */

    struct stat_regions regions;
    bool has_started_regions;

    /* With --sim only the simulation is used, and otherwise only the rest. */
    struct simulation simulation;
    struct meter meter;
    struct stat_targets targets;
};

static struct runner new_runner(const struct stat_request *request, struct options *options)
{
    struct stat_output output = {.request = request, .destination = options->output};
    return (struct runner){
        .request = request, .options = options, .output = output, .regions.request = request};
}

static void report_interval(struct runner *runner, bool is_last)
{
    /* Even if no more are wanted, processes that outlive the command must learn that stat has had its part.
     */
    bool is_wanted = stat_output_begin_interval(&runner->output);
    if (!is_wanted && !is_last)
        return;

    struct document document = {.machines = runner->document.machines, .machine_count = 1};
    hwt_merge_metrics(&document.pool, &document.metrics, &runner->document.metrics);
    struct result result = hwt_meter_take(&runner->meter, &document.pool);
    result.has_exit_status = is_last && stat_has_command(runner->request);
    result.exit_status = runner->ending.status;
    hwt_document_add(&document, &result);
    document.time_ns = runner->meter.since_ns - runner->start_ns;
    if (runner->request->regions)
        stat_collect_regions(&runner->regions, &document, is_last);

    if (is_wanted)
        stat_output_write_interval(&runner->output, &document);
    if (runner->request->regions)
        stat_keep_interval(&runner->regions, &document.pool);
    hwt_pool_free(&document.pool);
}

static bool tick(void *context)
{
    struct runner *runner = context;
    stat_attach_again(&runner->regions.attached);
    if (runner->request->has_interval)
        report_interval(runner, false);

    if (stat_tasks_have_exited(&runner->targets))
        return false;
    return stat_output_wants_interval(&runner->output);
}

static int run_command_or_wait(struct runner *runner)
{
    const struct stat_request *request = runner->request;
    struct ticker ticker = {.period_ns = LOOK_FOR_EXIT_NS, .tick = tick, .context = runner};
    if (request->has_interval)
        ticker.period_ns = request->interval_ms * NS_PER_MS;

    /* With no command, counting ends when the tasks of -p or -t do. They are not our children, so they have
     * to be polled. */
    bool waits_for_tasks = !stat_has_command(request) && stat_has_tasks(request);
    bool needs_ticker = request->has_interval || waits_for_tasks || (request->regions && request->pids);
    return hwt_meter_run(&runner->meter, &request->command, needs_ticker ? &ticker : nullptr, &runner->ending,
                         &runner->options->error);
}

/* With -I it reports as it goes, and leaves `run` alone. */
static int count_once(struct runner *runner, struct pool *pool, struct result *run)
{
    /* If the counters fail now, the status of the run before must not pass for this one's. */
    runner->ending = (struct ending){};
    int result = hwt_meter_start(&runner->meter, &runner->options->error);
    if (result < 0)
        return result;
    runner->start_ns = runner->meter.since_ns;

    if (runner->request->regions && !runner->has_started_regions)
        result = stat_start_regions(&runner->regions, runner->start_ns, &runner->options->error);
    runner->has_started_regions = true;
    if (result == 0)
        result = run_command_or_wait(runner);
    if (result < 0)
        return result;

    if (runner->request->has_interval)
        report_interval(runner, true);
    else
        *run = hwt_meter_take(&runner->meter, pool);
    return 0;
}

static int run_once(struct runner *runner, struct pool *pool, struct result *run)
{
    *run = hwt_result_named(pool, RESULT_COMMAND, runner->request->name);

    int result = 0;
    if (runner->options->simulate)
        result = hwt_simulate_command(&runner->simulation, &runner->request->command, pool, run,
                                      &runner->ending, &runner->options->error);
    else
        result = count_once(runner, pool, run);

    run->has_exit_status = stat_has_command(runner->request);
    run->exit_status = runner->ending.status;
    return result;
}

/* A command's time is a median, which says nothing of a cost on under half of the runs. */
static void warn_of_tail(struct pool *pool, struct result *total)
{
    const struct figure *time = &total->duration;
    double mean_ns = time->samples.count ? hwt_mean(time->samples) : 0;
    if (mean_ns > (1 + STALLS_EFFECT) * time->value)
        total->warning =
            hwt_pool_text(pool, "some runs took far longer than most, and the mean wall time is %s",
                          hwt_quantity_text(pool, mean_ns, DIMENSION_TIME, time->unit));
}

static int run_repeatedly(struct runner *runner, struct pool *pool, struct result *total)
{
    int result = 0;
    for (uint64_t i = 0; i < runner->request->repeats && result == 0 && !hwt_sys_interruption(); i++) {
        struct pool scratch = {};
        struct result run;
        result = run_once(runner, &scratch, &run);

        /* A run that Ctrl-C cut short is kept only if it is the first: it would spoil the others' figures. */
        bool spoils_others = i > 0 && hwt_sys_interruption();
        if (result == 0 && !spoils_others)
            hwt_accumulate(pool, total, &run, ACCUMULATE_AS_SAMPLE);

        hwt_pool_free_scratch(&scratch, pool);
    }

    hwt_settle(pool, total);
    warn_of_tail(pool, total);
    return result;
}

static int measure(struct runner *runner, struct result *total)
{
    struct pool *pool = &runner->document.pool;
    *total = hwt_result_named(pool, RESULT_COMMAND, runner->request->name);
    if (pool->failed)
        return OUT_OF_MEMORY(&runner->options->error);

    if (runner->request->repeats > 1)
        return run_repeatedly(runner, pool, total);
    return run_once(runner, pool, total);
}

static int run_and_report(struct runner *runner)
{
    struct document *document = &runner->document;
    hwt_document_begin(document);
    hwt_merge_metrics(&document->pool, &document->metrics, &runner->options->rules.metrics);
    struct result total;
    int result = measure(runner, &total);
    hwt_document_add(document, &total);

    if (result == 0 && runner->request->regions && !runner->request->has_interval)
        stat_collect_regions(&runner->regions, document, true);
    if (result == 0 && !runner->request->has_interval)
        stat_output_write(&runner->output, document);
    hwt_pool_free(&document->pool);

    /* A command that outlived a Ctrl-C has dealt with it, and cut nothing short. */
    const struct stat_request *request = runner->request;
    if (!stat_has_target(request) && request->repeats == 1 && runner->ending.signal == 0 && result == 0)
        hwt_sys_note_interruption(0);

    /* A command that could not be started, or that crashed under --sim, keeps a shell's status for it. */
    if (result < 0 && runner->ending.status != 0)
        return hwt_complain(&runner->options->error, runner->ending.status);
    if (result < 0)
        return result;
    if (runner->output.has_failed)
        return EXIT_STAT_FAILED;

    /* The total lacks the status of a last run that Ctrl-C cut short. */
    return total.exit_status ? total.exit_status : runner->ending.status;
}

/* A metric whose event is unavailable fails with that event. These have none. */
static int require_all_metrics(struct options *options)
{
    const struct metric_list *metrics = &options->rules.metrics;
    for (size_t i = 0; i < metrics->count; i++)
        if (metrics->items[i].obstacle)
            return FAIL(&options->error, ENOTSUP, "%s is unavailable: %s", metrics->items[i].name,
                        metrics->items[i].obstacle);
    return 0;
}

static int choose_events(struct runner *runner)
{
    const struct stat_request *request = runner->request;
    struct options *options = runner->options;
    if (request->regions && request->pids)
        return stat_attach_to_regions(&runner->regions, runner->targets.tasks, options);

    int result = request->regions ? stat_share_ledger(&runner->regions, options) : 0;
    if (result < 0)
        return result;

    /* Scripts that read perf's columns expect perf's events. */
    if (!stat_has_target(request) && !options->simulate)
        hwt_peak_open(&runner->meter.peak, options, !request->separator);

    if (request->regions)
        return stat_choose_region_events(&runner->regions, options);
    return hwt_prepare_to_measure(options);
}

static int open_counters(struct runner *runner)
{
    const struct stat_request *request = runner->request;
    struct options *options = runner->options;
    struct meter *meter = &runner->meter;
    *meter = (struct meter){.name = request->name,
                            .by_worker = stat_shows_workers(request),
                            .peak.starter.works_ahead = request->repeats > 1};
    runner->targets = (struct stat_targets){
        .request = request, .meter = meter, .pool = &options->pool, .error = &options->error};

    int result = stat_list_tasks(&runner->targets);
    if (result == 0)
        result = choose_events(runner);
    if (result < 0)
        return result;

    meter->events = options->events;
    result = stat_open_targets(&runner->targets);
    if (result == 0 && request->strict)
        result = require_all_metrics(options);
    if (result < 0)
        return result;

    if (request->strict)
        return hwt_meter_require_all(meter, &options->error);
    if (!stat_has_command(request))
        return hwt_meter_require_any(meter, &options->error);
    return 0;
}

int stat_count(const struct stat_request *request, struct options *options)
{
    struct runner runner = new_runner(request, options);
    int result = open_counters(&runner);
    if (result == 0)
        result = run_and_report(&runner);

    stat_output_close(&runner.output);
    hwt_meter_close(&runner.meter);
    stat_close_regions(&runner.regions);
    return result;
}

static int open_simulation(struct runner *runner)
{
    const struct stat_request *request = runner->request;
    struct options *options = runner->options;
    int result = choose_events(runner);
    if (result < 0)
        return result;

    /* A file that `diff` can read gets the functions even if they are not shown. */
    writer *write = hwt_output_writer(&options->output);
    result =
        hwt_simulation_open(&runner->simulation, options, write == hwt_write_json || write == hwt_write_yaml);
    if (result == 0 && request->strict)
        result = require_all_metrics(options);
    if (result == 0 && request->strict)
        result = hwt_simulation_require_all(&runner->simulation, &options->error);
    return result;
}

int stat_simulate(const struct stat_request *request, struct options *options)
{
    struct runner runner = new_runner(request, options);
    int result = open_simulation(&runner);
    if (result == 0)
        result = run_and_report(&runner);

    hwt_simulation_free(&runner.simulation);
    stat_close_regions(&runner.regions);
    return result;
}
