/* hwtally stat --regions: the ledger that the command's programs write to. */
#include "stat.h"

#include "region/budget.h"
#include "region/collect.h"
#include "region/join.h"
#include "region/roster.h"
#include "sys/clock.h"
#include "sys/launch.h"
#include "sys/process.h"

static const char *describe_output(const struct output *output, struct pool *pool)
{
    const char *path = hwt_output_is_replaced(output) ? hwt_sys_absolute_path(pool, output->path) : "-";
    return hwt_pool_text(pool, "%s:%s", hwt_format_name(hwt_output_writer(output)),
                         hwt_doubled_percents(pool, path));
}

/* The command's total, its regions and any session of its own share the hardware counters. */
int stat_share_ledger(struct stat_request *request, struct options *options, struct ledger *ledger)
{
    const char **total = &request->meter.events;
    if (!*total)
        *total = hwt_sys_environment("HWTALLY_EVENTS");
    const char *for_regions = *total;
    const char *for_session = *total;
    if (!*total) {
        hwt_budget_split(total, &for_regions);
        for_session = hwt_budget_remainder(*total, for_regions);
    }

    const char *address = NULL;
    const char *output = describe_output(&options->output, &options->pool);
    int result = hwt_ledger_offer(ledger, &options->pool, &address);
    if (result == 0)
        result = hwt_sys_set_environment(LEDGER_VARIABLE, address);
    if (result == 0)
        result = hwt_sys_set_environment(STAT_OUTPUT_VARIABLE, output);
    if (result < 0)
        return FAIL(&options->error, -result, "cannot share memory with the command: %s",
                    result == -ENOTSUP ? "no memfd can be made; look at ulimit -f and -n"
                                       : strerror(-result));

    hwt_ledger_head(ledger)->region_events = hwt_ledger_add_text(ledger, for_regions);
    hwt_ledger_head(ledger)->session_events = hwt_ledger_add_text(ledger, for_session);
    return 0;
}

/* What the command has left running are our children by now. Most are about to end, but a daemon is not. */
static void wait_for_stragglers(void)
{
    enum { PATIENCE_NS = 1000 * 1000 * 1000, STEP_NS = 2 * 1000 * 1000 };
    int status = 0;
    int signal = 0;
    uint64_t start = hwt_sys_now();
    while (hwt_sys_has_unreaped_children() && !hwt_sys_interruption() && hwt_sys_now() - start < PATIENCE_NS)
        hwt_sys_wait(0, STEP_NS, &status, &signal);
}

void stat_collect_regions(struct ledger *ledger, struct document *document)
{
    wait_for_stragglers();
    __atomic_store_n(&hwt_ledger_head(ledger)->stat_has_reported, true, __ATOMIC_SEQ_CST);
    hwt_collect(ledger, 0, CLAIM_NEW, document);

    if (hwt_sys_has_unreaped_children() && hwt_roster_has_running(ledger, 0, true))
        hwt_document_note(document, "Some of the command's processes are still running. When they exit, they "
                                    "write their later calls beside this report, or else to their stderr.");
    else if (document->further.count == 0 && LOAD(hwt_ledger_head(ledger)->process_count) > 0)
        hwt_document_note(document, "The command marked no regions.");
    else if (document->further.count == 0)
        hwt_document_note(document,
                          "The command marked no regions here. A program's regions stay dormant if it is "
                          "setuid, or if " LEDGER_VARIABLE
                          " was taken out of its environment. One that cannot reach hwtally, or has "
                          "another release of the library, writes a report of its own.");
}
