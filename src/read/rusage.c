/* Adds up the usage of the caller and of its reaped children, as the target asks, and notices when that
 * leaves some of the target out. */
#include "read/rusage.h"

#include "sys/clock.h"
#include "sys/usage.h"

struct rusage_reader {
    struct reader reader;
    struct slot_items slots;
    const struct target *target;
    struct failures *failures;
    uint64_t opener_token;
    struct thread_usage_source opener;
    struct usage last;  /* the latest that anyone saw, for when the thread has exited */
    bool with_children; /* no child was alive when the interval opened, so all that are reaped belong to it */
};

struct gathered {
    struct usage usage;
    bool stale;      /* some of it could not be read */
    bool incomplete; /* getrusage does not cover some of the target */
};

static int read_own_usage(const struct rusage_reader *rusage, struct usage *usage)
{
    if (rusage->target->kind == TARGET_OWN_PROCESS)
        return hwt_sys_usage(USAGE_OF_PROCESS, usage);
    if (rusage->opener_token == hwt_thread_token)
        return hwt_sys_usage(USAGE_OF_THREAD, usage);
    return hwt_sys_usage_of_thread(&rusage->opener, usage);
}

static void gather_own(struct rusage_reader *rusage, struct gathered *gathered)
{
    struct usage *usage = &gathered->usage;
    gathered->stale = read_own_usage(rusage, usage) < 0;

    for (size_t i = 0; i < USAGE_ITEMS; i++) {
        if (gathered->stale)
            usage->items[i] = LOAD(rusage->last.items[i]);
        else
            STORE(rusage->last.items[i], usage->items[i]);
    }
}

/* The kernel adds a child's whole life at once, when the child is reaped. */
static void gather_children(struct rusage_reader *rusage, enum edge edge, struct gathered *gathered)
{
    gathered->incomplete = hwt_sys_has_unreaped_children();
    if (edge == EDGE_OPENING)
        STORE(rusage->with_children, !gathered->incomplete || rusage->target->kind == TARGET_LAUNCHED);
    if (!LOAD(rusage->with_children))
        return;

    struct usage children = {};
    if (hwt_sys_usage(USAGE_OF_REAPED_CHILDREN, &children) < 0)
        gathered->stale = true;
    for (size_t i = 0; i < USAGE_ITEMS; i++)
        gathered->usage.items[i] += children.items[i];
}

static struct gathered gather(struct rusage_reader *rusage, enum edge edge)
{
    const struct target *target = rusage->target;
    struct gathered gathered = {};
    if (hwt_target_includes_caller(target))
        gather_own(rusage, &gathered);

    if (target->kind == TARGET_OWN_THREAD)
        gathered.incomplete = target->follows_threads;
    else if (target->follows_children && target->pid == 0)
        gather_children(rusage, edge, &gathered);

    gathered.usage.items[USAGE_WALL_NS] = hwt_sys_now();
    return gathered;
}

static void add(struct reader *reader, struct destination to, [[maybe_unused]] uint64_t now)
{
    struct rusage_reader *rusage = (struct rusage_reader *)reader;
    int saved_errno = errno;
    struct gathered gathered = gather(rusage, (enum edge)to.edge);
    errno = saved_errno;

    uint64_t time = gathered.usage.items[USAGE_WALL_NS];
    for (size_t i = 0; i < rusage->slots.count; i++) {
        struct slot_item slot = rusage->slots.items[i];

        /* An opening is subtracted, so a gap at either edge counts as one gap in the interval. */
        bool has_gap = (gathered.stale || gathered.incomplete) && slot.item != USAGE_WALL_NS;
        int64_t gaps = has_gap ? to.edge : 0;
        hwt_add_reading(to, slot.slot, hwt_reading_with_gaps(gathered.usage.items[slot.item], time, gaps));

        /* An interval that opens on figures that are out of date will not even give a lower bound. */
        if (gathered.stale && to.edge == EDGE_OPENING)
            hwt_report_failed_slot(rusage->failures, slot.slot, SCALING_LOST);
    }
}

struct reader *hwt_rusage_open(struct pool *pool, struct slot_items items, const struct target *target,
                               struct failures *failures)
{
    static const struct way_of_reading way = {.name = "getrusage", .counts_while_off = true, .add = add};

    struct rusage_reader *rusage = POOL_ARRAY(pool, struct rusage_reader, 1);
    if (!rusage)
        return nullptr;
    *rusage = (struct rusage_reader){.reader.way = &way,
                                     .slots = items,
                                     .target = target,
                                     .failures = failures,
                                     .opener_token = hwt_thread_token};
    hwt_sys_own_usage_source(&rusage->opener);
    return &rusage->reader;
}
