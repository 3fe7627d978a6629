/* The markers' hot path: beginning and ending a call on a thread's state. When nothing has happened since the
 * last marker, it takes no lock, allocates nothing and makes no system call.
 *
 * This is the one file of the folder that includes a set's inside. Include it only to run a marker inline. */
#ifndef HWT_REGION_CALL_H
#define HWT_REGION_CALL_H

#include "region/hash.h"
#include "region/thread_state.h"
#include "set/hot_path.h"

/* ---- Out of line, in call.c ---- */

/* Declared hidden, so that a marker calls them directly and not through the GOT. */
#pragma GCC visibility push(hidden)

/* For a name's first use. That takes time and page faults, which are subtracted from the open calls. */
struct ledger_entry *hwt_call_add_entry(struct region_thread *thread, const char *name, uint64_t hash);

/* Start and finish measuring a part of a marker. See struct overhead. */
void hwt_overhead_start(struct region_thread *thread);
void hwt_overhead_finish(struct region_thread *thread);

/* These two leave the marker, and give its result. The first is for a begin that cannot be recorded, and the
 * second for an end that has no recorded begin. */
int hwt_call_skip(struct region_thread *thread);
int hwt_call_end_unrecorded(struct region_thread *thread);

/* These two leave the marker, after some read of the thread's counters has failed. */
void hwt_leave_begin_after_failure(struct region_thread *thread);
void hwt_leave_end_after_failure(struct region_thread *thread, struct ledger_entry *ended);

#pragma GCC visibility pop

/* ---- Inline ---- */

/* The release pairs with the loads in hwt_thread_list_close_all. */
ALWAYS_INLINE void hwt_leave_marker(struct region_thread *thread)
{
    STORE_RELEASE(thread->busy, false);
}

/* The calling thread's state, marked busy. nullptr if it is busy already, or if the thread has none for the
 * present recording in this process. */
ALWAYS_INLINE struct region_thread *hwt_enter_marker(void)
{
    struct region_thread *thread = hwt_region_thread;
    if (UNLIKELY(!thread || LOAD(thread->busy)))
        return nullptr;

    STORE(thread->busy, true);
    COMPILER_BARRIER();
    if (LIKELY(hwt_thread_is_current(thread) && !hwt_set_is_stale(thread->set)))
        return thread;

    hwt_leave_marker(thread);
    return nullptr;
}

ALWAYS_INLINE struct frame *hwt_inner_frame(const struct region_thread *thread, struct frame *frame)
{
    return (struct frame *)(void *)((char *)frame + thread->frame_size);
}

ALWAYS_INLINE struct frame *hwt_outer_frame(const struct region_thread *thread, struct frame *frame)
{
    return (struct frame *)(void *)((char *)frame - thread->frame_size);
}

/* Finds or adds the entry of that name under the innermost open call. nullptr if it cannot be added. */
ALWAYS_INLINE struct ledger_entry *hwt_find_entry(struct region_thread *thread, const char *name)
{
    /* In a loop, the last call at this depth had the same entry, and its frame still points there. */
    uint32_t parent = thread->top->entry->number;
    const struct frame *last = hwt_inner_frame(thread, thread->top);
    if (last->name == name && last->entry->parent == parent &&
        strcmp(name, hwt_entry_name(last->entry, thread->set->size)) == 0)
        return last->entry;

    size_t length = strlen(name);
    uint64_t hash = hwt_region_hash(name, length, parent);
    for (size_t at = (size_t)hash;; at++) {
        const struct index_slot *slot = &thread->index[at & thread->index_mask];
        struct ledger_entry *entry = slot->entry;
        if (UNLIKELY(!entry))
            return hwt_call_add_entry(thread, name, hash);
        if (LIKELY(slot->hash == hash && entry->parent == parent && entry->name_length == length &&
                   memcmp(hwt_entry_name(entry, thread->set->size), name, length) == 0))
            return entry;
    }
}

/* Adds the begin's own instructions to the overhead, and the overhead so far to the frame's base. The end
 * subtracts the overhead as it is by then, so the call loses just what accrued while it was open.
 *
 * An outermost begin does not set `started_at`. That shifts the total, but no call is open to see it. */
ALWAYS_INLINE void hwt_overhead_at_opening(struct region_thread *thread, struct frame *frame)
{
    for (struct overhead *each = thread->overheads; each < thread->overheads + thread->overhead_count;
         each++) {
        uint64_t counter = frame->entry->totals[each->slot].raw - frame->base[each->slot].raw;
        each->total += counter - each->started_at;
        frame->base[each->slot].raw += each->total;
    }
}

/* Subtracts the overhead from the call's new totals, which are in `scratch`, and starts measuring the rest of
 * the end. It is here and not in call.c so that the compiler knows how few registers a caller must save. */
[[maybe_unused]] static OUT_OF_LINE void hwt_overhead_at_closing(struct region_thread *thread,
                                                                 const struct frame *frame)
{
    for (struct overhead *each = thread->overheads; each < thread->overheads + thread->overhead_count;
         each++) {
        each->started_at = thread->scratch[each->slot].raw - frame->base[each->slot].raw;
        each->total += each->inside;
        thread->scratch[each->slot].raw -= each->total;
    }
}

ALWAYS_INLINE void hwt_take_opening_reading(struct region_thread *thread, struct frame *frame)
{
    struct ledger_entry *entry = frame->entry;
    uint64_t now =
        hwt_snapshot(thread->set, entry->totals, hwt_into_readings(frame->base, EDGE_OPENING), true);
    frame->wall_ns = entry->wall_ns - now;
    hwt_overhead_at_opening(thread, frame);
}

/* After hwt_enter_marker: begins a call, and leaves the marker. */
ALWAYS_INLINE int hwt_call_begin(struct region_thread *thread, const char *name)
{
    if (UNLIKELY(!name)) {
        hwt_leave_marker(thread);
        return -EINVAL;
    }

    if (thread->overhead_count && thread->depth)
        hwt_overhead_start(thread);

    /* A call inside a skipped one is skipped too. */
    struct ledger_entry *entry = nullptr;
    if (LIKELY(!thread->skipped))
        entry = hwt_find_entry(thread, name);
    if (UNLIKELY(!entry))
        return hwt_call_skip(thread);

    struct frame *frame = hwt_inner_frame(thread, thread->top);
    thread->top = frame;
    thread->depth++;
    frame->entry = entry;
    frame->name = name;
    STORE(entry->begins_and_ends, entry->begins_and_ends + 1);
    hwt_take_opening_reading(thread, frame);

    if (UNLIKELY(hwt_set_has_failed(thread->set)))
        hwt_leave_begin_after_failure(thread);
    else
        hwt_leave_marker(thread);
    return 0;
}

/* For hwt_call_end, to end a call whatever its name. */
#define ANY_NAME nullptr

/* After hwt_enter_marker: ends the innermost call if it has that name, and leaves the marker. */
ALWAYS_INLINE int hwt_call_end(struct region_thread *thread, const char *name)
{
    if (UNLIKELY(thread->skipped || thread->depth == 0))
        return hwt_call_end_unrecorded(thread);

    /* The counters are read before the name is compared, so that its length has no effect on them. */
    hwtally_counters *set = thread->set;
    struct frame *frame = thread->top;
    uint64_t now = hwt_snapshot(set, frame->base, hwt_into_readings(thread->scratch, EDGE_CLOSING), true);
    struct ledger_entry *entry = frame->entry;
    if (UNLIKELY(name != ANY_NAME && strcmp(name, hwt_entry_name(entry, set->size)) != 0)) {
        hwt_leave_marker(thread);
        return -EINVAL;
    }

    if (thread->overhead_count)
        hwt_overhead_at_closing(thread, frame);

    /* Pairs with the fence in claim.c: a reader that sees the totals change also sees that `begins_and_ends`
     * is odd or has changed. */
    __atomic_thread_fence(__ATOMIC_RELEASE);
    const struct reading *scratch = thread->scratch;
    for (size_t slot = 0, span = set->span; slot < span; slot++)
        hwt_store_reading(&entry->totals[slot], scratch[slot]);
    STORE(entry->wall_ns, frame->wall_ns + now);
    STORE_RELEASE(entry->begins_and_ends, entry->begins_and_ends + 1);

    thread->top = hwt_outer_frame(thread, frame);
    thread->depth--;
    if (thread->depth && thread->overhead_count)
        hwt_overhead_finish(thread);

    if (UNLIKELY(hwt_set_has_failed(set)))
        hwt_leave_end_after_failure(thread, entry);
    else
        hwt_leave_marker(thread);
    return 0;
}

#endif
