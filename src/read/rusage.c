#include "read/rusage.h"

#include "sys/clock.h"

struct gathered {
    struct usage usage;
    bool stale;      /* some of it could not be read */
    bool incomplete; /* some of the target is not in the accounts */
};

static void gather_own(struct accounts *accounts, bool on_own_thread, struct gathered *gathered)
{
    struct usage *usage = &gathered->usage;
    if (accounts->target->kind == TARGET_OWN_PROCESS)
        gathered->stale = hwt_sys_usage(USAGE_OF_PROCESS, usage) < 0;
    else if (on_own_thread)
        gathered->stale = hwt_sys_usage(USAGE_OF_THREAD, usage) < 0;
    else
        gathered->stale = hwt_sys_usage_of_thread(&accounts->thread, usage) < 0;
    for (size_t i = 0; i < USAGE_ITEMS; i++) {
        if (gathered->stale)
            usage->items[i] = LOAD(accounts->last.items[i]);
        else
            STORE(accounts->last.items[i], usage->items[i]);
    }
}

/* A child's whole life is booked when it is reaped. */
static void gather_children(struct accounts *accounts, enum edge edge, struct gathered *gathered)
{
    gathered->incomplete = hwt_sys_has_unreaped_children();
    if (edge == EDGE_OPENING)
        STORE(accounts->with_children, !gathered->incomplete || accounts->target->kind == TARGET_LAUNCHED);
    struct usage children = {0};
    gathered->stale |=
        LOAD(accounts->with_children) && hwt_sys_usage(USAGE_OF_REAPED_CHILDREN, &children) < 0;
    for (size_t i = 0; i < USAGE_ITEMS; i++)
        gathered->usage.items[i] += children.items[i];
}

bool hwt_accounts_add(struct accounts *accounts, bool on_own_thread, struct destination to)
{
    const struct target *target = accounts->target;
    int saved = errno;
    struct gathered gathered = {0};
    if (hwt_target_includes_caller(target))
        gather_own(accounts, on_own_thread, &gathered);
    if (target->kind == TARGET_OWN_THREAD)
        gathered.incomplete = target->follows_threads;
    else if (target->follows_children && target->pid == 0)
        gather_children(accounts, (enum edge)to.edge, &gathered);
    uint64_t now = hwt_sys_now();
    gathered.usage.items[USAGE_WALL_NS] = now;
    for (const struct slot_item *tap = accounts->taps.items;
         tap != END_OF(accounts->taps.items, accounts->taps.count); tap++) {
        struct reading reading = {gathered.usage.items[tap->item], now, now};
        /* At either edge this leaves the interval a nanosecond short, which makes it partial. */
        if ((gathered.stale || gathered.incomplete) && tap->item != USAGE_WALL_NS)
            reading.running -= (uint64_t)to.edge;
        hwt_add_reading(to, tap->slot, reading);
    }
    errno = saved;
    return !gathered.stale || to.edge == EDGE_CLOSING;
}
