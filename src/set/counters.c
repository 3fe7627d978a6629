/* Starting, pausing and reading a set. */
#include "base/names.h"
#include "set/hot_path.h"

ALWAYS_INLINE struct totals *current_totals(hwtally_counters *set, uint64_t state)
{
    return &set->totals[state & STATE_COPY];
}

/* The fence keeps the writes to the spare copy behind the switch that made it spare; it pairs with the one in
 * state_has_changed. */
ALWAYS_INLINE struct totals *spare_totals(hwtally_counters *set, uint64_t state)
{
    __atomic_thread_fence(__ATOMIC_RELEASE);
    return current_totals(set, ~state);
}

ALWAYS_INLINE void switch_copies(hwtally_counters *set, uint64_t state, uint64_t toggled)
{
    STORE_RELEASE(set->state, (state + STATE_STEP) ^ STATE_COPY ^ toggled);
}

ALWAYS_INLINE bool state_has_changed(const hwtally_counters *set, uint64_t state)
{
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    return UNLIKELY(LOAD(set->state) != state);
}

ALWAYS_INLINE void cross_edge(hwtally_counters *set, uint64_t state, enum edge edge)
{
    const struct totals *current = current_totals(set, state);
    struct totals *spare = spare_totals(set, state);
    uint64_t now = hwt_snapshot(set, current->readings, hwt_into_readings(spare->readings, edge), true);
    STORE(spare->wall_ns, LOAD(current->wall_ns) + (uint64_t)edge * now);
    switch_copies(set, state, STATE_RUNNING);
}

void hwt_set_switch(hwtally_counters *set, bool on)
{
    for (size_t i = 0; i < set->group_count; i++)
        if (!set->groups[i].starts_at_exec)
            hwt_group_switch(&set->groups[i], on);
    /* The tripwire needs no telling: its page moves when its group is switched on. */
    hwt_registers_forget(&set->registers);
    set->switched_on = on;
    set->has_been_on |= on;
}

/* True if that has started the set as well. Counters that have never been on are known to read zero, which
 * spares reading thousands of them for a large process. The caller's own would count the rest of the
 * switching. */
static OUT_OF_LINE bool switch_on(hwtally_counters *set, uint64_t state)
{
    const struct target *target = &set->plan->target;
    bool at_zero = !set->has_been_on && !hwt_target_includes_caller(target) && !target->starts_at_exec &&
                   set->accounts.taps.count == 0;
    hwt_set_switch(set, true);
    if (!at_zero)
        return false;
    STORE(spare_totals(set, state)->wall_ns, -hwt_sys_now());
    switch_copies(set, state, STATE_RUNNING);
    return true;
}

bool hwt_set_clear_flag(hwtally_counters *set, enum scaling_flag flag)
{
    uint32_t flags = 0;
    for (size_t slot = 0; slot < set->size; slot++)
        flags |= __atomic_fetch_and(&set->outcomes[slot].scaling.flags, ~(uint32_t)flag, __ATOMIC_RELAXED);
    return flags & flag;
}

/* The start has found that the host closed the descriptors. The interval is empty so far, so it is ended on
 * the old counters and begun again on new ones. */
static OUT_OF_LINE void start_afresh(hwtally_counters *set)
{
    if (set->cannot_reopen)
        return;
    bool totals_are_whole = !LOAD(set->totals_were_interrupted);
    cross_edge(set, LOAD(set->state), EDGE_CLOSING);
    if (hwt_set_reopen(set) && totals_are_whole) {
        STORE(set->totals_were_interrupted, false);
        hwt_set_clear_flag(set, SCALING_INTERRUPTED);
    }
    cross_edge(set, LOAD(set->state), EDGE_OPENING);
}

int hwtally_start(hwtally_counters *counters)
{
    int result = hwt_check_handle(counters);
    if (result < 0)
        return result;
    uint64_t state = LOAD(counters->state);
    if (UNLIKELY(state & STATE_RUNNING))
        return -EALREADY;
    if (LIKELY(counters->switched_on) || !switch_on(counters, state))
        cross_edge(counters, state, EDGE_OPENING);
    if (UNLIKELY(LOAD(counters->was_closed)))
        start_afresh(counters);
    return 0;
}

int hwtally_pause(hwtally_counters *counters)
{
    int result = hwt_check_handle(counters);
    if (result < 0)
        return result;
    uint64_t state = LOAD(counters->state);
    if (UNLIKELY(!(state & STATE_RUNNING)))
        return -EINVAL;
    cross_edge(counters, state, EDGE_CLOSING);
    return 0;
}

int hwtally_stop(hwtally_counters *counters)
{
    if (hwtally_pause(counters) == -ESTALE)
        return -ESTALE;
    if (!counters || !counters->switched_on)
        return -EINVAL;
    hwt_set_switch(counters, false);
    return 0;
}

static void forget_failures(hwtally_counters *set)
{
    STORE(set->totals_were_interrupted, false);
    hwt_set_clear_flag(set, SCALING_INTERRUPTED);
    /* Enabling gives a pinned group that lost its place another chance. */
    if (hwt_set_clear_flag(set, SCALING_LOST) && set->switched_on)
        hwt_set_switch(set, true);
}

/* The kernel's own reset leaves the times, and the counts of children that have exited, so it is not used. */
int hwtally_reset(hwtally_counters *counters)
{
    int result = hwt_check_handle(counters);
    if (result < 0)
        return result;
    uint64_t state = LOAD(counters->state);
    struct totals *spare = spare_totals(counters, state);
    for (size_t slot = 0; slot < counters->size; slot++)
        hwt_store_reading(&spare->readings[slot], (struct reading){0});
    STORE(spare->wall_ns, 0);
    switch_copies(counters, state, state & STATE_RUNNING);
    forget_failures(counters);
    return state & STATE_RUNNING ? hwtally_start(counters) : 0;
}

static OUT_OF_LINE int read_in_general(hwtally_counters *set, hwtally_value *values, uint64_t *wall_ns)
{
    struct destination to = hwt_into_values(values);
    uint64_t state = 0;
    do {
        state = LOAD_ACQUIRE(set->state);
        const struct totals *totals = current_totals(set, state);
        uint64_t now = 0;
        if (state & STATE_RUNNING)
            now = hwt_snapshot(set, totals->readings, to, wall_ns != NULL);
        else
            for (size_t slot = 0; slot < set->size; slot++)
                hwt_store_reading(hwt_destination_slot(to, slot), hwt_load_reading(&totals->readings[slot]));
        if (wall_ns)
            *wall_ns = LOAD(totals->wall_ns) + now;
    } while (state_has_changed(set, state));
    for (size_t slot = 0; slot < set->size; slot++)
        hwt_value_of(&set->outcomes[slot].scaling, hwt_load_reading(hwt_destination_slot(to, slot)),
                     &values[slot]);
    return 0;
}

int hwt_set_read_with_time(hwtally_counters *set, hwtally_value *values, uint64_t *wall_ns)
{
    int result = hwt_check_handle(set);
    return result < 0 ? result : read_in_general(set, values, wall_ns);
}

/* For a set with a tripwire and nothing else. The values are remembered, so that the next read may be able to
 * do with advance_recent. */
static OUT_OF_LINE void finish_from_kept(hwtally_counters *set, uint64_t state, uint64_t now,
                                         hwtally_value *values)
{
    struct tripwire *wire = &set->tripwire;
    const struct reading *base = current_totals(set, state)->readings;
    for (size_t slot = 0; slot < set->size; slot++)
        hwt_value_of(&set->outcomes[slot].scaling,
                     hwt_reading_plus(hwt_load_reading(&base[slot]), EDGE_CLOSING,
                                      hwt_kept_at(&wire->kept[slot], now)),
                     &values[slot]);
    if (!LOAD(wire->expires))
        return;
    for (size_t slot = 0; slot < set->size; slot++) {
        uint64_t clock = values[slot].status > HWTALLY_NOT_COUNTED ? wire->kept[slot].raw_mask : 0;
        uint64_t time = wire->kept[slot].time_mask;
        set->recent[slot] = (struct recent){values[slot], {clock, clock}, {time, time}};
    }
    wire->recent_state = state;
    wire->recent_moment = now;
}

/* Nothing but time has passed since the last read. This is the hottest loop there is, hence two fields at a
 * time. */
ALWAYS_INLINE void advance_recent(const hwtally_counters *set, uint64_t now, hwtally_value *values)
{
    uint64_t elapsed = now - set->tripwire.recent_moment;
    const word_pair both = {elapsed, elapsed};
    const word_pair as_real = (word_pair)(real_pair){(double)(int64_t)elapsed, 0};
    for (const struct recent *recent = set->recent, *end = recent + set->size; recent < end;
         recent++, values++) {
        word_pair counts;
        word_pair times;
        memcpy(&counts, (const char *)recent + offsetof(struct recent, value.count), sizeof counts);
        memcpy(&times, (const char *)recent + offsetof(struct recent, value.enabled_ns), sizeof times);
        counts += both & recent->clock_mask;
        times += both & recent->time_mask;
        memcpy((char *)values + offsetof(hwtally_value, count), &counts, sizeof counts);
        memcpy((char *)values + offsetof(hwtally_value, enabled_ns), &times, sizeof times);
        values->value = recent->value.value + ((real_pair)(as_real & recent->clock_mask))[0];
        values->coverage = recent->value.coverage;
        values->status = recent->value.status;
    }
}

/* For a program that trips the tripwire between every two reads: as little as possible around the system
 * call. */
static OUT_OF_LINE int read_past_tripwire(hwtally_counters *set, uint64_t state, hwtally_value *values)
{
    struct group *group = set->groups;
    const struct reading *base = current_totals(set, state)->readings;
    struct group_counts counts;
    bool has_counts = hwt_group_read(group, &counts);
    hwt_leave_fast_path(set);
    for (size_t slot = 0; has_counts && slot < set->size; slot++) {
        struct reading present = {counts.raw[set->tripwire.kept[slot].position], counts.enabled,
                                  counts.running};
        hwt_value_of(&set->outcomes[slot].scaling,
                     hwt_reading_plus(hwt_load_reading(&base[slot]), EDGE_CLOSING, present), &values[slot]);
    }
    return !has_counts || state_has_changed(set, state) ? read_in_general(set, values, NULL) : 0;
}

int hwtally_read(hwtally_counters *counters, hwtally_value *values, size_t capacity)
{
    int result = hwt_check_handle(counters);
    if (result < 0)
        return result;
    if (UNLIKELY(capacity < counters->size))
        return -ERANGE;
    if (UNLIKELY(!values))
        return -EINVAL;
    uint64_t state = LOAD_ACQUIRE(counters->state);
    if (counters->has_extras || !(state & STATE_RUNNING) || !hwt_enter_fast_path(counters))
        return read_in_general(counters, values, NULL);
    if (hwt_tripwire_rests(&counters->tripwire))
        return read_past_tripwire(counters, state, values);
    uint64_t now = hwt_tripwire_moment(&counters->tripwire, false);
    if (LIKELY(counters->tripwire.recent_state == state))
        advance_recent(counters, now, values);
    else
        finish_from_kept(counters, state, now, values);
    hwt_leave_fast_path(counters);
    return state_has_changed(counters, state) ? read_in_general(counters, values, NULL) : 0;
}

static struct reading reading_of(const hwtally_value *value)
{
    return (struct reading){value->raw, value->enabled_ns, value->running_ns};
}

int hwtally_subtract(const hwtally_counters *counters, const hwtally_value *after,
                     const hwtally_value *before, hwtally_value *difference, size_t capacity)
{
    /* Readings by two threads can disagree about a clock by the length of a system call. */
    enum { CLOCK_SKEW_NS = 10000 };
    int result = hwt_check_handle(counters);
    if (result < 0 || !after || !before || !difference)
        return result < 0 ? result : -EINVAL;
    if (capacity < counters->size)
        return -ERANGE;
    for (size_t slot = 0; slot < counters->size; slot++)
        if (after[slot].status > HWTALLY_NOT_COUNTED &&
            after[slot].enabled_ns + CLOCK_SKEW_NS < before[slot].enabled_ns)
            return -EINVAL;
    for (size_t slot = 0; slot < counters->size; slot++) {
        const struct scaling *own = &counters->outcomes[slot].scaling;
        struct scaling scaling = {own->scale, LOAD(own->flags), own->shortfall};
        if (after[slot].status == HWTALLY_PARTIAL || before[slot].status == HWTALLY_PARTIAL)
            scaling.flags |= SCALING_INCOMPLETE;
        hwt_value_of(&scaling,
                     hwt_reading_plus(reading_of(&after[slot]), EDGE_OPENING, reading_of(&before[slot])),
                     &difference[slot]);
    }
    return 0;
}
