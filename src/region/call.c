/* Calls whose counters have to be read: each gets a base at its begin, and at its end adds the readings to
 * that. This also subtracts the markers' own instructions and slow work, and recovers from a failed read. */
#include "region/call.h"

/* ---- Bases ---- */

static void reset_extras(struct frame *frame)
{
    frame->own_work_ns = 0;
    frame->mishaps = 0;
}

/* Gives each quiet call the base that it would have had. It must come before any snapshot, which replaces the
 * readings that those calls began on. */
static OUT_OF_LINE void count_quiet_calls(struct region_thread *thread)
{
    struct frame *frame = thread->top;
    for (size_t depth = thread->depth; depth > thread->counted_depth; depth--) {
        reset_extras(frame);
        for (size_t slot = 0; slot < thread->tally.reading_count; slot++)
            frame->base[slot] = hwt_reading_plus((struct reading){}, EDGE_OPENING,
                                                 hwt_set_quiet_reading(thread->set, slot, frame->began_ns));
        frame = hwt_outer_frame(thread, frame);
    }
    thread->counted_depth = thread->depth;
}

ALWAYS_INLINE void count_open_calls(struct region_thread *thread)
{
    if (thread->counted_depth < thread->depth)
        count_quiet_calls(thread);
}

struct frame *hwt_call_innermost(struct region_thread *thread)
{
    count_open_calls(thread);
    return thread->top;
}

/* A call inside a skipped one is skipped too, which the inline begin does not check. */
static void decide_if_quiet(struct region_thread *thread)
{
    thread->begins_quiet = thread->skipped == 0 && hwt_set_can_be_quiet(thread->set);
}

/* ---- The markers' own instructions; see struct overhead ---- */

static OUT_OF_LINE void start_overhead(struct region_thread *thread)
{
    for (size_t i = 0; i < thread->overhead_count; i++)
        thread->overheads[i].started_at = hwt_snapshot_one(thread->set, thread->overheads[i].slot);
}

static OUT_OF_LINE void finish_overhead(struct region_thread *thread)
{
    for (struct overhead *each = thread->overheads; each < thread->overheads + thread->overhead_count; each++)
        each->total += hwt_snapshot_one(thread->set, each->slot) - each->started_at + each->outside;
}

/* Adds the begin's own instructions to the overhead, and the overhead so far to the frame's base. The end
 * subtracts the overhead as it is by then, so the call loses just what accrued while it was open.
 *
 * An outermost begin does not set `started_at`. That shifts the total, but no call is open to see it. */
static void overhead_at_opening(struct region_thread *thread, struct frame *frame)
{
    for (struct overhead *each = thread->overheads; each < thread->overheads + thread->overhead_count;
         each++) {
        uint64_t counter = -frame->base[each->slot].raw;
        each->total += counter - each->started_at;
        frame->base[each->slot].raw += each->total;
    }
}

/* Subtracts the overhead from the call's readings, and starts measuring the rest of the end. */
static void overhead_at_closing(struct region_thread *thread, const struct frame *frame)
{
    for (struct overhead *each = thread->overheads; each < thread->overheads + thread->overhead_count;
         each++) {
        each->started_at = thread->call_readings[each->slot].raw - frame->base[each->slot].raw;
        each->total += each->inside;
        thread->call_readings[each->slot].raw -= each->total;
    }
}

static bool is_overhead_slot(const struct region_thread *thread, size_t slot)
{
    for (size_t i = 0; i < thread->overhead_count; i++)
        if (thread->overheads[i].slot == slot)
            return true;
    return false;
}

/* ---- The library's own slow work ---- */

/* Such work goes between this and end_own_work, which subtracts it from every open call. Gives the time. */
static uint64_t begin_own_work(struct region_thread *thread)
{
    hwtally_counters *set = thread->set;
    count_open_calls(thread);
    return hwt_snapshot(set, set->zeros, hwt_into_readings(thread->own_work, EDGE_CLOSING), true);
}

/* If the counters were replaced meanwhile, the open calls' bases move over to the new ones, with their
 * enabled and running times. Otherwise only counts change, and not instructions, from which the overhead is
 * subtracted in any case. */
static void end_own_work(struct region_thread *thread, uint64_t began, bool on_new_counters)
{
    /* `work` becomes the earlier readings less the present ones, so adding it subtracts the work. */
    struct reading *work = thread->own_work;
    uint64_t ended = hwt_snapshot(thread->set, work, hwt_into_readings(work, EDGE_OPENING), true);

    struct frame *frame = thread->top;
    for (size_t level = 0; level < thread->depth; level++) {
        frame->own_work_ns += ended - began;
        for (size_t slot = 0; slot < thread->tally.reading_count; slot++) {
            if (on_new_counters)
                frame->base[slot] = hwt_reading_plus(frame->base[slot], EDGE_CLOSING, work[slot]);
            else if (!is_overhead_slot(thread, slot))
                frame->base[slot].raw += work[slot].raw;
        }
        frame = hwt_outer_frame(thread, frame);
    }
}

/* ---- Failed reads ---- */

static OUT_OF_LINE void take_opening_reading(struct region_thread *thread)
{
    hwtally_counters *set = thread->set;
    struct frame *frame = thread->top;
    reset_extras(frame);
    thread->counted_depth = thread->depth;

    frame->began_ns = hwt_snapshot(set, set->zeros, hwt_into_readings(frame->base, EDGE_OPENING), true);
    overhead_at_opening(thread, frame);
}

/* Marks the open calls, but for the `spared` innermost. */
static void mark_open_calls_interrupted(struct region_thread *thread, size_t spared)
{
    struct frame *frame = thread->top;
    for (size_t level = 0; level < thread->depth; level++) {
        if (level >= spared)
            frame->mishaps |= 1U << MISHAP_INTERRUPTED;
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
        start_overhead(thread);
        take_opening_reading(thread);
    }
}

static OUT_OF_LINE void recover_from_failure(struct region_thread *thread, bool after_begin)
{
    hwtally_counters *set = thread->set;
    if (thread->is_ready)
        hwt_worker_note_failures(thread->worker, set);
    if (hwt_set_was_closed(set))
        reopen_counters(thread, after_begin);
    hwt_set_failures_handled(set);
    decide_if_quiet(thread);

    /* If the same counters cannot be opened again, as after a change of user, the next begin makes a new
     * state with those that can. */
    if (hwt_set_cannot_reopen(set) && thread->depth == 0 && thread->is_ready)
        hwt_thread_invalidate(thread);
}

/* ---- Ending ---- */

static void pop_counted_frame(struct region_thread *thread)
{
    hwt_pop_frame(thread, thread->top);
    thread->counted_depth = thread->depth;
}

void hwt_call_abandon(struct region_thread *thread, enum mishap mishap)
{
    if (hwt_has_ended_elsewhere(thread, thread->depth))
        mishap = MISHAP_ENDED_ELSEWHERE;

    hwt_tally_call(&thread->tally, hwt_call_innermost(thread)->entry,
                   &(struct ended_call){.mishaps = 1U << mishap});
    pop_counted_frame(thread);
}

/* Two ways of reading the clock can differ by nanoseconds, which must not wrap around. */
static uint64_t duration_of(const struct frame *frame, uint64_t now)
{
    uint64_t duration_ns = now - frame->began_ns - frame->own_work_ns;
    return duration_ns <= LONGEST_CALL_NS ? duration_ns : 0;
}

static struct amounts amounts_of(const struct frame *frame)
{
    return frame->has_amounts ? frame->amounts : (struct amounts){};
}

/* The innermost call has ended, and `call_readings` has what it counted. */
static void finish_call(struct region_thread *thread, uint64_t now)
{
    const struct frame *frame = thread->top;
    struct ended_call call = {.began_ns = frame->began_ns,
                              .duration_ns = duration_of(frame, now),
                              .amounts = amounts_of(frame),
                              .mishaps = frame->mishaps,
                              .readings = thread->call_readings};
    if (UNLIKELY(hwt_set_was_closed(thread->set)))
        call.mishaps |= 1U << MISHAP_INTERRUPTED;
    overhead_at_closing(thread, frame);
    pop_counted_frame(thread);

    bool is_own_work = thread->depth && hwt_tally_may_be_slow(&thread->tally, frame->entry, call.duration_ns);
    uint64_t began = is_own_work ? begin_own_work(thread) : 0;
    hwt_tally_call(&thread->tally, frame->entry, &call);
    if (is_own_work)
        end_own_work(thread, began, false);

    if (thread->depth && thread->overhead_count)
        finish_overhead(thread);
    if (UNLIKELY(hwt_set_has_failed(thread->set)))
        recover_from_failure(thread, false);
    hwt_leave_marker(thread);
}

int hwt_call_end_unusual_quiet(struct region_thread *thread, uint64_t now)
{
    struct frame *frame = thread->top;
    struct ledger_entry *entry = frame->entry;
    uint64_t duration_ns = now - frame->began_ns;
    if (hwt_is_ordinary_call(entry, duration_ns) && hwt_count_in_bucket(&thread->tally, entry, duration_ns)) {
        hwt_tally_quiet_call(entry, duration_ns, frame->has_amounts ? &frame->amounts : nullptr);
        hwt_pop_frame(thread, frame);
        hwt_leave_marker(thread);
        return 0;
    }

    count_open_calls(thread);
    for (size_t slot = 0; slot < thread->tally.reading_count; slot++)
        thread->call_readings[slot] =
            hwt_reading_plus(frame->base[slot], EDGE_CLOSING, hwt_set_quiet_reading(thread->set, slot, now));

    finish_call(thread, now);
    return 0;
}

bool hwt_call_end_if_innermost(struct region_thread *thread, struct call_key key)
{
    if (UNLIKELY(thread->skipped || thread->depth == 0))
        return false;
    count_open_calls(thread);

    /* The counters are read before the name is compared, so that its length has no effect on them. */
    const struct frame *frame = thread->top;
    uint64_t now =
        hwt_snapshot(thread->set, frame->base, hwt_into_readings(thread->call_readings, EDGE_CLOSING), true);
    if (UNLIKELY(!hwt_is_key_of(thread, frame, thread->depth, key)))
        return false;

    finish_call(thread, now);
    return true;
}

/* ---- Beginning ---- */

ALWAYS_INLINE bool is_right_guess(const struct region_thread *thread, const struct guess *guess,
                                  const char *name)
{
    return guess->name == name && (guess->is_fixed || hwt_entry_has_name(thread, guess->entry, name));
}

/* Makes the thread's next guess that name under the innermost open call. nullptr if it has no entry yet. */
static OUT_OF_LINE const struct guess *search_for_entry(struct region_thread *thread, const char *name)
{
    struct guess *guess = &thread->guesses[thread->next_guess];
    uint32_t parent = thread->top->number;
    uint32_t hash = (uint32_t)hwt_region_hash(name, strlen(name), parent);
    for (size_t at = hash;; at++) {
        const struct index_slot *slot = &thread->index[at & thread->index_mask];
        if (UNLIKELY(!slot->entry))
            return nullptr;

        /* With many regions, the call's end would otherwise have to wait for this. */
        __builtin_prefetch(slot->entry->usual_calls);
        if (slot->hash != hash || slot->entry->parent != parent ||
            !hwt_entry_has_name(thread, slot->entry, name))
            continue;

        *guess = (struct guess){name, slot->entry, slot->number, hwt_is_within(thread->fixed_text, name)};
        return guess;
    }
}

ALWAYS_INLINE const struct guess *find_entry(struct region_thread *thread, const char *name)
{
    const struct guess *guess = &thread->guesses[thread->next_guess];
    return LIKELY(is_right_guess(thread, guess, name)) ? guess : search_for_entry(thread, name);
}

/* For a name's first use. That takes time and page faults, which are subtracted from the open calls. */
static OUT_OF_LINE bool add_entry(struct region_thread *thread, const char *name)
{
    uint64_t began = 0;
    if (thread->depth)
        began = begin_own_work(thread);

    struct ledger_entry *entry = hwt_thread_add_entry(thread, name);
    /* A program often calls closefrom just before a new phase. If that is found out now, and not at the end
     * of the phase, this call loses no counts. */
    hwt_set_check_descriptors(thread->set);

    if (thread->depth)
        end_own_work(thread, began, false);
    decide_if_quiet(thread);
    return entry != nullptr;
}

/* No call that is open stays quiet, so the inline end need not check for skipped ones. */
static OUT_OF_LINE int skip_call(struct region_thread *thread, const char *name, uint32_t scope)
{
    count_open_calls(thread);
    if (thread->skipped == 0)
        thread->skipped_names = 0;
    thread->skipped_names |= hwt_name_bits(name);
    thread->skipped++;
    thread->begins_quiet = false;

    STORE(thread->worker->lost_calls, thread->worker->lost_calls + 1);
    hwt_leave_marker(thread);
    return scope == NO_SCOPE ? -E2BIG : (int)SCOPE_SKIPPED;
}

int hwt_call_open_counters(struct region_thread *thread)
{
    uint32_t scope = LOAD(thread->scopes[thread->depth]);

    /* This is for the calls around the new one, whose own base is replaced at once. */
    if (thread->counted_depth + 1 < thread->depth)
        count_quiet_calls(thread);

    take_opening_reading(thread);
    if (UNLIKELY(hwt_set_has_failed(thread->set)))
        recover_from_failure(thread, true);
    hwt_leave_marker(thread);
    return (int)scope;
}

int hwt_call_begin_in_general(struct region_thread *thread, const char *name, uint32_t scope)
{
    if (thread->overhead_count && thread->depth)
        start_overhead(thread);
    if (UNLIKELY(thread->skipped))
        return skip_call(thread, name, scope);

    decide_if_quiet(thread);
    while (UNLIKELY(hwt_has_ended_elsewhere(thread, thread->depth)))
        hwt_call_abandon(thread, MISHAP_ENDED_ELSEWHERE);

    const struct guess *guess = find_entry(thread, name);
    if (UNLIKELY(!guess) && add_entry(thread, name))
        guess = find_entry(thread, name);
    if (UNLIKELY(!guess))
        return skip_call(thread, name, scope);

    hwt_push_frame(thread, guess, scope);
    return hwt_call_open_counters(thread);
}

int hwt_call_begin_by_text(struct region_thread *thread, const char *name, uint32_t scope)
{
    /* With many regions, the wait for this would otherwise fall inside the call. */
    __builtin_prefetch(thread->guesses[thread->next_guess].entry, 1);

    const struct guess *guess = find_entry(thread, name);
    if (UNLIKELY(!guess))
        return hwt_call_begin_in_general(thread, name, scope);
    return hwt_call_begin_as_guessed(thread, guess, scope);
}
