/* Before the command runs, this tells its programs where the ledger is and what to count. While it runs, an
 * interval takes the calls that have ended. Afterwards it waits briefly for the last of the programs, takes
 * all that is left, and notes why any regions are missing. With -p it only ever looks, and claims nothing. */
#include "stat_regions.h"

#include "event/presets.h"
#include "flatten.h"
#include "region/budget.h"
#include "region/join.h"
#include "region/roster.h"
#include "run/command.h"
#include "sys/process.h"
#include "sys/usage.h"

/* The value of STAT_OUTPUT_VARIABLE. */
static const char *describe_output(const struct output *output, struct pool *pool)
{
    const char *path = "-";
    if (hwt_output_is_replaced(output))
        path = hwt_sys_absolute_path(pool, output->path);

    const char *format = hwt_format_name(hwt_output_writer(output));
    return hwt_pool_text(pool, "%s:%s", format, hwt_doubled_percents(pool, path));
}

/* The command's total gets what the environment asks of its regions. */
static int take_environment(struct options *options)
{
    if (!options->events)
        options->events = hwt_sys_environment("HWTALLY_EVENTS");

    const char *metrics = hwt_sys_environment(METRICS_VARIABLE);
    if (!metrics)
        return 0;
    return hwt_parse_metrics(&options->pool, &options->rules.metrics, metrics, &options->error);
}

static int offer_ledger(struct ledger *ledger, struct options *options)
{
    const char *output = describe_output(&options->output, &options->pool);
    const char *address = nullptr;
    int result = hwt_ledger_offer(ledger, &options->pool, &address);
    if (result == 0)
        result = hwt_sys_set_environment(LEDGER_VARIABLE, address);
    if (result == 0)
        result = hwt_sys_set_environment(STAT_OUTPUT_VARIABLE, output);
    if (result == 0)
        return 0;

    const char *reason = strerror(-result);
    if (result == -ENOTSUP)
        reason = "no memfd can be made; look at ulimit -f and -n";
    return FAIL(&options->error, -result, "cannot share memory with the command: %s", reason);
}

int stat_share_ledger(struct stat_regions *regions, struct options *options)
{
    int result = take_environment(options);
    if (result < 0)
        return result;
    return offer_ledger(&regions->ledger, options);
}

int stat_choose_region_events(struct stat_regions *regions, struct options *options)
{
    /* The command's total, its regions and any session of its own all count at once. Unless the user chose
     * the events, the hardware counters are divided among the three. The simulated PMU has room for all. */
    enum event_choice choice = options->events ? EVENTS_CHOSEN : EVENTS_BY_DEFAULT;
    const char *region_events = options->events;
    const char *session_events = options->events;
    if (choice == EVENTS_BY_DEFAULT && !options->simulate) {
        hwt_budget_split(&options->events, &region_events);
        session_events = hwt_budget_remainder(options->events, region_events);
    }

    int result = 0;
    const char **lists[] = {&options->events, &region_events, &session_events};
    for (size_t i = 0; i < LENGTH(lists) && result == 0; i++)
        result = hwt_choose_events(options, choice, lists[i]);
    if (result < 0)
        return result;

    struct ledger *ledger = &regions->ledger;
    struct ledger_head *head = hwt_ledger_head(ledger);
    head->region_events = hwt_ledger_add_text(ledger, region_events);
    head->session_events = hwt_ledger_add_text(ledger, session_events);
    if (options->metrics)
        head->metrics = hwt_ledger_add_text(ledger, options->metrics);
    return 0;
}

int stat_attach_to_regions(struct stat_regions *regions, struct numbers pids, struct options *options)
{
    /* The regions have their hardware counters already, and must not be made to take turns with the total. */
    enum event_choice choice = options->events ? EVENTS_CHOSEN : EVENTS_BY_DEFAULT;
    if (choice == EVENTS_BY_DEFAULT)
        options->events = SOFTWARE_DEFAULTS;

    int result = hwt_choose_events(options, choice, &options->events);
    if (result < 0)
        return result;
    return stat_attach(&regions->attached, pids, &options->error);
}

static bool is_attached(const struct stat_regions *regions)
{
    return regions->attached.selection_count > 0;
}

static void collect(struct stat_regions *regions, struct claim_rules rules, struct document *document)
{
    const struct selection own = {.ledger = &regions->ledger, .program = ALL_PROGRAMS};
    const struct selection *selections = is_attached(regions) ? regions->attached.selections : &own;
    size_t count = is_attached(regions) ? regions->attached.selection_count : 1;
    regions->previous = hwt_collect_from(selections, count, rules, regions->previous, document);
}

static const struct claim_rules while_running = {
    .mode = PEEK_AT_ALL, .leaves_open_calls = true, .is_interval = true};

int stat_start_regions(struct stat_regions *regions, uint64_t start_ns, hwtally_error *error)
{
    if (!is_attached(regions)) {
        STORE(hwt_ledger_head(&regions->ledger)->began_ns, start_ns);
        return 0;
    }

    struct document earlier = {};
    collect(regions, while_running, &earlier);
    stat_keep_interval(regions, &earlier.pool);
    return regions->previous_pool.failed ? OUT_OF_MEMORY(error) : 0;
}

void stat_keep_interval(struct stat_regions *regions, struct pool *pool)
{
    hwt_pool_free(&regions->previous_pool);
    regions->previous_pool = *pool;
    *pool = (struct pool){};
}

/* nullptr if nothing is missing. */
static const char *explain_missing_regions(struct ledger *ledger, const struct collection *collection)
{
    if (hwt_sys_has_unreaped_children() && hwt_roster_has_running(ledger, 0, true))
        return "Some of the command's processes are still running. When they exit, they write their later "
               "calls beside this report, or else to their stderr.";
    if (!collection || collection->worker_count > 0)
        return nullptr;

    if (LOAD(hwt_ledger_head(ledger)->process_count) > 0)
        return "The command marked no regions.";
    return "The command marked no regions here. A program's regions stay dormant if it is setuid, or "
           "if " LEDGER_VARIABLE " was taken out of its environment. One that cannot reach hwtally, or has "
           "another release of the library, writes a report of its own.";
}

static void collect_the_rest(struct stat_regions *regions, struct document *document)
{
    hwt_wait_for_orphans();
    __atomic_store_n(&hwt_ledger_head(&regions->ledger)->stat_has_reported, true, __ATOMIC_SEQ_CST);
    collect(regions, (struct claim_rules){.mode = CLAIM_NEW}, document);

    const char *note = explain_missing_regions(&regions->ledger, regions->previous);
    if (note)
        hwt_document_note(document, note);
}

void stat_collect_regions(struct stat_regions *regions, struct document *document, bool is_last)
{
    if (is_last && !is_attached(regions))
        collect_the_rest(regions, document);
    else
        collect(regions, while_running, document);

    if (is_attached(regions) && !regions->request->has_interval && document->further.count == 0)
        hwt_document_note(document, "No call of a region ended while the process was counted.");
    if (regions->request->flat)
        hwt_flatten(document);
}

void stat_close_regions(struct stat_regions *regions)
{
    hwt_pool_free(&regions->previous_pool);
    stat_detach(&regions->attached);
    hwt_ledger_withdraw(&regions->ledger);
}
