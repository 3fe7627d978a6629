/* The plain path of a snapshot, and the part of the fast path that is not inline. */
#include "set/snapshot.h"

/* Takes off what all readings so far have added to events that see the library's own system calls. */
static void take_off_own_cost(hwtally_counters *set, struct destination to)
{
    bool caller_is_counted =
        set->plan->target.kind == TARGET_OWN_PROCESS || set->opener.token == hwt_thread_token;
    uint64_t this_reading = caller_is_counted ? 1 : 0;
    uint64_t readings = FETCH_ADD(set->own_cost.readings, this_reading) + this_reading;

    for (size_t slot = 0; slot < set->size; slot++)
        hwt_add_reading(to, slot, (struct reading){.raw = -(readings * set->own_cost.per_reading[slot])});
}

uint64_t hwt_snapshot_plainly(hwtally_counters *set, const struct reading *base, struct destination to,
                              bool wants_time)
{
    uint64_t now = 0;
    if (wants_time && to.edge == EDGE_OPENING)
        now = hwt_sys_now();

    for (size_t slot = 0; slot < set->size; slot++)
        hwt_store_reading(hwt_destination_slot(to, slot), hwt_load_reading(&base[slot]));

    /* If the order depended on the edge, so would the library's own cost. */
    if (set->own_cost.is_taken_off) {
        take_off_own_cost(set, to);
        hwt_read_forwards(set->readers.plain, to, 0);
    } else {
        hwt_read_nested(set->readers.plain, to, 0);
    }

    if (wants_time && to.edge == EDGE_CLOSING)
        now = hwt_sys_now();
    return now;
}

/* Moves the hardware counts that a closing took first to where they belong. */
static void add_waiting_hardware(hwtally_counters *set, struct destination to)
{
    struct reading *hardware = set->readers.hardware;
    for (size_t i = set->groups.first_core; i < set->groups.count; i++) {
        const struct group *group = &set->groups.items[i];
        for (size_t member = 0; member < group->count; member++) {
            uint32_t slot = group->counters[member].slot;
            if (slot == NO_SLOT)
                continue;

            hwt_add_reading(to, slot, hardware[slot]);
            hardware[slot] = (struct reading){};
        }
    }
}

void hwt_snapshot_extras(hwtally_counters *set, uint64_t now, struct destination to)
{
    hwt_read_nested(set->readers.extras, to, now);
    if (to.edge == EDGE_CLOSING)
        add_waiting_hardware(set, to);
}

uint64_t hwt_snapshot_one(hwtally_counters *set, uint32_t slot)
{
    struct readers *readers = &set->readers;
    if (readers->registers.is_open)
        return hwt_registers_count_of(&readers->registers, slot);

    hwt_read_nested(readers->core, hwt_into_readings(readers->hardware, EDGE_CLOSING), 0);
    uint64_t raw = readers->hardware[slot].raw;
    memset(readers->hardware, 0, set->size * sizeof *readers->hardware);
    return raw;
}
