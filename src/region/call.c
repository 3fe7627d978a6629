/* What a marker does out of line: a name's first use, measuring its own instructions, calls that cannot be
 * recorded, and recovery from a failed read. */
#include "region/call.h"

void hwt_overhead_start(struct region_thread *thread)
{
    for (size_t i = 0; i < thread->overhead_count; i++)
        thread->overheads[i].started_at = hwt_snapshot_one(thread->set, thread->overheads[i].slot);
}

void hwt_overhead_finish(struct region_thread *thread)
{
    for (struct overhead *each = thread->overheads; each < thread->overheads + thread->overhead_count; each++)
        each->total += hwt_snapshot_one(thread->set, each->slot) - each->started_at + each->outside;
}

static bool is_overhead_slot(const struct region_thread *thread, size_t slot)
{
    for (size_t i = 0; i < thread->overhead_count; i++)
        if (thread->overheads[i].slot == slot)
            return true;
    return false;
}

/* The library's own slow work goes between this and end_own_work, which subtracts it from every open call. It
 * leaves the counters' readings in `scratch`, and gives the time. */
static uint64_t begin_own_work(struct region_thread *thread)
{
    hwtally_counters *set = thread->set;
    return hwt_snapshot(set, set->zeros, hwt_into_readings(thread->scratch, EDGE_CLOSING), true);
}

/* If the counters were replaced meanwhile, the open calls' bases move over to the new ones, with their
 * enabled and running times. Otherwise only counts change, and not instructions, from which the overhead is
 * subtracted in any case. */
static void end_own_work(struct region_thread *thread, uint64_t began, bool on_new_counters)
{
    /* `scratch` becomes the earlier readings less the present ones, so adding it subtracts the work. */
    hwtally_counters *set = thread->set;
    uint64_t ended =
        hwt_snapshot(set, thread->scratch, hwt_into_readings(thread->scratch, EDGE_OPENING), true);

    struct frame *frame = thread->top;
    for (size_t level = 0; level < thread->depth; level++) {
        frame->wall_ns -= ended - began;
        for (size_t slot = 0; slot < set->size; slot++) {
            if (on_new_counters)
                frame->base[slot] = hwt_reading_plus(frame->base[slot], EDGE_CLOSING, thread->scratch[slot]);
            else if (!is_overhead_slot(thread, slot))
                frame->base[slot].raw += thread->scratch[slot].raw;
        }
        frame = hwt_outer_frame(thread, frame);
    }
}

struct ledger_entry *hwt_call_add_entry(struct region_thread *thread, const char *name, uint64_t hash)
{
    uint64_t began = 0;
    if (thread->depth)
        began = begin_own_work(thread);

    struct ledger_entry *entry = hwt_thread_add_entry(thread, name, hash);
    /* A program often calls closefrom just before a new phase. If that is found out now, and not at the end
     * of the phase, this call loses no counts. */
    hwt_set_check_descriptors(thread->set);

    if (thread->depth)
        end_own_work(thread, began, false);
    return entry;
}

int hwt_call_skip(struct region_thread *thread)
{
    thread->skipped++;
    STORE(thread->worker->lost_calls, thread->worker->lost_calls + 1);
    hwt_leave_marker(thread);
    return -E2BIG;
}

int hwt_call_end_unrecorded(struct region_thread *thread)
{
    bool was_skipped = thread->skipped > 0;
    if (was_skipped)
        thread->skipped--;

    hwt_leave_marker(thread);
    return was_skipped ? 0 : -EINVAL;
}

/* Marks the entries of the open calls, but for the `spared` innermost. */
static void mark_open_calls_interrupted(struct region_thread *thread, size_t spared)
{
    struct frame *frame = thread->top;
    for (size_t level = 0; level < thread->depth; level++) {
        if (level >= spared)
            STORE(frame->entry->was_interrupted, true);
        frame = hwt_outer_frame(thread, frame);
    }
}

/* The host has closed the descriptors, so the open calls have lost some counts. A call that has only just
 * begun has not: it begins again on the new counters. */
static void reopen_counters(struct region_thread *thread, bool after_begin)
{
    uint64_t began = begin_own_work(thread);
    if (!hwt_set_reopen(thread->set)) {
        mark_open_calls_interrupted(thread, 0);
        return;
    }

    mark_open_calls_interrupted(thread, after_begin ? 1 : 0);
    hwt_set_clear_flags(thread->set, SCALING_INTERRUPTED);
    end_own_work(thread, began, true);

    if (after_begin) {
        hwt_overhead_start(thread);
        hwt_take_opening_reading(thread, thread->top);
    }
}

static void leave_after_failure(struct region_thread *thread, bool after_begin)
{
    hwtally_counters *set = thread->set;
    if (thread->is_ready)
        hwt_worker_note_failures(thread->worker, set);
    if (hwt_set_was_closed(set))
        reopen_counters(thread, after_begin);
    hwt_set_failures_handled(set);

    /* If the same counters cannot be opened again, as after a change of user, the next begin makes a new
     * state with those that can. */
    if (hwt_set_cannot_reopen(set) && thread->depth == 0 && thread->is_ready)
        hwt_thread_invalidate(thread);
    hwt_leave_marker(thread);
}

void hwt_leave_begin_after_failure(struct region_thread *thread)
{
    leave_after_failure(thread, true);
}

void hwt_leave_end_after_failure(struct region_thread *thread, struct ledger_entry *ended)
{
    if (hwt_set_was_closed(thread->set))
        STORE(ended->was_interrupted, true);
    leave_after_failure(thread, false);
}
