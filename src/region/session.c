/* The session, and the moments at which regions wake and their report is written. */
#include "format/result_view.h"
#include "region/record.h"
#include "region/settings.h"
#include "region/thread.h"
#include "sys/process.h"

#include <pthread.h>

static struct {
    hwtally_counters *set; /* NULL unless a session is open */
    bool inherited;        /* a forked child's parent had one open */
    bool watching_forks;
} session;

/* The descriptors go at once: later the child may have closed them, and reused their numbers for its own
 * files. */
static void after_fork_in_child(void)
{
    hwt_region_threads_after_fork();
    hwt_recording_after_fork();
    session.inherited |= session.set != NULL;
    if (session.set)
        hwtally_close(session.set);
    session.set = NULL;
    hwt_recording_unlock();
}

static int wake(const char *ledger_to_join)
{
    if (!session.watching_forks &&
        pthread_atfork(hwt_recording_lock, hwt_recording_unlock, after_fork_in_child) != 0)
        return -ENOMEM;
    session.watching_forks = true;
    return hwt_recording_begin(ledger_to_join);
}

/* Before main, since workers that are forked before the first region must already share the ledger. */
__attribute__((constructor)) static void wake_from_environment(void)
{
    int saved = errno;
    hwt_recording_lock();
    const char *ledger = hwt_sys_environment(LEDGER_VARIABLE);
    if (ledger)
        wake(ledger);
    if (hwt_settings_from_environment())
        wake(NULL);
    hwt_recording_unlock();
    errno = saved;
}

int hwtally_session_configure(const hwtally_session_options *options, hwtally_error *error)
{
    hwtally_session_options chosen;
    int result = hwt_copy_options(&chosen, sizeof chosen, options, error);
    if (result < 0)
        return result;
    hwt_recording_lock();
    if (session.set || session.inherited || (chosen.events && hwt_recording && hwt_recording->region_events))
        result = FAIL(error, EBUSY,
                      "counting has begun; configure before the session starts and before any region");
    if (result == 0)
        result = hwt_settings_change(&chosen, error);
    if (result == 0 && chosen.output && wake(NULL) < 0)
        result = OUT_OF_MEMORY(error);
    hwt_recording_unlock();
    return result;
}

/* With events that cannot be parsed it still measures time, and gives their error. */
static int open_session(struct recording *recording)
{
    const hwtally_options options = {.scope = HWTALLY_PROCESS};
    const char *events = hwt_settle_events(recording, true);
    hwtally_error error;
    int result = hwt_set_plan_and_open(events, &options, CAUSE_NONE, &session.set, &error);
    if (result == -EMFILE)
        result = hwt_set_plan_and_open(events, &options, CAUSE_DESCRIPTORS, &session.set, &error);
    if (result < 0) {
        hwt_recording_note(recording, &error);
        hwt_set_plan_and_open("duration_time", &options, CAUSE_DESCRIPTORS, &session.set, NULL);
    }
    if (session.set && hwt_set_rehearse(session.set) < 0) {
        hwtally_close(session.set);
        session.set = NULL;
        return -ENOMEM;
    }
    return result;
}

int hwtally_session_start(void)
{
    hwt_recording_lock();
    int result = session.inherited ? -ESTALE : wake(NULL);
    if (result == 0 && !session.set)
        result = open_session(hwt_recording);
    int started = session.set ? hwtally_start(session.set) : 0;
    hwt_recording_unlock();
    return result < 0 ? result : started;
}

int hwtally_session_pause(void)
{
    hwt_recording_lock();
    int result = session.inherited ? -ESTALE : hwtally_pause(session.set);
    hwt_recording_unlock();
    return result;
}

/* The owner reports for everyone. A worker that outlives it, such as a daemon, reports what nobody else has.
 */
static int write_report(struct recording *recording)
{
    struct ledger_head *head = hwt_ledger_head(&recording->ledger);
    int pid = hwt_sys_process_id();
    bool for_all = pid == recording->owner;
    if (recording->ledger.guest && !hwt_settings_name_an_output())
        return 0;
    if (!for_all && !LOAD(head->reported) && hwt_sys_task_is_alive(recording->owner))
        return 0;
    if (for_all)
        STORE(head->reported, 1);

    struct document document;
    hwt_document_begin(&document);
    int result = hwt_ledger_report(&recording->ledger, for_all ? 0 : pid, &document);
    if (result == 0 && (document.result_count || (for_all && document.note_count))) {
        struct output output = hwt_settings_next_output(&document.pool);
        struct view view = hwt_result_view(&document);
        result = document.pool.failed ? -ENOMEM : hwt_output_deliver(&output, &view);
    }
    hwt_pool_free(&document.pool);
    return result;
}

static int close_session(void)
{
    hwtally_pause(session.set);
    int result = hwt_record_set(hwt_recording, RESULT_SESSION, "session", session.set);
    hwtally_close(session.set);
    session.set = NULL;
    return result;
}

int hwtally_session_end(void)
{
    hwt_recording_lock();
    int result = session.inherited || (session.set && hwt_set_is_stale(session.set)) ? -ESTALE : 0;
    if (result == 0 && !session.set)
        result = -EINVAL;
    bool was_open = result == 0;
    if (was_open)
        result = close_session();
    /* Under `hwtally stat --regions`, and in a worker of a process that reports, regions go on. */
    bool ours = was_open && !hwt_recording->ledger.guest && hwt_recording->owner == hwt_sys_process_id();
    hwt_recording_unlock();
    if (!ours)
        return result;

    hwt_region_thread_end();
    hwt_recording_lock();
    int written = hwt_recording ? write_report(hwt_recording) : 0;
    if (!session.set)
        hwt_recording_end();
    hwt_recording_unlock();
    return result < 0 ? result : written;
}

__attribute__((destructor)) static void report_at_exit(void)
{
    /* An exit from a signal handler may have interrupted this very thread while it held the lock. */
    if (!LOAD(hwt_recording) || hwt_recording_is_locked_here())
        return;
    hwt_region_thread_end();
    hwt_recording_lock();
    if (session.set && !hwt_set_is_stale(session.set))
        close_session();
    if (hwt_recording)
        write_report(hwt_recording);
    hwt_recording_end();
    hwt_recording_unlock();
}
