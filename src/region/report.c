/* A process that leaves reports every call of its program that no report has had yet, unless a process that
 * it descends from will do so later. It also reports for programs of which no process is left to do it.
 * A report that cannot be written leaves its calls in the ledger, since another process may have the rights
 * or the room that this one lacks. */
#include "region/report.h"

#include "format/result_view.h"
#include "region/collect.h"
#include "region/interim.h"
#include "region/roster.h"
#include "region/settings.h"
#include "sys/process.h"
#include "sys/usage.h"

/* Until stat has written its report, the calls of programs with no output of their own are for that. */
static bool is_for_stat(struct ledger *ledger, const struct ledger_process *owner)
{
    const struct ledger_head *head = hwt_ledger_head(ledger);
    return head->belongs_to_stat && !LOAD(owner->has_output) &&
           !__atomic_load_n(&head->stat_has_reported, __ATOMIC_SEQ_CST);
}

/* Notes alone are worth a report only to the owner. After running out of memory, results may be missing. */
static bool has_nothing_to_say(const struct document *document, bool as_owner)
{
    if (document->pool.failed || document->further.count)
        return false;
    return !as_owner || !document->note_count;
}

static int deliver(struct recording *recording, const struct ledger_process *owner, struct document *document)
{
    bool is_own_program = owner == recording->owner;
    bool as_owner = is_own_program && hwt_recording_is_owned_here(recording);
    if (has_nothing_to_say(document, as_owner))
        return 0;

    struct output output;
    if (as_owner)
        output = hwt_settings_next_output(recording, &document->pool);
    else if (is_own_program)
        output = hwt_settings_further_output(&document->pool, hwt_sys_process_id());
    else
        output = hwt_settings_further_output(&document->pool, owner->identity.pid);
    if (document->pool.failed)
        return hwt_complain(&(hwtally_error){ENOMEM, "cannot write the report: out of memory"}, -ENOMEM);

    /* A second failure is silent: the process that failed first has put the error and the table on its
     * stderr. */
    struct view view = hwt_result_view(document);
    if (!is_own_program && LOAD(owner->has_failed_report))
        return hwt_output_write(&output, &view, nullptr);
    return hwt_output_deliver(&output, &view);
}

static int report_program(struct recording *recording, ledger_offset program, struct ledger_process *owner)
{
    struct document document;
    hwt_document_begin(&document);
    const struct collection *collection = hwt_collect(&recording->ledger, program, CLAIM_NEW, &document);

    int result = deliver(recording, owner, &document);
    if (result == 0) {
        hwt_interim_remove(owner);
    } else {
        hwt_unclaim(collection);
        STORE(owner->has_failed_report, true);
        STORE(owner->reported_process_count, 0);
    }

    hwt_pool_free(&document.pool);
    return result;
}

/* Once a write of this process has failed, it skips the programs that failed before. On a full disk, every
 * exit would otherwise try all of them again. */
static void report_abandoned_programs(struct recording *recording, bool has_failed)
{
    /* A process in another pid namespace cannot be seen. Only the run's first program takes it for gone. */
    struct ledger *ledger = &recording->ledger;
    bool count_unseen = recording->process != LOAD(hwt_ledger_head(ledger)->output_owner);

    for (struct roster_walk walk = {}; hwt_roster_next(ledger, &walk);) {
        struct ledger_process *owner = walk.process;
        uint32_t process_count = LOAD_ACQUIRE(owner->process_count);
        bool is_another_owner = owner->program == walk.offset && walk.offset != recording->program;
        if (!is_another_owner)
            continue;

        if (LOAD(owner->reported_process_count) == process_count || is_for_stat(ledger, owner))
            continue;
        if (has_failed && LOAD(owner->has_failed_report))
            continue;
        if (hwt_roster_has_running(ledger, walk.offset, count_unseen))
            continue;

        STORE(owner->reported_process_count, process_count);
        if (report_program(recording, walk.offset, owner) < 0)
            has_failed = true;
    }
}

static int report_or_leave_to_another(struct recording *recording)
{
    struct ledger *ledger = &recording->ledger;
    if (is_for_stat(ledger, recording->owner) && !hwt_settings_have_own_output())
        return 0;

    if (hwt_roster_has_reporter(ledger, recording->ancestor)) {
        hwt_interim_write(recording);
        return 0;
    }

    int result = report_program(recording, recording->program, recording->owner);
    report_abandoned_programs(recording, result < 0);
    return result;
}

int hwt_report_on_leaving(struct recording *recording)
{
    struct ledger_process *self = hwt_roster_at(&recording->ledger, recording->process);
    hwt_settings_announce_metrics(recording);
    if (self)
        STORE(self->cpu_ns, hwt_sys_process_cpu_ns() - recording->earlier_cpu_ns);
    hwt_roster_set_stage(self, STAGE_REPORTING);
    int result = report_or_leave_to_another(recording);
    hwt_roster_set_stage(self, STAGE_DONE);
    return result;
}
