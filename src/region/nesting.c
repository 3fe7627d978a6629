/* A call whose true end cannot be known is dropped: it counts as a call, adds nothing else, and makes its
 * region partial. To give it the time until its loss was noticed would be a false number. */
#include "region/nesting.h"

#include "region/call.h"
#include "region/lock.h"
#include "region/process.h"
#include "region/thread_list.h"
#include "sys/isolate.h"

/* ---- Ends on another thread ---- */

/* The latest ends by name that had no begin on their thread. Such an end cannot say which thread's call it
 * means, and is often just the end of a call that began while regions were dormant. So it ends nothing, and
 * only casts doubt on a call of that name that is never ended. */
static struct stray_end {
    shared_u64 hash;
    shared_u64 time_ns;
} stray_ends[16];

static struct stray_end *stray_end_for(const char *name, uint64_t *hash)
{
    *hash = hwt_region_hash(name, strlen(name), 0);
    return &stray_ends[*hash % LENGTH(stray_ends)];
}

static void note_stray_end(const char *name)
{
    uint64_t hash = 0;
    struct stray_end *stray = stray_end_for(name, &hash);
    STORE(stray->hash, hash);
    STORE(stray->time_ns, hwt_sys_now());
}

static bool had_stray_end(const struct region_thread *thread, const struct frame *frame)
{
    uint64_t hash = 0;
    const struct stray_end *stray =
        stray_end_for(hwt_entry_name(frame->entry, thread->tally.reading_count), &hash);
    return LOAD(stray->hash) == hash && LOAD(stray->time_ns) > frame->began_ns;
}

static int end_scope_of_another_thread(void *scope)
{
    hwt_lock(RECORDING_LOCK);
    if (hwt_process_check() == 0)
        hwt_thread_list_end_scope(*(const uint32_t *)scope);
    hwt_unlock(RECORDING_LOCK);
    return 0;
}

void hwt_end_elsewhere(const char *name, uint32_t scope)
{
    if (name)
        note_stray_end(name);
    else if ((scope & SCOPE_MARK) && !hwt_holds_a_lock())
        hwt_sys_isolate(end_scope_of_another_thread, &scope, WITHOUT_MALLOC);
}

/* ---- Ends out of turn ---- */

/* Skipped calls have no frames, so this can only rule a name out. */
static bool may_be_skipped_call(const struct region_thread *thread, struct call_key key)
{
    if (thread->skipped == 0)
        return false;
    if (!key.name)
        return key.scope == SCOPE_SKIPPED;

    uint64_t bits = hwt_name_bits(key.name);
    return (thread->skipped_names & bits) == bits;
}

/* The depth of the innermost open call with that key, or 0. */
static size_t find_open_call(const struct region_thread *thread, struct call_key key)
{
    struct frame *frame = thread->top;
    size_t depth = thread->depth;
    while (depth > 0 && !hwt_is_key_of(thread, frame, depth, key)) {
        frame = hwt_outer_frame(thread, frame);
        depth--;
    }
    return depth;
}

/* Another thread may take a scope away at any moment, but a call's name stays. */
static void end_innermost(struct region_thread *thread)
{
    const char *name = hwt_entry_name(thread->top->entry, thread->tally.reading_count);
    if (!hwt_call_end_if_innermost(thread, (struct call_key){.name = name}))
        hwt_leave_marker(thread);
}

static OUT_OF_LINE int end_out_of_turn(struct region_thread *thread, struct call_key key)
{
    if (may_be_skipped_call(thread, key)) {
        thread->skipped--;
        hwt_leave_marker(thread);
        return 0;
    }

    size_t depth = find_open_call(thread, key);
    if (depth == 0) {
        hwt_leave_marker(thread);
        hwt_end_elsewhere(key.name, key.scope);
        return -EINVAL;
    }

    thread->skipped = 0;
    bool ends_first = false;
    while (thread->depth > depth) {
        ends_first |= !hwt_has_ended_elsewhere(thread, thread->depth);
        hwt_call_abandon(thread, MISHAP_LEFT_OPEN);
    }

    if (ends_first)
        hwt_call_innermost(thread)->mishaps |= 1U << MISHAP_ENDED_FIRST;
    end_innermost(thread);
    return 0;
}

int hwt_end_call(struct region_thread *thread, const char *name, uint32_t scope)
{
    struct call_key key = {name, scope};
    if (LIKELY(hwt_call_end_if_innermost(thread, key)))
        return 0;
    return end_out_of_turn(thread, key);
}

/* ---- Ends that never come ---- */

void hwt_end_all_calls(void)
{
    struct region_thread *thread = hwt_region_thread;
    while (thread && thread->depth + thread->skipped > 0 && hwt_enter_marker()) {
        thread->skipped = 0;
        if (thread->depth == 0) {
            hwt_leave_marker(thread);
        } else if (hwt_has_ended_elsewhere(thread, thread->depth) || had_stray_end(thread, thread->top)) {
            hwt_call_abandon(thread, MISHAP_ENDED_ELSEWHERE);
            hwt_leave_marker(thread);
        } else {
            hwt_call_innermost(thread)->mishaps |= 1U << MISHAP_ENDED_BY_EXIT;
            end_innermost(thread);
        }
    }
}
