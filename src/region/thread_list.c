/* A state goes in two steps. Closing gives back its counters and its reference to the recording, and any
 * thread may do that. The struct is freed only when its own thread can no longer look at it. */
#include "region/thread_list.h"

#include "region/hash.h"
#include "region/open_counters.h"
#include "region/settings.h"
#include "sys/clock.h"
#include "sys/pages.h"
#include "sys/process.h"

static struct region_thread *threads;
static struct region_thread *next_to_check; /* where destroy_some_that_exited goes on */

static void link_state(struct region_thread *thread)
{
    thread->next = threads;
    thread->link = &threads;
    if (threads)
        threads->link = &thread->next;
    STORE_RELEASE(threads, thread);
}

static void unlink_state(const struct region_thread *thread)
{
    *thread->link = thread->next;
    if (thread->next)
        thread->next->link = thread->link;
    if (next_to_check == thread)
        next_to_check = thread->next;
}

/* Another thread can carry on with a record of this recording and this process, if it has no call open. */
static bool has_reusable_worker(const struct region_thread *thread)
{
    return thread->recording == hwt_recording && hwt_set_check(thread->set) == 0 && thread->worker &&
           thread->depth == 0;
}

static void close_state(struct region_thread *thread)
{
    if (thread->is_closed)
        return;

    /* It leaves the list first, because a child that another thread forks just now will walk the list. */
    unlink_state(thread);
    thread->is_closed = true;
    COMPILER_BARRIER();

    if (has_reusable_worker(thread))
        hwt_recording_return_worker(thread->recording, thread->worker);
    hwtally_close(thread->set);
    hwt_recording_release(thread->recording);
}

static void destroy_state(struct region_thread *thread)
{
    close_state(thread);
    hwt_sys_unmap_pages(thread, sizeof *thread);
}

/* A thread leaves its state behind if it marks a region after its last key destructor, or could get no key.
 * Each new thread checks two others, so such states stay in proportion to the threads that are alive. */
static void destroy_some_that_exited(void)
{
    enum { THREADS_TO_CHECK = 2 };

    for (int i = 0; i < THREADS_TO_CHECK && threads; i++) {
        struct region_thread *thread = next_to_check ? next_to_check : threads;
        next_to_check = thread->next;
        if (!hwt_sys_thread_exists(hwt_set_opener_thread(thread->set)) && !LOAD_ACQUIRE(thread->busy))
            destroy_state(thread);
    }
}

/* nullptr if there is no memory. */
static struct region_thread *make_state(struct recording *recording, hwtally_counters *set)
{
    struct reading *readings = POOL_ARRAY(hwt_set_pool(set), struct reading, 2 * hwt_set_size(set));
    if (!readings)
        return nullptr;
    struct region_thread *thread = hwt_sys_map_pages(sizeof *thread);
    if (!thread)
        return nullptr;

    recording->references++;
    *thread = (struct region_thread){
        .recording_number = recording->number,
        .set = set,
        .frame_size = sizeof(struct frame) + hwt_set_size(set) * sizeof(struct reading),
        .last_scope = (uint32_t)hwt_mix(hwt_sys_now(), (uintptr_t)thread),
        .fixed_text = hwt_sys_read_only_part(),
        .call_readings = readings,
        .own_work = readings + hwt_set_size(set),
        .recording = recording,
    };
    return thread;
}

struct region_thread *hwt_thread_list_add(struct recording *recording)
{
    destroy_some_that_exited();

    hwt_settings_finalize_events(recording, false);
    hwtally_counters *set = nullptr;
    if (hwt_open_thread_counters(recording, &set) < 0)
        return nullptr;

    struct region_thread *thread = make_state(recording, set);
    if (!thread) {
        hwtally_close(set);
        return nullptr;
    }

    link_state(thread);
    return thread;
}

void hwt_thread_list_remove_own(void)
{
    struct region_thread *own = hwt_region_thread;
    if (!own)
        return;

    hwt_region_thread = nullptr;
    destroy_state(own);
}

void hwt_thread_list_end_scope(uint32_t scope)
{
    for (struct region_thread *thread = threads; thread; thread = thread->next) {
        for (size_t depth = LOAD(thread->depth); depth > 0; depth--) {
            uint32_t expected = scope;
            if (LOAD(thread->scopes[depth]) == scope &&
                COMPARE_EXCHANGE(thread->scopes[depth], expected, SCOPE_ENDED_ELSEWHERE))
                return;
        }
    }
}

void hwt_thread_list_after_fork(void)
{
    /* A fork that ran no atfork handlers may be noticed by a thread that the child started later. The thread
     * that forked then still points to its state, so no struct on the list may be freed. */
    bool made_the_fork = hwt_sys_thread_id() == hwt_sys_process_id();

    /* A closed state is not on the list, so the loop would miss it. */
    struct region_thread *own = hwt_region_thread;
    hwt_region_thread = nullptr;
    if (own && own->is_closed)
        destroy_state(own);

    while (threads) {
        /* Another thread of the parent may have been halfway through changing the list. */
        struct region_thread *thread = threads;
        thread->link = &threads;
        thread->is_closed = false;

        hwt_thread_invalidate(thread);
        if (made_the_fork)
            destroy_state(thread);
        else
            close_state(thread);
    }
}

void hwt_thread_list_close_all(void)
{
    enum { NAP_US = 50, MOST_NAPS = 2000 };

    const struct region_thread *own = hwt_region_thread;
    if (!hwt_is_in_a_marker())
        hwt_thread_list_remove_own();

    /* A marker sets `busy` and then looks at the recording's number, with no fence between them. This pause
     * gives that store time to arrive, after which a thread that is not busy will not start another call. */
    if (threads)
        hwt_sys_nap(NAP_US);

    int naps = 0;
    struct region_thread *next = nullptr;
    for (struct region_thread *thread = threads; thread; thread = next) {
        next = thread->next;
        if (!thread->is_ready)
            continue;

        while (thread != own && LOAD_ACQUIRE(thread->busy) && naps < MOST_NAPS) {
            hwt_sys_nap(NAP_US);
            naps++;
        }
        if (!LOAD_ACQUIRE(thread->busy))
            close_state(thread);
    }
}
