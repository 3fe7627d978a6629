/* A region's begin and end. When nothing has happened since the last one, they take no lock, allocate nothing
 * and make no system call. */
#include "count/snapshot.h"
#include "region/thread.h"

#undef hwtally_region_begin
#undef hwtally_region_end

/* NULL if the thread has no state, or one from an earlier recording or from before a fork. */
ALWAYS_INLINE struct region_thread *current_thread(void)
{
    struct region_thread *thread = hwt_region_thread;
    return LIKELY(thread && thread->recording == LOAD(hwt_recording) && !hwt_set_is_stale(thread->set))
               ? thread
               : NULL;
}

ALWAYS_INLINE void set_busy(struct region_thread *thread, bool busy)
{
    COMPILER_BARRIER();
    STORE(thread->busy, busy);
    COMPILER_BARRIER();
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

/* A name's first use takes time and page faults, which are taken off every call that is open. */
static OUT_OF_LINE struct ledger_entry *add_entry_unseen(struct region_thread *thread, const char *name,
                                                         uint64_t hash)
{
    hwtally_counters *set = thread->set;
    if (thread->depth == 0)
        return hwt_region_add_entry(thread, name, hash);
    uint64_t began = hwt_snapshot(set, set->zeros, hwt_sink_of_readings(thread->scratch, EDGE_CLOSING), true);
    struct ledger_entry *entry = hwt_region_add_entry(thread, name, hash);
    uint64_t ended =
        hwt_snapshot(set, thread->scratch, hwt_sink_of_readings(thread->scratch, EDGE_OPENING), true);
    struct frame *frame = thread->top;
    for (size_t level = 0; level < thread->depth; level++, frame = frame_beside(thread, frame, -1)) {
        frame->wall_ns -= ended - began;
        for (size_t slot = 0; slot < set->size; slot++)
            if (!is_excluded(thread, slot))
                frame->base[slot].raw += thread->scratch[slot].raw;
    }
    return entry;
}

ALWAYS_INLINE struct ledger_entry *find_entry(struct region_thread *thread, const char *name)
{
    size_t length = strlen(name);
    uint32_t parent = thread->top->entry->number;
    uint64_t hash = hwt_region_hash(name, length, parent);
    for (size_t at = hash;; at++) {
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
    STORE(thread->sheet->lost_calls, thread->sheet->lost_calls + 1);
    set_busy(thread, false);
    return -E2BIG;
}

int hwtally_region_begin(const char *name)
{
    struct region_thread *thread = current_thread();
    if (UNLIKELY(!thread) && !(thread = hwt_region_thread_begin()))
        return LOAD(hwt_recording) ? -ENOMEM : 0;
    if (UNLIKELY(!name || LOAD(thread->busy)))
        return name ? -EBUSY : -EINVAL;
    set_busy(thread, true);
    if (thread->exclusion_count && thread->depth)
        mark_instructions(thread);
    struct ledger_entry *entry = LIKELY(!thread->skipped) ? find_entry(thread, name) : NULL;
    if (UNLIKELY(!entry))
        return skip_call(thread);

    struct frame *frame = frame_beside(thread, thread->top, 1);
    thread->top = frame;
    thread->depth++;
    frame->entry = entry;
    STORE(entry->crossings, entry->crossings + 1);
    uint64_t now =
        hwt_snapshot(thread->set, entry->totals, hwt_sink_of_readings(frame->base, EDGE_OPENING), true);
    frame->wall_ns = entry->wall_ns - now;
    exclude_begin(thread, frame);
    set_busy(thread, false);
    return 0;
}

/* Ends the innermost call, if it has that name or the name is NULL. The counters are read before the name is,
 * so that its length has no effect on them. */
static int end_call(struct region_thread *thread, const char *name)
{
    if (UNLIKELY(LOAD(thread->busy)))
        return -EBUSY;
    if (UNLIKELY(thread->skipped)) {
        thread->skipped--;
        return 0;
    }
    if (UNLIKELY(thread->depth == 0))
        return -EINVAL;
    set_busy(thread, true);
    hwtally_counters *set = thread->set;
    struct frame *frame = thread->top;
    uint64_t now = hwt_snapshot(set, frame->base, hwt_sink_of_readings(thread->scratch, EDGE_CLOSING), true);
    struct ledger_entry *entry = frame->entry;
    if (UNLIKELY(name && strcmp(name, hwt_entry_name(entry, set->size)) != 0)) {
        set_busy(thread, false);
        return -EINVAL;
    }
    if (thread->exclusion_count)
        exclude_inside(thread, frame);
    if (UNLIKELY(LOAD(set->has_failed)))
        hwt_sheet_note_failures(thread->sheet, set);

    /* Pairs with the fence in collect.c: totals that a reader sees changing come with an odd or changed
     * count. */
    __atomic_thread_fence(__ATOMIC_RELEASE);
    const struct reading *scratch = thread->scratch;
    for (size_t slot = 0, span = set->span; slot < span; slot++)
        hwt_store_reading(&entry->totals[slot], scratch[slot]);
    STORE(entry->wall_ns, frame->wall_ns + now);
    STORE_RELEASE(entry->crossings, entry->crossings + 1);
    thread->top = frame_beside(thread, frame, -1);
    if (--thread->depth && thread->exclusion_count)
        exclude_end(thread);
    set_busy(thread, false);
    return 0;
}

int hwtally_region_end(const char *name)
{
    struct region_thread *thread = current_thread();
    if (UNLIKELY(!thread || !name))
        return LOAD(hwt_recording) ? -EINVAL : 0;
    return end_call(thread, name);
}

void hwt_region_unwind(struct region_thread *thread, size_t depth)
{
    while (thread->depth + thread->skipped >= depth && end_call(thread, NULL) == 0)
        continue;
}

int hwtally_region_enter_(const char *name)
{
    int result = hwtally_region_begin(name);
    const struct region_thread *thread = hwt_region_thread;
    return thread && (result == 0 || result == -E2BIG) ? (int)(thread->depth + thread->skipped) : 0;
}

void hwtally_region_leave_(int depth)
{
    struct region_thread *thread = current_thread();
    if (LIKELY(thread))
        hwt_region_unwind(thread, (size_t)depth);
}
