/* A way of reading a thread's own software events and tracepoints without a system call.
 *
 * The counts always come from read(), and are kept. Mapped pages show whether they still hold. A page's
 * `lock` moves whenever the thread is scheduled in. Every other event is armed to write one record the next
 * time it happens, which moves its page's `data_head`. While none of these has moved, only the clocks have
 * advanced, and by exactly the time that has passed. docs/architecture.md has the whole method.
 *
 * Only the counted thread may use a tripwire. */
#ifndef HWT_READ_TRIPWIRE_H
#define HWT_READ_TRIPWIRE_H

#include "read/quick_clock.h"
#include "read/recent.h"
#include "read/switch_log.h"

/* The last reading of one slot of the set. It is all zero for a slot that is read another way. */
struct kept {
    struct reading base; /* with the time of the read taken off whatever advances with time */
    uint64_t raw_mask;   /* all ones for a clock */
    uint64_t time_mask;  /* all ones for a slot of the tripwire */
    uint64_t position;   /* in its group */
};

static_assert(sizeof(struct kept) % sizeof(uint64_t) == 0, "a destination strides over these in words");

/* An event that is armed. Each has a ring of its own: the mapping keeps the event alive if the host closes
 * its descriptor, so that it still trips, and the read that follows finds out. */
struct wire {
    perf_page *page;
    uint64_t head; /* as it was last seen */
    const struct counter *counter;
    bool tripped; /* it has to be armed again */
};

/* A tripwire that has not been opened can still be read. It then gives the time, and zero for every slot. */
struct tripwire {
    struct reader reader;

    /* What every read looks at. */
    struct quick_clock clock; /* it runs only while the kept readings hold */
    perf_page *page;          /* the first wire's if that can serve, or else the leader's */
    uint64_t head;            /* these two are the page's, as they were last seen */
    uint32_t lock;
    uint32_t other_wires; /* how many of the wires, the last ones, have another page than that */
    struct kept *kept;
    uint64_t latest;        /* the moment for which readings were last given */
    uint64_t credit;        /* for arming; see COST_OF_ARMING */
    uint64_t resting_until; /* with less credit nothing would be armed or kept, so read() does as well */
    struct recent_values recent;

    bool is_open;
    bool kept_holds; /* unless a page has moved since, or it is later than `expires` */
    uint64_t expires;
    struct group *group;
    size_t first_with_slot; /* 1 if the leader is only a dummy */
    struct switch_log *log; /* or nullptr */
    struct wire *wires;
    size_t wire_count;
    size_t tripped_count;
    uint64_t time_base;    /* the group's enabled time, less the moment of its read */
    uint64_t best_read_ns; /* the quickest that read() has been */
};

/* Arming is a system call, so it is done only while fast reads have been paying for it. */
enum { CREDIT_FOR_FAST_READ = 64, CREDIT_FOR_SLOW_READ = 1, COST_OF_ARMING = 128, MOST_ARMINGS_SAVED = 8 };

/* Makes a zeroed tripwire fit to be read. False if there is no memory. */
bool hwt_tripwire_init(struct tripwire *tripwire, struct pool *pool, size_t slots);
/* True if a member that is about to join the group needs a wire, and so hwt_one_shot_prepare. */
bool hwt_tripwire_must_arm(const struct group *group, const struct member *member);
/* Takes over a group, and the log if there is one. On failure both can still be read by system call. */
int hwt_tripwire_open(struct tripwire *tripwire, struct pool *pool, struct group *group,
                      struct switch_log *log);
/* Forgets what is kept, and makes the next read arm every event again. */
void hwt_tripwire_trip(struct tripwire *tripwire);

/* The out-of-line half of hwt_tripwire_moment. */
uint64_t hwt_tripwire_moment_slowly(struct tripwire *tripwire, bool wants_time);

ALWAYS_INLINE bool hwt_tripwire_has_moved(const struct tripwire *tripwire)
{
    if (UNLIKELY(tripwire->page->lock != tripwire->lock || tripwire->page->data_head != tripwire->head))
        return true;
    if (LIKELY(!tripwire->other_wires))
        return false;

    for (size_t i = tripwire->wire_count - tripwire->other_wires; i < tripwire->wire_count; i++)
        if (tripwire->wires[i].page->data_head != tripwire->wires[i].head)
            return true;
    return false;
}

/* The clock must be read before this looks at the pages. A switch before the clock was read then shows here,
 * and one after it has added nothing to `now`. */
ALWAYS_INLINE bool hwt_tripwire_holds_at(struct tripwire *tripwire, uint64_t now)
{
    COMPILER_BARRIER();
    if (hwt_tripwire_has_moved(tripwire))
        return false;

    tripwire->credit += CREDIT_FOR_FAST_READ;
    tripwire->latest = now;
    return true;
}

/* True if the tripwire has too little credit to be of use. The caller then reads the group itself. */
ALWAYS_INLINE bool hwt_tripwire_rests(struct tripwire *tripwire)
{
    if (LIKELY(tripwire->credit >= tripwire->resting_until))
        return false;

    tripwire->credit += CREDIT_FOR_SLOW_READ;
    return true;
}

/* True if the kept readings hold now, and gives the time. */
ALWAYS_INLINE bool hwt_tripwire_is_quiet(struct tripwire *tripwire, uint64_t *now)
{
    return hwt_quick_clock_read(&tripwire->clock, now) && hwt_tripwire_holds_at(tripwire, *now);
}

/* Brings the kept readings up to date if they need it, and gives the moment to pass to hwt_kept_at. That is
 * the present if `wants_time` is set, and may be 0 otherwise. */
ALWAYS_INLINE uint64_t hwt_tripwire_moment(struct tripwire *tripwire, bool wants_time)
{
    uint64_t now = 0;
    if (UNLIKELY(!hwt_tripwire_is_quiet(tripwire, &now)))
        return hwt_tripwire_moment_slowly(tripwire, wants_time);
    return now;
}

ALWAYS_INLINE struct reading hwt_kept_at(const struct kept *kept, uint64_t moment)
{
    uint64_t time = moment & kept->time_mask;
    return (struct reading){kept->base.raw + (moment & kept->raw_mask), kept->base.enabled + time,
                            kept->base.running + time};
}

#endif
