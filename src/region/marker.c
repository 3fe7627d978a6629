/* A region's begin and end. When nothing has happened since the last one, they take no lock, allocate nothing
 * and make no system call. */
#include "region/life.h"
#include "region/thread.h"
#include "set/hot_path.h"

#undef hwtally_region_begin
#undef hwtally_region_end

/* The release pairs with the load in hwt_region_threads_stop. */
ALWAYS_INLINE void leave_marker(struct region_thread *thread)
{
    STORE_RELEASE(thread->busy, false);
}

/* The thread's state, marked busy. NULL if it is busy already, or if the thread has none for the present
 * recording in this process. */
ALWAYS_INLINE struct region_thread *enter_marker(void)
{
    struct region_thread *thread = hwt_region_thread;
    if (UNLIKELY(!thread || LOAD(thread->busy)))
        return NULL;
    STORE(thread->busy, true);
    COMPILER_BARRIER();
    if (LIKELY(LOAD(thread->recording_number) == LOAD(hwt_recording_number) &&
               !hwt_set_is_stale(thread->set)))
        return thread;
    leave_marker(thread);
    return NULL;
}

/* A signal handler has interrupted a marker, or a function that a marker calls has markers of its own. */
static bool is_in_a_marker(void)
{
    return hwt_region_thread && LOAD(hwt_region_thread->busy);
}

ALWAYS_INLINE struct frame *frame_beside(const struct region_thread *thread, struct frame *frame, int step)
{
    return (struct frame *)(void *)((char *)frame + step * (ptrdiff_t)thread->frame_size);
}

static bool is_excluded(const struct region_thread *thread, size_t slot)
{
    for (size_t i = 0; i < thread->exclusion_count; i++)
        if (thread->exclusions[i].slot == slot)
            return true;
    return false;
}

/* The library's own slow work is taken off every call that is open: it goes between these two. */
static uint64_t begin_own_work(struct region_thread *thread)
{
    hwtally_counters *set = thread->set;
    return hwt_snapshot(set, set->zeros, hwt_into_readings(thread->scratch, EDGE_CLOSING), true);
}

/* If the counters are new ones, the open calls move over to them whole. */
static void end_own_work(struct region_thread *thread, uint64_t began, bool on_new_counters)
{
    hwtally_counters *set = thread->set;
    uint64_t ended =
        hwt_snapshot(set, thread->scratch, hwt_into_readings(thread->scratch, EDGE_OPENING), true);
    struct frame *frame = thread->top;
    for (size_t level = 0; level < thread->depth; level++, frame = frame_beside(thread, frame, -1)) {
        frame->wall_ns -= ended - began;
        for (size_t slot = 0; slot < set->size; slot++) {
            if (on_new_counters)
                frame->base[slot] = hwt_reading_plus(frame->base[slot], EDGE_CLOSING, thread->scratch[slot]);
            else if (!is_excluded(thread, slot))
                frame->base[slot].raw += thread->scratch[slot].raw;
        }
    }
}

/* A name's first use takes time and page faults. */
static OUT_OF_LINE struct ledger_entry *add_entry_unseen(struct region_thread *thread, const char *name,
                                                         uint64_t hash)
{
    uint64_t began = thread->depth ? begin_own_work(thread) : 0;
    struct ledger_entry *entry = hwt_region_add_entry(thread, name, hash);
    /* A new phase often follows a closefrom. Finding that out now, and not at its end, keeps its call whole.
     */
    hwt_set_check_descriptors(thread->set);
    if (thread->depth)
        end_own_work(thread, began, false);
    return entry;
}

ALWAYS_INLINE struct ledger_entry *find_entry(struct region_thread *thread, const char *name)
{
    /* In a loop, it is the entry of the last call at this depth. */
    uint32_t parent = thread->top->entry->number;
    const struct frame *last = frame_beside(thread, thread->top, 1);
    if (last->name == name && last->entry->parent == parent &&
        strcmp(name, hwt_entry_name(last->entry, thread->set->size)) == 0)
        return last->entry;

    size_t length = strlen(name);
    uint64_t hash = hwt_region_hash(name, length, parent);
    for (size_t at = (size_t)hash;; at++) {
        const struct index_slot *slot = &thread->index[at & thread->index_mask];
        struct ledger_entry *entry = slot->entry;
        if (UNLIKELY(!entry))
            return add_entry_unseen(thread, name, hash);
        if (LIKELY(slot->hash == hash && entry->parent == parent && entry->name_length == length &&
                   memcmp(hwt_entry_name(entry, thread->set->size), name, length) == 0))
            return entry;
    }
}

static OUT_OF_LINE void mark_instructions(struct region_thread *thread)
{
    for (size_t i = 0; i < thread->exclusion_count; i++)
        thread->exclusions[i].mark = hwt_snapshot_one(thread->set, thread->exclusions[i].slot);
}

/* With no call open the mark is stale, which shifts `excluded` and harms nothing. */
ALWAYS_INLINE void exclude_begin(struct region_thread *thread, struct frame *frame)
{
    for (struct exclusion *each = thread->exclusions; each < thread->exclusions + thread->exclusion_count;
         each++) {
        uint64_t counter = frame->entry->totals[each->slot].raw - frame->base[each->slot].raw;
        each->excluded += counter - each->mark;
        frame->base[each->slot].raw += each->excluded;
    }
}

static OUT_OF_LINE void exclude_inside(struct region_thread *thread, const struct frame *frame)
{
    for (struct exclusion *each = thread->exclusions; each < thread->exclusions + thread->exclusion_count;
         each++) {
        each->mark = thread->scratch[each->slot].raw - frame->base[each->slot].raw;
        each->excluded += each->inside;
        thread->scratch[each->slot].raw -= each->excluded;
    }
}

static OUT_OF_LINE void exclude_end(struct region_thread *thread)
{
    for (struct exclusion *each = thread->exclusions; each < thread->exclusions + thread->exclusion_count;
         each++)
        each->excluded += hwt_snapshot_one(thread->set, each->slot) - each->mark + each->outside;
}

static OUT_OF_LINE int skip_call(struct region_thread *thread)
{
    thread->skipped++;
    STORE(thread->worker->lost_calls, thread->worker->lost_calls + 1);
    leave_marker(thread);
    return -E2BIG;
}

ALWAYS_INLINE void take_opening_reading(struct region_thread *thread, struct frame *frame)
{
    struct ledger_entry *entry = frame->entry;
    uint64_t now =
        hwt_snapshot(thread->set, entry->totals, hwt_into_readings(frame->base, EDGE_OPENING), true);
    frame->wall_ns = entry->wall_ns - now;
    exclude_begin(thread, frame);
}

/* The host has closed the descriptors, so the open calls have lost some counts. A call that has only just
 * begun has not: it begins again on the new counters. */
static void reopen_counters(struct region_thread *thread, bool after_begin)
{
    uint64_t began = begin_own_work(thread);
    bool reopened = hwt_set_reopen(thread->set);
    struct frame *frame = thread->top;
    for (size_t level = 0; level < thread->depth; level++, frame = frame_beside(thread, frame, -1))
        if (level > 0 || !after_begin || !reopened)
            STORE(frame->entry->was_interrupted, true);
    if (!reopened)
        return;

    hwt_set_clear_flag(thread->set, SCALING_INTERRUPTED);
    end_own_work(thread, began, true);
    if (!after_begin)
        return;
    mark_instructions(thread);
    take_opening_reading(thread, thread->top);
}

/* Ends a marker after some read of the thread's has failed. `ended` is NULL after a begin. */
static OUT_OF_LINE void leave_after_failure(struct region_thread *thread, struct ledger_entry *ended)
{
    hwtally_counters *set = thread->set;
    if (thread->is_ready)
        hwt_worker_note_failures(thread->worker, set);
    if (hwt_set_was_closed(set) && ended)
        STORE(ended->was_interrupted, true);
    if (hwt_set_was_closed(set))
        reopen_counters(thread, !ended);
    hwt_set_failures_handled(set);

    /* If the same counters cannot be had, as after a change of user, the next marker gets what can. */
    if (hwt_set_cannot_reopen(set) && thread->depth == 0 && thread->is_ready)
        STORE(thread->recording_number, RETIRED);
    leave_marker(thread);
}

/* Sets the thread up if it can, and gives what the begin is to give. */
static OUT_OF_LINE int begin_without_state(const char *name)
{
    if (is_in_a_marker())
        return -EBUSY;
    int result = hwt_region_thread_begin();
    return result == REGIONS_AWAKE ? hwt_region_begin(name) : result;
}

int hwt_region_begin(const char *name)
{
    struct region_thread *thread = enter_marker();
    if (UNLIKELY(!thread))
        return begin_without_state(name);
    if (UNLIKELY(!name)) {
        leave_marker(thread);
        return -EINVAL;
    }

    if (thread->exclusion_count && thread->depth)
        mark_instructions(thread);
    struct ledger_entry *entry = LIKELY(!thread->skipped) ? find_entry(thread, name) : NULL;
    if (UNLIKELY(!entry))
        return skip_call(thread);

    struct frame *frame = frame_beside(thread, thread->top, 1);
    thread->top = frame;
    thread->depth++;
    frame->entry = entry;
    frame->name = name;
    STORE(entry->begins_and_ends, entry->begins_and_ends + 1);
    take_opening_reading(thread, frame);
    if (UNLIKELY(hwt_set_has_failed(thread->set)))
        leave_after_failure(thread, NULL);
    else
        leave_marker(thread);
    return 0;
}

static OUT_OF_LINE int end_unrecorded_call(struct region_thread *thread)
{
    int result = thread->skipped ? 0 : -EINVAL;
    thread->skipped -= thread->skipped > 0;
    leave_marker(thread);
    return result;
}

/* Ends the innermost call, if it has that name or the name is NULL, and leaves the marker. The counters are
 * read before the name is, so that its length has no effect on them. */
ALWAYS_INLINE int end_call(struct region_thread *thread, const char *name)
{
    if (UNLIKELY(thread->skipped || thread->depth == 0))
        return end_unrecorded_call(thread);
    hwtally_counters *set = thread->set;
    struct frame *frame = thread->top;
    uint64_t now = hwt_snapshot(set, frame->base, hwt_into_readings(thread->scratch, EDGE_CLOSING), true);
    struct ledger_entry *entry = frame->entry;
    if (UNLIKELY(name && strcmp(name, hwt_entry_name(entry, set->size)) != 0)) {
        leave_marker(thread);
        return -EINVAL;
    }
    if (thread->exclusion_count)
        exclude_inside(thread, frame);

    /* Pairs with the fence in claim.c: totals that a reader sees changing come with an odd or changed count.
     */
    __atomic_thread_fence(__ATOMIC_RELEASE);
    const struct reading *scratch = thread->scratch;
    for (size_t slot = 0, span = set->span; slot < span; slot++)
        hwt_store_reading(&entry->totals[slot], scratch[slot]);
    STORE(entry->wall_ns, frame->wall_ns + now);
    STORE_RELEASE(entry->begins_and_ends, entry->begins_and_ends + 1);

    thread->top = frame_beside(thread, frame, -1);
    if (--thread->depth && thread->exclusion_count)
        exclude_end(thread);
    if (UNLIKELY(hwt_set_has_failed(set)))
        leave_after_failure(thread, entry);
    else
        leave_marker(thread);
    return 0;
}

static OUT_OF_LINE int refuse_end(void)
{
    if (!LOAD(hwt_recording_number))
        return 0;
    return is_in_a_marker() ? -EBUSY : -EINVAL;
}

int hwt_region_end(const char *name)
{
    struct region_thread *thread = LIKELY(name) ? enter_marker() : NULL;
    return LIKELY(thread) ? end_call(thread, name) : refuse_end();
}

/* Ends open calls until fewer than `depth` are left. */
static void unwind(size_t depth)
{
    for (struct region_thread *thread = hwt_region_thread;
         thread && thread->depth + thread->skipped >= depth;)
        if (!enter_marker() || end_call(thread, NULL) != 0)
            return;
}

void hwt_region_end_open_calls(void)
{
    unwind(1);
}

int hwtally_region_begin(const char *name) __attribute__((alias("hwt_region_begin")));
int hwtally_region_end(const char *name) __attribute__((alias("hwt_region_end")));

int hwtally_region_enter_(const char *name)
{
    int result = hwt_region_begin(name);
    const struct region_thread *thread = hwt_region_thread;
    bool entered = (result == 0 || result == -E2BIG) && thread &&
                   LOAD(thread->recording_number) == LOAD(hwt_recording_number);
    return entered ? (int)(thread->depth + thread->skipped) : 0;
}

void hwtally_region_leave_(int depth)
{
    unwind((size_t)depth);
}
