/* The library's constructor and destructor, its handlers for fork and quick_exit, and the word that the
 * markers' macros test. */
#include "region/life.h"

#include "region/join.h"
#include "region/lock.h"
#include "region/nesting.h"
#include "region/process.h"
#include "region/record.h"
#include "region/report.h"
#include "region/settings.h"
#include "region/thread_list.h"
#include "sys/isolate.h"
#include "sys/process.h"

#include <pthread.h>
#include <stdlib.h>

/* Markers call the library unless this is 0. Two copies of the library in a process may share it, so each
 * adds ONE_RECORDING when it wakes, and subtracts that again. */
enum { NOT_STARTED = 1, ONE_RECORDING = 2 };
int hwtally_regions_awake_ = NOT_STARTED;

static bool has_started;  /* the environment has been read */
static bool has_handlers; /* for fork, quick_exit and the exit of threads */

/* ---- Fork ---- */

/* A worker leaves its calls to its parent's report only if the parent has a record in the ledger. */
static int add_record_of_parent(void *)
{
    hwt_lock(RECORDING_LOCK);
    if (hwt_process_check() == 0 && hwt_recording)
        hwt_recording_process(hwt_recording);
    hwt_unlock(RECORDING_LOCK);
    return 0;
}

static void before_fork(void)
{
    if (hwt_is_recording() && !hwt_holds_a_lock())
        hwt_sys_isolate(add_record_of_parent, nullptr, WITHOUT_MALLOC);
}

static int catch_up_with_fork(void *)
{
    hwt_lock(RECORDING_LOCK);
    hwt_process_check();
    hwt_unlock(RECORDING_LOCK);
    return 0;
}

static void in_forked_child(void)
{
    if (!hwt_holds_a_lock())
        hwt_sys_isolate(catch_up_with_fork, nullptr, WITHOUT_MALLOC);
}

/* ---- The end of a recording ---- */

/* With the recording lock. Gives the recording that it ended, or nullptr if this process has none to end. */
static struct recording *end_recording(bool at_exit)
{
    if (hwt_process_check() < 0 || !hwt_recording)
        return nullptr;

    struct recording *recording = hwt_recording;
    if (at_exit)
        hwt_process_set_exiting();
    hwt_recording_end();
    hwt_thread_list_close_all();
    return recording;
}

static int finish(bool at_exit)
{
    hwt_lock(RECORDING_LOCK);
    struct recording *recording = end_recording(at_exit);
    hwt_unlock(RECORDING_LOCK);
    if (!recording)
        return 0;

    /* After an exit, markers go on calling the library, so that they can give -ESHUTDOWN. */
    if (!at_exit)
        FETCH_ADD(hwtally_regions_awake_, -ONE_RECORDING);
    int result = hwt_report_on_leaving(recording);

    hwt_lock(RECORDING_LOCK);
    hwt_recording_release(recording);
    hwt_unlock(RECORDING_LOCK);
    return result;
}

int hwt_regions_finish(void)
{
    return finish(false);
}

static int finish_at_exit(void *)
{
    hwt_lock(SESSION_LOCK);
    hwt_record_session();
    int result = finish(true);
    hwt_unlock(SESSION_LOCK);
    return result;
}

static void report_at_exit(void)
{
    /* An exit from a signal handler may have interrupted this very thread while it held a lock. */
    if (!hwt_is_recording() || hwt_holds_a_lock())
        return;

    hwt_end_all_calls();
    hwt_sys_isolate(finish_at_exit, nullptr, MAY_BLOCK);
}

/* At exit, or when a plugin that holds the static library is closed. It comes just before AT_UNLOAD, since it
 * uses what that frees. */
__attribute__((destructor(102))) static void unload(void)
{
    report_at_exit();
    hwt_thread_stop_watching_exits();
}

/* ---- Waking ---- */

static int install_handlers(void)
{
    if (has_handlers)
        return 0;

    if (pthread_atfork(before_fork, nullptr, in_forked_child) != 0)
        return -ENOMEM;
    at_quick_exit(report_at_exit);
    hwt_thread_watch_exits();
    has_handlers = true;
    return 0;
}

/* A program that cannot reach stat keeps a ledger of its own, and reports beside stat's report. */
static int begin_recording(void)
{
    struct ledger ledger = {};
    const char *address = hwt_sys_environment(LEDGER_VARIABLE);
    if (address)
        hwt_ledger_join_stat(&ledger, address);
    if (!hwt_is_mapped(&ledger.mapping) && hwt_settings_output_variable())
        hwt_ledger_join_run(&ledger, hwt_settings_output_variable());

    int result = hwt_recording_begin(&ledger);
    if (result == 0)
        FETCH_ADD(hwtally_regions_awake_, ONE_RECORDING);
    return result;
}

/* It needs the recording lock. */
static int wake(void)
{
    int result = hwt_process_check();
    if (result == 0)
        result = install_handlers();
    if (result == 0 && !hwt_recording)
        result = begin_recording();
    if (result < 0)
        return result;

    hwt_settings_announce_output(hwt_recording);
    return 0;
}

static int wake_for_session(void *)
{
    hwt_lock(RECORDING_LOCK);
    int result = wake();
    hwt_unlock(RECORDING_LOCK);
    return result;
}

int hwt_regions_wake(void)
{
    return hwt_sys_isolate(wake_for_session, nullptr, WITHOUT_MALLOC);
}

static int wake_from_environment(void *)
{
    if (!hwt_has_locks())
        return -ENOMEM;

    int result = 0;
    hwt_lock(RECORDING_LOCK);
    if (!has_started) {
        hwt_settings_from_environment();
        result = wake();
        STORE_RELEASE(has_started, true);
    }
    hwt_unlock(RECORDING_LOCK);
    return result;
}

void hwt_regions_start_up(void)
{
    if (LOAD_ACQUIRE(has_started))
        return;

    if (hwt_sys_environment(LEDGER_VARIABLE) || hwt_sys_environment(OUTPUT_VARIABLE)) {
        int result = hwt_sys_isolate(wake_from_environment, nullptr, WITHOUT_MALLOC);
        if (result == -ENOMEM)
            hwt_complain(&(hwtally_error){ENOMEM, "regions stay dormant: out of memory"}, 0);
    }

    STORE_RELEASE(has_started, true);
    __atomic_fetch_and(&hwtally_regions_awake_, ~NOT_STARTED, __ATOMIC_RELEASE);
}

int hwt_regions_status(void)
{
    /* The marker is in a malloc or write that the library called, or in a signal handler that has interrupted
     * the library. */
    if (hwt_sys_is_isolated() || hwt_holds_a_lock())
        return -EBUSY;
    /* The dynamic linker can call a malloc that has markers before libc has its environment. */
    if (!LOAD(has_started) && !hwt_sys_has_environment())
        return -EAGAIN;

    hwt_regions_start_up();
    if (LOAD_ACQUIRE(hwt_recording_number))
        return REGIONS_AWAKE;
    return hwt_process_is_exiting() ? -ESHUTDOWN : REGIONS_DORMANT;
}

/* Before the program's own constructors, since workers that are forked before the first region must already
 * share the ledger. */
__attribute__((constructor(101))) static void load(void)
{
    hwt_regions_start_up();
    if (!hwt_is_recording())
        return;

    hwt_lock(SESSION_LOCK);
    hwt_settings_parse_events();
    hwt_unlock(SESSION_LOCK);
}
