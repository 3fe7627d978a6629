/* The life of a thread's state: made at its first marker, and given back at its exit. */
#include "region/thread.h"

#include "region/settings.h"

#include <pthread.h>
#include <stdlib.h>

/* Beyond this many threads, a new one takes over the sheet of one that has exited, so that a program that
 * starts threads without end still needs only so much memory. */
enum { THREADS_LISTED_APART = 1024 };

struct spare_sheet {
    struct spare_sheet *next;
    struct sheet *sheet; /* NULL while a thread is using it */
};

THREAD_LOCAL struct region_thread *hwt_region_thread;
static THREAD_LOCAL bool
    closed_to_markers; /* while it is being set up, and after its exit has been seen to */
static THREAD_LOCAL uint64_t failed_in_recording;

static struct region_thread *threads;
static pthread_key_t exit_key;
static bool has_exit_key;

static void leave_sheet(struct recording *recording, struct sheet *sheet)
{
    struct spare_sheet *spare = recording->spares;
    while (spare && spare->sheet)
        spare = spare->next;
    if (!spare && (spare = POOL_ARRAY(&recording->pool, struct spare_sheet, 1))) {
        spare->next = recording->spares;
        recording->spares = spare;
    }
    if (spare)
        spare->sheet = sheet;
}

static struct sheet *take_sheet(struct recording *recording, const hwtally_counters *set)
{
    bool crowded = ++recording->threads_seen > THREADS_LISTED_APART;
    for (struct spare_sheet *spare = recording->spares; spare && crowded; spare = spare->next) {
        struct sheet *sheet = spare->sheet;
        if (!sheet || !hwt_sheet_fits(&recording->ledger, sheet, set))
            continue;
        spare->sheet = NULL;
        STORE(sheet->threads, sheet->threads + 1);
        return sheet;
    }
    return hwt_ledger_add_sheet(&recording->ledger, RESULT_REGION, set);
}

/* It needs the lock. */
static void destroy(struct region_thread *thread)
{
    *thread->link = thread->next;
    if (thread->next)
        thread->next->link = thread->link;
    if (thread->sheet && !hwt_set_is_stale(thread->set) &&
        thread->recording->threads_seen >= THREADS_LISTED_APART)
        leave_sheet(thread->recording, thread->sheet);
    hwtally_close(thread->set);
    hwt_recording_release(thread->recording);
    free(thread->index);
    free(thread->frames);
    free(thread);
}

void hwt_region_thread_end(void)
{
    struct region_thread *thread = hwt_region_thread;
    if (!thread || LOAD(thread->busy))
        return;
    if (!hwt_set_is_stale(thread->set))
        hwt_region_unwind(thread, 1);
    bool was_closed = closed_to_markers;
    closed_to_markers = true;
    hwt_region_thread = NULL;
    hwt_recording_lock();
    destroy(thread);
    hwt_recording_unlock();
    closed_to_markers = was_closed;
}

static void at_thread_exit(void *unused)
{
    (void)unused;
    closed_to_markers = true;
    hwt_region_thread_end();
}

void hwt_region_threads_after_fork(void)
{
    hwt_region_thread = NULL;
    while (threads)
        destroy(threads);
}

/* It needs the lock. */
static struct region_thread *create(struct recording *recording)
{
    if (!has_exit_key)
        has_exit_key = pthread_key_create(&exit_key, at_thread_exit) == 0;
    hwt_settle_events(recording, false);
    hwtally_counters *set = NULL;
    if (!has_exit_key || pthread_setspecific(exit_key, &exit_key) != 0 ||
        hwt_recording_open_set(recording, &set) < 0)
        return NULL;
    struct region_thread *thread = calloc(1, sizeof *thread + set->size * sizeof(struct reading));
    if (!thread) {
        hwtally_close(set);
        return NULL;
    }
    recording->references++;
    thread->recording = recording;
    thread->set = set;
    thread->scratch = (struct reading *)(thread + 1);
    thread->frame_size = sizeof(struct frame) + set->size * sizeof(struct reading);
    thread->next = threads;
    thread->link = &threads;
    if (threads)
        threads->link = &thread->next;
    threads = thread;
    return thread;
}

static bool make_ready(struct region_thread *thread)
{
    if (hwt_set_rehearse(thread->set) < 0)
        return false;
    hwt_set_switch(thread->set, true);
    int64_t marker_ns = hwt_region_calibrate(thread);
    if (marker_ns < 0)
        return false;
    hwt_recording_lock();
    struct sheet *sheet = take_sheet(thread->recording, thread->set);
    hwt_recording_unlock();
    if (sheet)
        STORE(sheet->marker_ns, (uint64_t)marker_ns);
    return sheet && hwt_region_use_sheet(thread, &thread->recording->ledger, sheet);
}

static struct region_thread *begin(void)
{
    hwt_region_thread_end();
    hwt_recording_lock();
    struct recording *recording = hwt_recording;
    bool worth_trying = recording && recording->number != failed_in_recording && !hwt_region_thread;
    struct region_thread *thread = worth_trying ? create(recording) : NULL;
    if (worth_trying && !thread) {
        failed_in_recording = recording->number;
        FETCH_ADD(hwt_ledger_head(&recording->ledger)->lost_workers, 1);
    }
    hwt_recording_unlock();
    if (!thread)
        return NULL;
    hwt_region_thread = thread;
    if (make_ready(thread))
        return thread;
    failed_in_recording = recording->number;
    FETCH_ADD(hwt_ledger_head(&recording->ledger)->lost_workers, 1);
    hwt_region_thread_end();
    return NULL;
}

struct region_thread *hwt_region_thread_begin(void)
{
    if (closed_to_markers || !LOAD(hwt_recording) || hwt_recording_is_locked_here())
        return NULL;
    int saved = errno;
    closed_to_markers = true;
    struct region_thread *thread = begin();
    closed_to_markers = false;
    errno = saved;
    return thread;
}
