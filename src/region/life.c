#include "region/life.h"

#include "region/join.h"
#include "region/lock.h"
#include "region/report.h"
#include "region/session.h"
#include "region/settings.h"
#include "region/thread.h"
#include "sys/fork.h"
#include "sys/isolate.h"
#include "sys/process.h"

#include <stdlib.h>

/* Markers call the library unless this is 0. Two copies of the library in a process may share it, so each
 * adds and takes back its own part. */
enum { NOT_STARTED = 1, ONE_RECORDING = 2 };
int hwtally_regions_awake_ = NOT_STARTED;

static struct {
    bool has_started;
    bool has_exited; /* the last report is written, and a call that began now would be lost */
    bool watches_process;
    uint64_t mark; /* of the process that the library's state describes */
    int pid;
} life;

/* The descriptors go at once, so that a child has none of its parent's counters. */
static void after_fork(void)
{
    hwt_region_threads_after_fork();
    if (hwt_recording)
        hwt_recording_after_fork(hwt_recording);
    hwt_session_after_fork();
}

int hwt_regions_check(void)
{
    uint64_t mark = LOAD(hwt_sys_wiped_by_fork()->mark);
    if (life.mark != mark) {
        if (life.mark)
            after_fork();
        life.mark = mark;
        life.pid = hwt_sys_process_id();
    }
    /* The child of a vfork has its parent's memory, but descriptors and counters of its own. */
    if (life.pid != hwt_sys_process_id())
        return -ECHILD;
    return life.has_exited ? -ESHUTDOWN : 0;
}

static int catch_up(void *will_fork)
{
    hwt_lock(RECORDING_LOCK);
    /* A worker leaves its report to a parent only if the parent has a record. */
    if (hwt_regions_check() == 0 && hwt_recording && will_fork)
        hwt_recording_process(hwt_recording);
    hwt_unlock(RECORDING_LOCK);
    return 0;
}

static void before_fork(void)
{
    if (LOAD(hwt_recording_number) && !hwt_holds_a_lock())
        hwt_sys_isolate(catch_up, &life, WITHOUT_MALLOC);
}

static void in_forked_child(void)
{
    if (!hwt_holds_a_lock())
        hwt_sys_isolate(catch_up, NULL, WITHOUT_MALLOC);
}

static int finish(bool at_exit)
{
    hwt_lock(RECORDING_LOCK);
    struct recording *recording = hwt_regions_check() == 0 ? hwt_recording : NULL;
    if (recording) {
        STORE(life.has_exited, at_exit);
        hwt_recording_end();
        hwt_region_threads_stop();
    }
    hwt_unlock(RECORDING_LOCK);
    if (!recording)
        return 0;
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

static int finish_at_exit(void *unused)
{
    (void)unused;
    hwt_lock(SESSION_LOCK);
    hwt_session_close();
    int result = finish(true);
    hwt_unlock(SESSION_LOCK);
    return result;
}

static void report_at_exit(void)
{
    /* An exit from a signal handler may have interrupted this very thread while it held a lock. */
    if (!LOAD(hwt_recording_number) || hwt_holds_a_lock())
        return;
    hwt_region_end_open_calls();
    hwt_sys_isolate(finish_at_exit, NULL, MAY_BLOCK);
}

/* At exit, or when a plugin that holds the static library is closed. It comes just before AT_UNLOAD, since it
 * uses what that frees. */
__attribute__((destructor(102))) static void unload(void)
{
    report_at_exit();
    hwt_region_threads_unload();
}

/* A program that cannot reach stat keeps a ledger of its own, and reports beside stat's report. */
static int begin_recording(void)
{
    struct ledger ledger = {0};
    const char *address = hwt_sys_environment(LEDGER_VARIABLE);
    if (address)
        hwt_ledger_join_stat(&ledger, address);
    if (!hwt_is_mapped(&ledger.mapping) && hwt_settings_output_variable())
        hwt_ledger_join_run(&ledger, hwt_settings_output_variable());

    int result = hwt_recording_begin(hwt_is_mapped(&ledger.mapping) ? &ledger : NULL);
    if (result == 0)
        FETCH_ADD(hwtally_regions_awake_, ONE_RECORDING);
    return result;
}

/* It needs the recording lock. */
static int wake(void)
{
    int result = hwt_regions_check();
    if (result < 0)
        return result;
    if (!life.watches_process) {
        if (pthread_atfork(before_fork, NULL, in_forked_child) != 0)
            return -ENOMEM;
        at_quick_exit(report_at_exit);
        hwt_region_threads_prepare();
        life.watches_process = true;
    }

    result = hwt_recording ? 0 : begin_recording();
    if (hwt_recording)
        hwt_settings_announce_output(hwt_recording);
    return result;
}

static int wake_for_session(void *unused)
{
    (void)unused;
    hwt_lock(RECORDING_LOCK);
    int result = wake();
    hwt_unlock(RECORDING_LOCK);
    return result;
}

int hwt_regions_wake(void)
{
    return hwt_sys_isolate(wake_for_session, NULL, WITHOUT_MALLOC);
}

static int wake_from_environment(void *unused)
{
    (void)unused;
    if (!hwt_has_locks())
        return -ENOMEM;
    hwt_lock(RECORDING_LOCK);
    int result = 0;
    if (!life.has_started) {
        hwt_settings_from_environment();
        result = wake();
        STORE_RELEASE(life.has_started, true);
    }
    hwt_unlock(RECORDING_LOCK);
    return result;
}

void hwt_regions_start_up(void)
{
    if (LOAD_ACQUIRE(life.has_started))
        return;
    bool is_asked = hwt_sys_environment(LEDGER_VARIABLE) || hwt_sys_environment(OUTPUT_VARIABLE);
    if (is_asked && hwt_sys_isolate(wake_from_environment, NULL, WITHOUT_MALLOC) == -ENOMEM)
        hwt_complain(&(hwtally_error){ENOMEM, "regions stay dormant: out of memory"}, 0);
    STORE_RELEASE(life.has_started, true);
    __atomic_fetch_and(&hwtally_regions_awake_, ~NOT_STARTED, __ATOMIC_RELEASE);
}

int hwt_regions_status(void)
{
    /* The library's own work has called the host's malloc or write, or a signal handler has interrupted it.
     */
    if (hwt_sys_is_isolated() || hwt_holds_a_lock())
        return -EBUSY;
    /* The dynamic linker can call a malloc that has markers before libc has its environment. */
    if (!LOAD(life.has_started) && !hwt_sys_has_environment())
        return -EAGAIN;

    hwt_regions_start_up();
    if (LOAD_ACQUIRE(hwt_recording_number))
        return REGIONS_AWAKE;
    return LOAD(life.has_exited) ? -ESHUTDOWN : REGIONS_DORMANT;
}

/* Before the program's own constructors, since workers that are forked before the first region must already
 * share the ledger. */
__attribute__((constructor(101))) static void load(void)
{
    hwt_regions_start_up();
    if (!LOAD(hwt_recording_number))
        return;
    hwt_lock(SESSION_LOCK);
    hwt_settings_parse_events();
    hwt_unlock(SESSION_LOCK);
}
