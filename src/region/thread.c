/* Setting up opens the thread's counters, calibrates the markers, and takes a worker's record in the ledger.
 * The destructor of a pthread key tells of the thread's exit. */
#include "region/thread.h"

#include "region/lock.h"
#include "region/nesting.h"
#include "region/process.h"
#include "region/thread_list.h"
#include "sys/isolate.h"

#include <pthread.h>

/* For a later key, glibc's pthread_setspecific calls malloc. */
enum { KEYS_WITHOUT_MALLOC = 32 };

/* The number of the recording for which this thread could not be set up, or 0. It does not try that again. */
static THREAD_LOCAL uint64_t failed_in_recording;
static THREAD_LOCAL bool destructor_has_run;

/* These two are set under the recording lock. */
static pthread_key_t exit_key;
static bool has_exit_key;

static int remove_state(void *)
{
    hwt_lock(RECORDING_LOCK);
    if (hwt_process_check() != -ECHILD)
        hwt_thread_list_remove_own();
    hwt_unlock(RECORDING_LOCK);
    return 0;
}

static void end_calls_and_remove_state(void)
{
    if (!hwt_region_thread || hwt_is_in_a_marker() || hwt_holds_a_lock())
        return;

    hwt_end_all_calls();
    hwt_sys_isolate(remove_state, nullptr, WITHOUT_MALLOC);
}

/* The host's own key destructors may mark regions too. So the first time, this sets the key again, which
 * brings a second round of destructors, and keeps the state until then. */
static void at_thread_exit(void *value)
{
    if (!destructor_has_run && pthread_setspecific(exit_key, value) == 0)
        hwt_end_all_calls();
    else
        end_calls_and_remove_state();
    destructor_has_run = true;
}

void hwt_thread_watch_exits(void)
{
    has_exit_key = pthread_key_create(&exit_key, at_thread_exit) == 0;
}

void hwt_thread_stop_watching_exits(void)
{
    if (LOAD(has_exit_key))
        pthread_key_delete(exit_key);
    STORE(has_exit_key, false);
}

static int give_up(struct recording *recording)
{
    failed_in_recording = recording->number;
    hwt_recording_count_lost_worker(recording);
    return -ENOMEM;
}

/* With the recording lock. Gives what hwt_thread_set_up does, and with REGIONS_AWAKE a state in `*thread`. */
static int add_state(struct region_thread **thread)
{
    int result = hwt_process_check();
    if (result < 0)
        return result;
    if (!hwt_recording)
        return REGIONS_DORMANT;

    *thread = hwt_thread_list_add(hwt_recording);
    if (!*thread)
        return give_up(hwt_recording);

    if (has_exit_key && exit_key < KEYS_WITHOUT_MALLOC)
        pthread_setspecific(exit_key, &exit_key);
    return REGIONS_AWAKE;
}

/* With the recording lock. False if there is no room or no memory. */
static bool take_worker(struct region_thread *thread, uint64_t marker_ns)
{
    /* If the recording has ended meanwhile, the marker finds that out and starts over. */
    struct recording *recording = thread->recording;
    if (recording != hwt_recording)
        return true;

    struct ledger_worker *worker = hwt_recording_take_worker(recording, thread->set);
    if (!worker)
        return false;

    STORE(worker->marker_ns, marker_ns);
    return hwt_thread_use_worker(thread, &recording->ledger, worker);
}

static bool make_ready(struct region_thread *thread, struct markers markers)
{
    if (hwt_set_warm_up(thread->set) < 0)
        return false;
    hwt_set_switch(thread->set, true);

    int64_t marker_ns = hwt_calibrate(thread, markers);
    if (marker_ns < 0)
        return false;

    hwt_lock(RECORDING_LOCK);
    thread->is_ready = take_worker(thread, (uint64_t)marker_ns);
    hwt_unlock(RECORDING_LOCK);
    return thread->is_ready;
}

static int replace_state(void *context)
{
    const struct markers *markers = context;
    remove_state(nullptr);

    struct region_thread *thread = nullptr;
    hwt_lock(RECORDING_LOCK);
    int result = add_state(&thread);
    hwt_unlock(RECORDING_LOCK);
    if (!thread)
        return result;

    hwt_region_thread = thread;
    if (make_ready(thread, *markers))
        return REGIONS_AWAKE;

    result = give_up(thread->recording);
    remove_state(nullptr);
    return result;
}

int hwt_thread_set_up(struct markers markers)
{
    if (failed_in_recording && failed_in_recording == LOAD(hwt_recording_number))
        return -ENOMEM;
    return hwt_sys_isolate(replace_state, &markers, WITHOUT_MALLOC);
}
