/* The markers' hot path: beginning and ending a call on a thread's state. No marker takes a lock or makes a
 * system call while nothing has happened since the last one.
 *
 * A call begins quiet if the tripwire covers all of the thread's events. Its frame then has only the time. If
 * the tripwire still holds at its end, the clocks have counted that time and the rest nothing, so no counter
 * is touched at all. That path is inline here. Every other call is in call.c.
 *
 * This is the one file of the folder that includes a set's inside. Include it only to run a marker inline. */
#ifndef HWT_REGION_CALL_H
#define HWT_REGION_CALL_H

#include "region/hash.h"
#include "region/thread_state.h"
#include "set/hot_path.h"

/* How an end says which call it means: by its name, or if that is nullptr by its scope. */
struct call_key {
    const char *name;
    uint32_t scope;
};

/* ---- Out of line, in call.c. All need hwt_enter_marker first. ---- */

/* Declared hidden, so that a marker calls them directly and not through the GOT. */
#pragma GCC visibility push(hidden)

/* These four leave the marker. The first three give what hwt_call_begin does, and the last gives 0. */
int hwt_call_begin_by_text(struct region_thread *thread, const char *name, uint32_t scope);
int hwt_call_begin_in_general(struct region_thread *thread, const char *name, uint32_t scope);
int hwt_call_open_counters(struct region_thread *thread);
int hwt_call_end_unusual_quiet(struct region_thread *thread, uint64_t now);

/* Ends the innermost call if the key is its own, and leaves the marker. Otherwise it does neither. */
bool hwt_call_end_if_innermost(struct region_thread *thread, struct call_key key);
/* Drops the innermost call, whose true end will never be known. The mishap says why, unless the call has
 * ended on another thread. */
void hwt_call_abandon(struct region_thread *thread, enum mishap mishap);
/* The innermost call's frame, made ready to be given mishaps. There must be such a call. */
struct frame *hwt_call_innermost(struct region_thread *thread);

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

ALWAYS_INLINE bool hwt_entry_has_name(const struct region_thread *thread, const struct ledger_entry *entry,
                                      const char *name)
{
    return strcmp(name, hwt_entry_name(entry, thread->tally.reading_count)) == 0;
}

/* Begins the call that the thread's next guess stands for. */
ALWAYS_INLINE struct frame *hwt_push_frame(struct region_thread *thread, const struct guess *guess,
                                           uint32_t scope)
{
    hwt_tally_open(guess->entry);
    struct frame *frame = hwt_inner_frame(thread, thread->top);
    frame->entry = guess->entry;
    frame->fixed_name = guess->is_fixed ? guess->name : nullptr;
    frame->number = guess->number;
    frame->has_amounts = false;
    thread->top = frame;
    thread->next_guess = (size_t)guess->number * GUESSES_FOR_AN_ENTRY + GUESS_INSIDE;

    size_t depth = thread->depth + 1;
    STORE(thread->scopes[depth], scope);
    STORE(thread->depth, depth);
    return frame;
}

ALWAYS_INLINE void hwt_pop_frame(struct region_thread *thread, struct frame *top)
{
    thread->next_guess = (size_t)top->number * GUESSES_FOR_AN_ENTRY + GUESS_AFTER;
    thread->top = hwt_outer_frame(thread, top);
    STORE(thread->depth, thread->depth - 1);
}

ALWAYS_INLINE bool hwt_has_ended_elsewhere(const struct region_thread *thread, size_t depth)
{
    return LOAD(thread->scopes[depth]) == SCOPE_ENDED_ELSEWHERE;
}

ALWAYS_INLINE int hwt_call_begin_as_guessed(struct region_thread *thread, const struct guess *guess,
                                            uint32_t scope)
{
    /* The CPU fills in the frame while it is still waiting for the clock. */
    uint64_t now = 0;
    bool is_quiet = hwt_set_is_quiet(thread->set, &now);
    hwt_push_frame(thread, guess, scope)->began_ns = now;
    if (UNLIKELY(!is_quiet))
        return hwt_call_open_counters(thread);

    hwt_leave_marker(thread);
    return (int)scope;
}

/* After hwt_enter_marker: begins a call, and leaves the marker. Gives the scope, which is NO_SCOPE for a call
 * that will be ended by name. A call that cannot be recorded gives -E2BIG or SCOPE_SKIPPED. */
ALWAYS_INLINE int hwt_call_begin(struct region_thread *thread, const char *name, uint32_t scope)
{
    const struct guess *guess = &thread->guesses[thread->next_guess];
    if (UNLIKELY(!thread->begins_quiet || hwt_has_ended_elsewhere(thread, thread->depth)))
        return hwt_call_begin_in_general(thread, name, scope);
    if (UNLIKELY(guess->name != name || !guess->is_fixed))
        return hwt_call_begin_by_text(thread, name, scope);
    return hwt_call_begin_as_guessed(thread, guess, scope);
}

ALWAYS_INLINE bool hwt_is_key_of(const struct region_thread *thread, const struct frame *frame, size_t depth,
                                 struct call_key key)
{
    if (key.name)
        return hwt_entry_has_name(thread, frame->entry, key.name);
    return LOAD(thread->scopes[depth]) == key.scope;
}

ALWAYS_INLINE bool hwt_innermost_began_quiet(const struct region_thread *thread)
{
    return thread->depth > thread->counted_depth;
}

/* Ends the innermost call, which has been quiet up to `now`, and leaves the marker. Gives 0. */
ALWAYS_INLINE int hwt_call_end_quiet(struct region_thread *thread, uint64_t now)
{
    struct frame *frame = thread->top;
    struct ledger_entry *entry = frame->entry;
    uint64_t duration_ns = now - frame->began_ns;
    if (UNLIKELY(frame->has_amounts) || UNLIKELY(!hwt_is_ordinary_call(entry, duration_ns)) ||
        UNLIKELY(!hwt_count_if_usual(entry, duration_ns)))
        return hwt_call_end_unusual_quiet(thread, now);

    hwt_tally_quiet_call(entry, duration_ns, nullptr);
    hwt_pop_frame(thread, frame);
    hwt_leave_marker(thread);
    return 0;
}

#endif
