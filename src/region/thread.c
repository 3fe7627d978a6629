/* The life of a thread's state: made at its first marker, and given back at its exit. */
#include "region/thread.h"

#include "region/life.h"
#include "region/lock.h"
#include "region/settings.h"
#include "sys/isolate.h"
#include "sys/pages.h"
#include "sys/process.h"

#include <pthread.h>

/* Beyond this many threads, a new one takes over the worker of one that has exited, so that a program that
 * starts threads without end still needs only so much memory. */
enum { THREADS_LISTED_APART = 1024 };

/* For a later key, glibc's pthread_setspecific calls malloc. */
enum { KEYS_WITHOUT_MALLOC = 32 };

struct spare_worker {
    struct spare_worker *next;
    struct ledger_worker *worker; /* NULL while a thread is using it */
};

THREAD_LOCAL struct region_thread *hwt_region_thread;
static THREAD_LOCAL uint64_t failed_in_recording;
static THREAD_LOCAL bool is_exiting;

/* These need the recording lock, as do the functions down to `create`. */
static struct region_thread *threads;
static struct region_thread *next_to_look_at;
static pthread_key_t exit_key;
static bool has_exit_key;

static void leave_worker(struct recording *recording, struct ledger_worker *worker)
{
    struct spare_worker *spare = recording->spares;
    while (spare && spare->worker)
        spare = spare->next;
    if (!spare && (spare = POOL_ARRAY(&recording->pool, struct spare_worker, 1))) {
        spare->next = recording->spares;
        recording->spares = spare;
    }
    if (spare)
        spare->worker = worker;
}

static struct ledger_worker *take_worker(struct recording *recording, const hwtally_counters *set)
{
    bool crowded = ++recording->threads_seen > THREADS_LISTED_APART;
    for (struct spare_worker *spare = recording->spares; spare && crowded; spare = spare->next) {
        struct ledger_worker *worker = spare->worker;
        if (!worker || !hwt_worker_matches_set(&recording->ledger, worker, set))
            continue;
        spare->worker = NULL;
        STORE(worker->threads, worker->threads + 1);
        return worker;
    }
    return hwt_recording_add_worker(recording, RESULT_REGION, set);
}

/* Gives back all but the struct itself, which its thread may still look at. It leaves the list first, because
 * a child that another thread forks just now will walk that. */
static void retire(struct region_thread *thread)
{
    if (!thread->link)
        return;
    *thread->link = thread->next;
    if (thread->next)
        thread->next->link = thread->link;
    if (next_to_look_at == thread)
        next_to_look_at = thread->next;
    thread->link = NULL;
    COMPILER_BARRIER();

    struct recording *recording = thread->recording;
    if (recording == hwt_recording && hwt_set_check(thread->set) == 0 && thread->worker &&
        thread->depth == 0 && recording->threads_seen >= THREADS_LISTED_APART)
        leave_worker(recording, thread->worker);
    hwtally_close(thread->set);
    hwt_recording_release(recording);
}

static void destroy(struct region_thread *thread)
{
    retire(thread);
    hwt_sys_unmap_pages(thread, sizeof *thread);
}

/* A thread that marks a region after its last key destructor, or that could get no key, exits unseen. Each
 * new thread looks at two others, which keeps such remains in proportion. */
static void destroy_some_that_exited(void)
{
    for (int i = 0; i < 2 && threads; i++) {
        struct region_thread *thread = next_to_look_at ? next_to_look_at : threads;
        next_to_look_at = thread->next;
        if (!hwt_sys_thread_exists(hwt_set_opener_thread(thread->set)) && !LOAD_ACQUIRE(thread->busy))
            destroy(thread);
    }
}

void hwt_region_threads_after_fork(void)
{
    /* After a fork that libc did not tell of, the thread that made it may be another, and still has its
     * state.
     */
    bool made_the_fork = hwt_sys_thread_id() == hwt_sys_process_id();
    struct region_thread *own = hwt_region_thread;
    hwt_region_thread = NULL;
    if (own && !own->link)
        destroy(own);

    while (threads) {
        struct region_thread *thread = threads;
        thread->link = &threads;
        STORE(thread->recording_number, RETIRED);
        if (made_the_fork)
            destroy(thread);
        else
            retire(thread);
    }
}

/* A marker sets `busy` and then looks at the recording's number, with no fence between them. The pause gives
 * that store time to arrive, after which a thread that is not busy will not start another call. */
void hwt_region_threads_stop(void)
{
    enum { NAP_US = 50, MOST_NAPS = 2000 };
    struct region_thread *own = hwt_region_thread;
    if (own && !LOAD(own->busy)) {
        hwt_region_thread = NULL;
        destroy(own);
    }
    if (threads)
        hwt_sys_nap(NAP_US);

    int naps = 0;
    for (struct region_thread *thread = threads, *next = NULL; thread; thread = next) {
        next = thread->next;
        while (thread != own && thread->is_ready && LOAD_ACQUIRE(thread->busy) && naps++ < MOST_NAPS)
            hwt_sys_nap(NAP_US);
        if (thread->is_ready && !LOAD_ACQUIRE(thread->busy))
            retire(thread);
    }
}

static struct region_thread *create(struct recording *recording)
{
    destroy_some_that_exited();
    hwt_settings_fix_events(recording, false);
    hwtally_counters *set = NULL;
    if (hwt_recording_open_set(recording, &set) < 0)
        return NULL;
    struct reading *scratch = POOL_ARRAY(hwt_set_pool(set), struct reading, hwt_set_size(set));
    struct region_thread *thread = scratch ? hwt_sys_map_pages(sizeof *thread) : NULL;
    if (!thread) {
        hwtally_close(set);
        return NULL;
    }

    recording->references++;
    *thread = (struct region_thread){.recording_number = recording->number,
                                     .set = set,
                                     .frame_size =
                                         sizeof(struct frame) + hwt_set_size(set) * sizeof(struct reading),
                                     .scratch = scratch,
                                     .recording = recording,
                                     .next = threads,
                                     .link = &threads};
    if (threads)
        threads->link = &thread->next;
    STORE_RELEASE(threads, thread);
    if (has_exit_key && exit_key < KEYS_WITHOUT_MALLOC)
        pthread_setspecific(exit_key, &exit_key);
    return thread;
}

static int end_thread(void *unused)
{
    (void)unused;
    hwt_lock(RECORDING_LOCK);
    if (hwt_regions_check() != -ECHILD && hwt_region_thread) {
        struct region_thread *thread = hwt_region_thread;
        hwt_region_thread = NULL;
        destroy(thread);
    }
    hwt_unlock(RECORDING_LOCK);
    return 0;
}

static void end_calls_and_thread(void)
{
    if (!hwt_region_thread || LOAD(hwt_region_thread->busy) || hwt_holds_a_lock())
        return;
    hwt_region_end_open_calls();
    hwt_sys_isolate(end_thread, NULL, WITHOUT_MALLOC);
}

/* The host's own key destructors may mark regions too, so this waits for a second round of them. */
static void at_thread_exit(void *value)
{
    if (!is_exiting && pthread_setspecific(exit_key, value) == 0)
        hwt_region_end_open_calls();
    else
        end_calls_and_thread();
    is_exiting = true;
}

void hwt_region_threads_prepare(void)
{
    has_exit_key = pthread_key_create(&exit_key, at_thread_exit) == 0;
}

void hwt_region_threads_unload(void)
{
    if (LOAD(has_exit_key))
        pthread_key_delete(exit_key);
    STORE(has_exit_key, false);
}

static bool make_ready(struct region_thread *thread)
{
    if (hwt_set_warm_up(thread->set) < 0)
        return false;
    hwt_set_switch(thread->set, true);
    int64_t marker_ns = hwt_region_calibrate(thread);
    if (marker_ns < 0)
        return false;

    /* If the recording has ended meanwhile, the marker finds that out and starts over. */
    hwt_lock(RECORDING_LOCK);
    bool has_ended = thread->recording != hwt_recording;
    struct ledger_worker *worker = has_ended ? NULL : take_worker(thread->recording, thread->set);
    if (worker)
        STORE(worker->marker_ns, (uint64_t)marker_ns);
    thread->is_ready =
        has_ended || (worker && hwt_region_use_worker(thread, &thread->recording->ledger, worker));
    hwt_unlock(RECORDING_LOCK);
    return thread->is_ready;
}

static void give_up(struct recording *recording)
{
    failed_in_recording = recording->number;
    hwt_recording_count_lost_worker(recording);
}

static int begin_thread(void *unused)
{
    end_thread(unused);
    hwt_lock(RECORDING_LOCK);
    int result = hwt_regions_check();
    struct recording *recording = result == 0 ? hwt_recording : NULL;
    bool failed_before = recording && recording->number == failed_in_recording;
    struct region_thread *thread = recording && !failed_before ? create(recording) : NULL;
    if (recording && !failed_before && !thread)
        give_up(recording);
    hwt_unlock(RECORDING_LOCK);
    if (!thread)
        return recording ? -ENOMEM : result;

    hwt_region_thread = thread;
    if (make_ready(thread))
        return REGIONS_AWAKE;
    give_up(recording);
    end_thread(unused);
    return -ENOMEM;
}

int hwt_region_thread_begin(void)
{
    int result = hwt_regions_status();
    if (result != REGIONS_AWAKE)
        return result;
    if (failed_in_recording && failed_in_recording == LOAD(hwt_recording_number))
        return -ENOMEM;
    return hwt_sys_isolate(begin_thread, NULL, WITHOUT_MALLOC);
}
