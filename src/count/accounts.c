#include "count/accounts.h"

#include "sys/clock.h"

/* False if the usage is not up to date. */
static bool own_usage(struct accounts *accounts, bool on_own_thread, struct usage *usage)
{
    int result = 0;
    if (accounts->target->kind == TARGET_OWN_PROCESS)
        result = hwt_sys_usage(USAGE_OF_PROCESS, usage);
    else if (on_own_thread)
        result = hwt_sys_usage(USAGE_OF_THREAD, usage);
    else
        result = hwt_sys_usage_of_thread(&accounts->thread, usage);
    for (size_t i = 0; i < USAGE_ITEMS; i++) {
        if (result == 0)
            STORE(accounts->last.items[i], usage->items[i]);
        else
            usage->items[i] = LOAD(accounts->last.items[i]);
    }
    return result == 0;
}

/* A child's whole life is booked when it is reaped. False if children are missing. */
static bool add_children(struct accounts *accounts, enum edge edge, struct usage *usage)
{
    bool missing = hwt_sys_has_unreaped_children();
    if (edge == EDGE_OPENING)
        STORE(accounts->with_children, !missing || accounts->target->kind == TARGET_LAUNCHED);
    struct usage children = {0};
    if (LOAD(accounts->with_children) && hwt_sys_usage(USAGE_OF_REAPED_CHILDREN, &children) < 0)
        missing = true;
    for (size_t i = 0; i < USAGE_ITEMS; i++)
        usage->items[i] += children.items[i];
    return !missing;
}

static bool gather(struct accounts *accounts, bool on_own_thread, enum edge edge, struct usage *usage)
{
    const struct target *target = accounts->target;
    if (target->kind == TARGET_OWN_THREAD)
        return own_usage(accounts, on_own_thread, usage) && !target->follows_threads;
    bool complete = target->kind != TARGET_OWN_PROCESS || own_usage(accounts, on_own_thread, usage);
    bool has_children = target->follows_children && target->pid == 0;
    return (!has_children || add_children(accounts, edge, usage)) && complete;
}

void hwt_accounts_add(struct accounts *accounts, bool on_own_thread, struct sink sink)
{
    int saved = errno;
    struct usage usage = {0};
    bool complete = gather(accounts, on_own_thread, (enum edge)sink.edge, &usage);
    uint64_t now = hwt_sys_now();
    usage.items[USAGE_WALL_NS] = now;
    for (const struct tap *tap = accounts->taps.items; tap < accounts->taps.items + accounts->taps.count;
         tap++) {
        struct reading reading = {usage.items[tap->item], now, now};
        /* At either edge this leaves the interval a nanosecond short, which makes it partial. */
        if (!complete && tap->item != USAGE_WALL_NS)
            reading.running -= (uint64_t)sink.edge;
        hwt_sink_add(sink, tap->slot, reading);
    }
    errno = saved;
}
