#include "set/hot_path.h"

/* Backwards when closing, so that the intervals nest. */
static void add_groups(hwtally_counters *set, size_t first, size_t end, struct destination to)
{
    for (size_t i = 0; first + i < end; i++) {
        size_t index = to.edge == EDGE_OPENING ? first + i : end - 1 - i;
        uint64_t enabled = hwt_group_add(&set->groups[index], to);
        if (index == 0 && set->log.page)
            hwt_switch_log_add(&set->log, enabled, to);
    }
}

static void add_accounts(hwtally_counters *set, struct destination to)
{
    const struct slot_items *taps = &set->accounts.taps;
    if (taps->count == 0 || hwt_accounts_add(&set->accounts, set->opener_token == hwt_thread_token, to))
        return;
    for (size_t i = 0; i < taps->count; i++)
        hwt_set_flag(set, taps->items[i].slot, SCALING_LOST);
}

/* Takes off what all readings so far have added to events that see the library's own system calls. */
static void remove_own_share(hwtally_counters *set, struct destination to)
{
    bool caller_is_counted =
        set->plan->target.kind == TARGET_OWN_PROCESS || set->opener_token == hwt_thread_token;
    uint64_t readings = FETCH_ADD(set->own_readings, caller_is_counted) + caller_is_counted;
    for (size_t slot = 0; slot < set->size; slot++)
        hwt_add_reading(to, slot, (struct reading){.raw = -(readings * set->own_share[slot])});
}

uint64_t hwt_snapshot_plainly(hwtally_counters *set, const struct reading *base, struct destination to,
                              bool wants_time)
{
    uint64_t now = wants_time && to.edge == EDGE_OPENING ? hwt_sys_now() : 0;
    for (size_t slot = 0; slot < set->size; slot++)
        hwt_store_reading(hwt_destination_slot(to, slot), hwt_load_reading(&base[slot]));
    if (set->own_share)
        remove_own_share(set, to);
    /* Reading in nested order would make the own share differ between the two edges. */
    if (to.edge == EDGE_OPENING || set->own_share) {
        add_accounts(set, to);
        for (size_t i = 0; i < set->group_count; i++)
            add_groups(set, i, i + 1, to);
    } else {
        add_groups(set, 0, set->group_count, to);
        add_accounts(set, to);
    }
    return wants_time && to.edge == EDGE_CLOSING ? hwt_sys_now() : now;
}

void hwt_snapshot_core_groups(hwtally_counters *set, struct destination to)
{
    add_groups(set, set->first_core_group, set->group_count, to);
}

void hwt_snapshot_extras(hwtally_counters *set, uint64_t now, struct destination to)
{
    hwt_registers_add_times(&set->registers, now, to);
    add_accounts(set, to);
    size_t first_plain_group = set->tripwire.page != NULL;
    if (first_plain_group < set->first_core_group)
        add_groups(set, first_plain_group, set->first_core_group, to);
    if (to.edge == EDGE_OPENING || !set->has_hardware)
        return;
    for (const struct group *group = set->groups + set->first_core_group;
         group != END_OF(set->groups, set->group_count); group++) {
        for (const struct counter *counter = group->counters; counter < group->counters + group->count;
             counter++) {
            if (counter->slot == NO_SLOT)
                continue;
            hwt_add_reading(to, counter->slot, set->hardware[counter->slot]);
            set->hardware[counter->slot] = (struct reading){0};
        }
    }
}

uint64_t hwt_snapshot_one(hwtally_counters *set, uint32_t slot)
{
    uint64_t raw = 0;
    for (size_t i = 0; i < set->registers.count; i++)
        if (set->registers.counters[i].slot == slot)
            raw += hwt_register_count(&set->registers.counters[i]);
    if (set->registers.count)
        return raw;
    hwt_snapshot_core_groups(set, hwt_into_readings(set->hardware, EDGE_CLOSING));
    raw = set->hardware[slot].raw;
    memset(set->hardware, 0, set->size * sizeof *set->hardware);
    return raw;
}

struct read_path hwt_set_read_path(hwtally_counters *set)
{
    bool fast = set->fast_token == set->opener_token;
    bool tripwire = fast && set->tripwire.page;
    bool registers = fast && set->registers.count;
    const char *ways[] = {
        tripwire ? "tripwire" : NULL, registers ? SYS_REGISTER_INSTRUCTION : NULL,
        set->group_count > tripwire + (registers ? set->registers.group_count : 0) ? "read()" : NULL,
        set->accounts.taps.count ? "getrusage" : NULL};
    const char *path = NULL;
    for (size_t i = 0; i < LENGTH(ways); i++)
        if (ways[i])
            path = path ? hwt_pool_text(&set->pool, "%s + %s", path, ways[i]) : ways[i];
    return (struct read_path){path ? path : "none", set->tripwire.page != NULL,
                              set->has_hardware && !set->registers.count, set->fast_read_refusal};
}
