/* hwtally stat: running, and reporting once or at intervals. */
#include "stat.h"

#include "exec_watch.h"
#include "format/result_view.h"
#include "perf_columns.h"
#include "region/join.h"
#include "result/accumulate.h"
#include "run/callgrind.h"
#include "sys/launch.h"
#include "sys/process.h"
#include "sys/storage.h"

enum { LOOK_FOR_EXIT_NS = 10 * 1000 * 1000 };

struct session {
    struct stat_request *request;
    struct options *options;
    struct simulation *simulation; /* NULL unless --sim */
    struct document document;
    struct ledger ledger;
    struct ending ending;
    uint64_t start_ns;
    uint64_t intervals;
    bool write_failed;
};

static void deliver(struct session *session, const struct document *document)
{
    const struct stat_request *request = session->request;
    struct output output = session->options->output;
    struct perf_columns columns = {document, request->separator,
                                   request->cgroups && !request->per_cpu ? request->cgroups : NULL};
    struct view view = hwt_result_view(document);
    if (request->separator) {
        view = (struct view){.subject = &columns};
        output.write = hwt_write_perf_columns;
    }
    if (document->continues_stream && (output.write == hwt_write_table || output.write == hwt_write_markdown))
        fputc('\n', output.stream);
    if (document->pool.failed)
        hwt_complain(&(hwtally_error){ENOMEM, "out of memory"}, 0);
    session->write_failed |= document->pool.failed || hwt_output_deliver(&output, &view) < 0;
}

static bool wants_more_intervals(const struct session *session)
{
    uint64_t most = session->request->interval_count;
    return !session->write_failed && (!most || session->intervals < most);
}

/* Intervals are written as they come, so that they can be watched. An old file stays until there is a first
 * one.
 */
static int open_stream(struct options *options)
{
    struct output *output = &options->output;
    output->write = hwt_output_writer(output);
    if (!hwt_output_is_file(output))
        return 0;
    int result = hwt_sys_open_stream(output->path, &output->stream);
    if (result < 0)
        return FAIL(&options->error, -result, "cannot write %.400s: %s", output->path, strerror(-result));
    output->path = NULL;
    return 0;
}

static void deliver_interval(struct session *session, bool is_last)
{
    if (!session->write_failed && open_stream(session->options) < 0)
        session->write_failed = hwt_complain(&session->options->error, true);
    if (!wants_more_intervals(session))
        return;
    struct document document = {.machines = session->document.machines, .machine_count = 1};
    struct result result = hwt_meter_take(&session->request->meter, &document.pool);
    result.has_exit_status = is_last && session->request->command.count;
    result.exit_status = session->ending.status;
    hwt_document_add(&document, &result);
    document.time_ns = session->request->meter.since_ns - session->start_ns;
    document.continues_stream = session->intervals++ > 0;
    deliver(session, &document);
    hwt_pool_free(&document.pool);
}

static bool tick(void *context)
{
    struct session *session = context;
    const struct numbers *tasks = &session->request->tasks;
    if (session->request->interval_ms)
        deliver_interval(session, false);
    bool any_alive = tasks->count == 0;
    for (size_t i = 0; i < tasks->count && !any_alive; i++)
        any_alive = hwt_sys_task_is_alive((int)tasks->items[i]);
    return any_alive && wants_more_intervals(session);
}

static int count_once(struct session *session, struct pool *pool, struct result *run)
{
    struct stat_request *request = session->request;
    hwtally_error *error = &session->options->error;
    struct ticker ticker = {request->interval_ms ? request->interval_ms * 1000000 : LOOK_FOR_EXIT_NS, tick,
                            session};
    bool ticks = request->interval_ms || (!request->command.count && request->tasks.count);
    int result = hwt_meter_start(&request->meter, error);
    session->start_ns = request->meter.since_ns;
    if (result == 0)
        result = hwt_command_run(&request->command, ticks ? &ticker : NULL, hwt_exec_watch_drain,
                                 &session->ending, error);
    if (result == 0 && request->interval_ms)
        deliver_interval(session, true);
    else if (result == 0)
        *run = hwt_meter_take(&request->meter, pool);
    return result;
}

static int simulate_once(struct session *session, struct pool *pool, struct result *run)
{
    int result = hwt_simulation_run(session->simulation, &session->request->command, true, &session->ending,
                                    &session->options->error);
    if (result == 0)
        hwt_simulation_take(session->simulation, pool, run);
    return result;
}

/* A run that Ctrl-C cut short is reported if it is the only one, and would spoil the others' figures if not.
 */
static int run_all(struct session *session, struct result *total)
{
    const struct stat_request *request = session->request;
    struct pool *kept = &session->document.pool;
    int result = 0;
    for (uint64_t i = 0; i < request->repeats && result == 0 && !hwt_sys_interruption(); i++) {
        struct pool scratch = {0};
        struct pool *pool = request->repeats > 1 ? &scratch : kept;
        struct result run = hwt_result_named(pool, RESULT_COMMAND, request->name);
        result = session->simulation ? simulate_once(session, pool, &run) : count_once(session, pool, &run);
        run.has_exit_status = request->command.count > 0;
        run.exit_status = session->ending.status;
        if (request->repeats == 1)
            *total = run;
        else if (result == 0 && (i == 0 || !hwt_sys_interruption()))
            hwt_accumulate(kept, total, &run, ACCUMULATE_AS_SAMPLE);
        kept->failed |= scratch.failed;
        hwt_pool_free(&scratch);
    }
    if (request->repeats > 1)
        hwt_settle(kept, total);
    return result;
}

static int run_and_report(struct session *session)
{
    struct document *document = &session->document;
    hwt_document_begin(document);
    struct result total = hwt_result_named(&document->pool, RESULT_COMMAND, session->request->name);
    int result = document->pool.failed ? OUT_OF_MEMORY(&session->options->error) : run_all(session, &total);
    hwt_document_add(document, &total);
    if (result == 0 && session->request->regions)
        stat_collect_regions(&session->ledger, document);
    if (result == 0 && !session->request->interval_ms)
        deliver(session, document);
    hwt_pool_free(&document->pool);
    if (result < 0)
        return session->ending.status ? hwt_complain(&session->options->error, session->ending.status)
                                      : result;
    if (session->write_failed)
        return EXIT_STAT_FAILED;
    return total.exit_status ? total.exit_status : session->ending.status;
}

int stat_count(struct stat_request *request, struct options *options)
{
    struct session session = {.request = request, .options = options};
    request->meter.events = options->events;
    request->meter.name = request->name;
    int result = request->regions ? stat_share_ledger(request, options, &session.ledger) : 0;
    if (result == 0)
        result = stat_open_targets(request, &options->pool, &options->error);
    if (result == 0 && (request->strict || !request->command.count))
        result = hwt_meter_require(&request->meter, request->strict, &options->error);
    if (result == 0)
        result = run_and_report(&session);
    if (options->output.stream && options->output.stream != stderr)
        fclose(options->output.stream);
    hwt_meter_close(&request->meter);
    hwt_ledger_withdraw(&session.ledger);
    return result;
}

int stat_simulate(struct stat_request *request, struct options *options)
{
    struct simulation simulation = {0};
    int result = hwt_simulation_prepare(&simulation, options->events, NULL, &options->error);
    if (result == 0 && request->strict)
        result = hwt_simulation_require_all(&simulation, &options->error);
    if (result == 0)
        result = run_and_report(
            &(struct session){.request = request, .options = options, .simulation = &simulation});
    hwt_simulation_free(&simulation);
    return result;
}
