/* Reading a thread's own software events and tracepoints without a system call.
 *
 * The counts always come from read(), and are kept. Mapped pages show whether they still hold: a page's
 * `lock` moves whenever the thread is scheduled in, and every other event is armed to write one record,
 * moving its page's `data_head`, the next time it happens. While none of these has moved only the clocks
 * have, and by exactly the time that has passed. docs/architecture.md has the whole method. Only the counted
 * thread may use a tripwire. */
#ifndef HWT_READ_TRIPWIRE_H
#define HWT_READ_TRIPWIRE_H

#include "read/group.h"
#include "read/quick_clock.h"
#include "read/switch_log.h"

/* How long a kept reading is trusted. The kernel's clock and ours drift apart, if only by parts in a million.
 */
enum { KEPT_FOR_NS = 100 * 1000 * 1000 };

/* One for every slot of the set; all zero for those that are read another way. */
struct kept {
    struct reading base; /* with the time of the read taken off whatever advances with time */
    uint64_t raw_mask;   /* all ones for a clock */
    uint64_t time_mask;  /* all ones for a slot of the tripwire */
    uint64_t position;   /* in its group */
};

_Static_assert(sizeof(struct kept) % sizeof(uint64_t) == 0, "a sink strides over these in whole words");

/* An event that is armed. Each has a ring of its own: the mapping keeps it alive if the host closes its
 * descriptor, so that it still trips, and the read that follows finds out. */
struct wire {
    perf_page *page;
    uint64_t head;
    const struct counter *counter;
    bool tripped;
};

struct tripwire {
    struct quick_clock clock; /* it runs only while something is kept */
    uint64_t expires;         /* 0 while nothing is kept */
    perf_page *page;          /* the first wire's if it can be, or else the leader's; NULL for no tripwire */
    uint64_t head;
    uint32_t lock;
    uint32_t other_wires; /* how many of the wires, the last ones, have another page than that */
    struct kept *kept;
    uint64_t latest; /* the moment for which readings were last given */
    uint64_t credit;
    uint64_t
        resting_until; /* below this credit nothing would be armed or kept, so a plain read does as well */
    uint64_t
        recent_state; /* the set's state when its recent values were made from what is kept now; else 0 */
    uint64_t recent_moment;

    struct group *group;
    size_t first_slotted; /* 1 if the leader is only a helper */
    struct switch_log *log;
    struct wire *wires;
    size_t wire_count;
    size_t tripped;
    uint64_t time_base;
    uint64_t best_read_ns;
};

/* Arming is a system call, so it is done only while fast reads have been paying for it. */
enum { CREDIT_FOR_FAST_READ = 64, CREDIT_FOR_SLOW_READ = 1, COST_OF_ARMING = 128, MOST_ARMINGS_SAVED = 8 };

/* True if this kernel behaves as the method needs, which no manual promises. Tested once in a process. */
bool hwt_tripwire_works(void);
/* True if a member that is about to join the group needs a wire. */
bool hwt_tripwire_must_arm(const struct group *group, const struct member *member);
/* Makes an attr fit to be armed. */
void hwt_tripwire_prepare(struct perf_event_attr *attr);
/* Takes over a group led by such an event. On failure the group can still be read the plain way. */
int hwt_tripwire_open(struct tripwire *wire, struct pool *pool, struct group *group, struct switch_log *log);
/* For a group whose counters have been replaced. On failure nothing stays mapped. */
int hwt_tripwire_map_again(struct tripwire *wire);
void hwt_tripwire_unmap(struct tripwire *wire);
/* Forgets what is kept, and makes the next read arm every event again. */
void hwt_tripwire_trip(struct tripwire *wire);

uint64_t hwt_tripwire_moment_slowly(struct tripwire *wire, bool wants_time);

ALWAYS_INLINE bool hwt_tripwire_has_moved(const struct tripwire *wire)
{
    if (UNLIKELY(wire->page->lock != wire->lock || wire->page->data_head != wire->head))
        return true;
    if (LIKELY(!wire->other_wires))
        return false;
    for (size_t i = wire->wire_count - wire->other_wires; i < wire->wire_count; i++)
        if (wire->wires[i].page->data_head != wire->wires[i].head)
            return true;
    return false;
}

/* The clock must have been read first: a switch after that added nothing to it, and one before is seen here.
 */
ALWAYS_INLINE bool hwt_tripwire_holds_at(struct tripwire *wire, uint64_t now)
{
    COMPILER_BARRIER();
    if (hwt_tripwire_has_moved(wire))
        return false;
    wire->credit += CREDIT_FOR_FAST_READ;
    wire->latest = now;
    return true;
}

/* True if the caller should read the group itself, which is then counted as a slow read. */
ALWAYS_INLINE bool hwt_tripwire_rests(struct tripwire *wire)
{
    if (LIKELY(wire->credit >= wire->resting_until))
        return false;
    wire->credit += CREDIT_FOR_SLOW_READ;
    return true;
}

/* Gives a moment for hwt_kept_at. It is the present if `wants_time` is set, and may be 0 otherwise. */
ALWAYS_INLINE uint64_t hwt_tripwire_moment(struct tripwire *wire, bool wants_time)
{
    uint64_t now = 0;
    if (UNLIKELY(!hwt_quick_clock_read(&wire->clock, &now) || !hwt_tripwire_holds_at(wire, now)))
        return hwt_tripwire_moment_slowly(wire, wants_time);
    return now;
}

ALWAYS_INLINE struct reading hwt_kept_at(const struct kept *kept, uint64_t moment)
{
    uint64_t time = moment & kept->time_mask;
    return (struct reading){kept->base.raw + (moment & kept->raw_mask), kept->base.enabled + time,
                            kept->base.running + time};
}

#endif
