#include "read/tripwire.h"

#include "sys/process.h"

/* Setting the period zeroes what is left of it, so the next hit writes a record and then none follows for
 * this many. */
#define PERIOD (UINT64_C(1) << 62)

enum { READ_SLACK_NS = 500 };

static bool is_same_event(const struct perf_event_attr *one, const struct perf_event_attr *other)
{
    return memcmp(one, other, sizeof *one) == 0;
}

bool hwt_tripwire_must_arm(const struct group *group, const struct member *member)
{
    /* The page's lock shows switches and migrations. */
    if (hwt_is_clock(&member->attr) || hwt_page_shows_switches(&member->attr))
        return false;
    for (size_t i = 0; i < group->count; i++)
        if (is_same_event(&group->counters[i].member->attr, &member->attr))
            return false;
    return true;
}

void hwt_tripwire_prepare(struct perf_event_attr *attr)
{
    attr->sample_period = PERIOD;
}

/* 1 if two faults after arming write exactly one record, 0 if not, or a negative errno if the test was
 * spoilt. */
static int test_one_shot(int faults, perf_page *page)
{
    uint32_t lock_while_off = page->lock;
    int result = hwt_sys_perf_switch(faults, true);
    for (int attempt = 0; attempt < 8 && result == 0; attempt++) {
        uint32_t lock = page->lock;
        uint64_t head = page->data_head;
        result = hwt_sys_perf_set_period(faults, PERIOD);
        if (result == 0)
            result = hwt_sys_fault_twice();
        if (result == 0 && page->lock == lock)
            return lock != lock_while_off && page->data_head == head + sizeof(struct perf_event_header);
    }
    return result < 0 ? result : -EAGAIN;
}

static int test_kernel(void)
{
    struct perf_event_attr attr = hwt_dummy_attr();
    attr.disabled = 1;
    attr.config = PERF_COUNT_SW_PAGE_FAULTS;
    hwt_tripwire_prepare(&attr);
    int faults = hwt_sys_perf_open(&attr, CALLING_THREAD, -1);
    if (faults < 0)
        return faults;

    perf_page *page = NULL;
    int result = hwt_sys_perf_map(faults, 1, &page);
    if (page) {
        result = test_one_shot(faults, page);
        hwt_sys_perf_unmap(page, 1);
    }
    hwt_sys_close(faults);
    return result;
}

bool hwt_tripwire_works(void)
{
    static int verdict = -1;
    if (LOAD(verdict) < 0)
        STORE(verdict, test_kernel());
    return LOAD(verdict) > 0;
}

void hwt_tripwire_unmap(struct tripwire *wire)
{
    if (wire->page && wire->other_wires == wire->wire_count)
        hwt_sys_perf_unmap(wire->page, 0);
    wire->page = NULL;
    for (size_t i = 0; i < wire->wire_count; i++) {
        if (wire->wires[i].page)
            hwt_sys_perf_unmap(wire->wires[i].page, 1);
        wire->wires[i].page = NULL;
    }
}

static int map_pages(struct tripwire *wire)
{
    int result = 0;
    for (size_t i = 0; i < wire->wire_count && result == 0; i++)
        result = hwt_sys_perf_map(wire->wires[i].counter->descriptor, 1, &wire->wires[i].page);
    if (result == 0 && wire->other_wires < wire->wire_count)
        wire->page = wire->wires[0].page;
    else if (result == 0)
        result = hwt_sys_perf_map(wire->group->counters[0].descriptor, 0, &wire->page);

    if (result < 0)
        hwt_tripwire_unmap(wire);
    else
        hwt_tripwire_trip(wire);
    return result;
}

int hwt_tripwire_map_again(struct tripwire *wire)
{
    if (!wire->page)
        return 0;
    hwt_tripwire_unmap(wire);

    /* The new counters start from zero, and the clocks must be let to step back with them. */
    for (size_t i = wire->first_slotted; i < wire->group->count; i++)
        wire->kept[wire->group->counters[i].slot].base = (struct reading){0};
    wire->time_base = 0;
    wire->latest = 0;
    wire->resting_until = 0;
    return map_pages(wire);
}

int hwt_tripwire_open(struct tripwire *wire, struct pool *pool, struct group *group, struct switch_log *log)
{
    if (!hwt_page_shows_switches(&group->counters[0].member->attr))
        return -EOPNOTSUPP;
    wire->group = group;
    wire->wires = POOL_ARRAY(pool, struct wire, group->count);
    if (!wire->wires)
        return -ENOMEM;
    for (size_t i = 1; i < group->count; i++)
        if (group->counters[i].armable)
            wire->wires[wire->wire_count++].counter = &group->counters[i];

    /* A software event's page has a lock that moves as the leader's does, so one page can serve for both. */
    bool shares_page = wire->wire_count && wire->wires[0].counter->member->attr.type == PERF_TYPE_SOFTWARE;
    wire->other_wires = (uint32_t)wire->wire_count - shares_page;
    int result = map_pages(wire);
    if (result < 0)
        return result;

    wire->first_slotted = group->counters[0].slot == NO_SLOT;
    for (size_t i = wire->first_slotted; i < group->count; i++) {
        const struct member *member = group->counters[i].member;
        wire->kept[member->slot].position = i;
        wire->kept[member->slot].time_mask = UINT64_MAX;
        wire->kept[member->slot].raw_mask = hwt_is_clock(&member->attr) ? UINT64_MAX : 0;
    }
    for (size_t i = 0; log && i < log->taps->count; i++)
        wire->kept[log->taps->items[i].slot].time_mask = UINT64_MAX;
    wire->log = log;
    wire->best_read_ns = KEPT_FOR_NS;
    return 0;
}

static void trip_all(struct tripwire *wire)
{
    for (size_t i = 0; i < wire->wire_count; i++)
        wire->wires[i].tripped = true;
    wire->tripped = wire->wire_count;
}

void hwt_tripwire_trip(struct tripwire *wire)
{
    trip_all(wire);
    wire->clock.horizon = 0;
    wire->credit = wire->wire_count * COST_OF_ARMING * MOST_ARMINGS_SAVED;
    STORE(wire->expires, 0);
}

/* Being scheduled in gives every event its full period back, which disarms it. */
static void note_tripped(struct tripwire *wire)
{
    uint32_t lock = wire->page->lock;
    wire->head = wire->page->data_head;
    if (lock != wire->lock) {
        hwt_quick_clock_interrupt(&wire->clock);
        trip_all(wire);
    }
    wire->lock = lock;

    for (struct wire *each = wire->wires; each < wire->wires + wire->wire_count; each++) {
        uint64_t head = each->page == wire->page ? wire->head : each->page->data_head;
        if (head != each->head && !each->tripped) {
            each->tripped = true;
            wire->tripped++;
        }
        each->head = head;
    }
}

/* True if every wire is now armed. */
static bool arm(struct tripwire *wire)
{
    uint64_t most = wire->wire_count * COST_OF_ARMING * MOST_ARMINGS_SAVED;
    wire->credit = wire->credit < most ? wire->credit + CREDIT_FOR_SLOW_READ : most;
    if (wire->credit < wire->tripped * COST_OF_ARMING)
        return false;
    wire->credit -= wire->tripped * COST_OF_ARMING;
    for (struct wire *each = wire->wires; wire->tripped > 0; each++) {
        if (!each->tripped)
            continue;
        if (!hwt_counter_is_open(each->counter) ||
            hwt_sys_perf_set_period(each->counter->descriptor, PERIOD) < 0)
            return false;
        each->tripped = false;
        wire->tripped--;
    }
    return true;
}

/* A read that was interrupted says too little about when the kernel looked at its clock. */
static bool was_prompt(struct tripwire *wire, uint64_t duration)
{
    if (duration < wire->best_read_ns)
        wire->best_read_ns = duration;
    if (duration <= 2 * wire->best_read_ns + READ_SLACK_NS)
        return true;
    /* The CPU may simply have slowed down for good. */
    wire->best_read_ns += wire->best_read_ns / 16;
    return false;
}

/* A clock never steps back behind what was last given out. */
static uint64_t at_least(uint64_t time, uint64_t given, bool *behind)
{
    *behind |= time < given;
    return time < given ? given : time;
}

/* False if the kernel's clocks are behind ours, in which case ours must not run on. */
static bool keep(struct tripwire *wire, const struct group_counts *counts, uint64_t moment)
{
    bool behind = false;
    uint64_t time = at_least(counts->enabled, wire->time_base + wire->latest, &behind) - moment;
    for (size_t i = wire->first_slotted; i < wire->group->count; i++) {
        struct kept *kept = &wire->kept[wire->group->counters[i].slot];
        uint64_t raw = counts->raw[i];
        if (kept->raw_mask)
            raw = at_least(raw, kept->base.raw + wire->latest, &behind) - moment;
        kept->base = (struct reading){raw, time, time - (counts->enabled - counts->running)};
    }
    if (wire->log) {
        for (size_t i = 0; i < wire->log->taps->count; i++)
            wire->kept[wire->log->taps->items[i].slot].base = (struct reading){0};
        hwt_switch_log_add(wire->log, time,
                           (struct destination){(uint64_t *)wire->kept, sizeof *wire->kept / sizeof(uint64_t),
                                                EDGE_CLOSING});
    }
    wire->time_base = time;
    wire->latest = moment;
    return !behind;
}

static uint64_t refresh(struct tripwire *wire, bool wants_time)
{
    /* The page is looked at first, so that whatever happens from here on spoils what is kept. */
    note_tripped(wire);
    wire->recent_state = 0;
    bool armed = arm(wire);
    uint64_t before = armed ? hwt_sys_now() : 0;
    struct group_counts counts;
    bool has_counts = hwt_group_read(wire->group, &counts);
    uint64_t after = armed || wants_time ? hwt_sys_now() : 0;
    bool in_step = has_counts && keep(wire, &counts, after) && !LOAD(wire->group->closed);
    bool holds = in_step && armed && was_prompt(wire, after - before);
    wire->resting_until = in_step && !armed && !wire->log ? wire->tripped * COST_OF_ARMING : 0;
    STORE(wire->expires, holds ? after + KEPT_FOR_NS : 0);
    return after;
}

uint64_t hwt_tripwire_moment_slowly(struct tripwire *wire, bool wants_time)
{
    if (!wire->page)
        return hwt_sys_now();
    uint64_t expires = LOAD(wire->expires);
    if (expires && !hwt_tripwire_has_moved(wire)) {
        /* A switch while the clock is being set would spoil the rate that it learns. */
        struct quick_clock clock = wire->clock;
        uint64_t now = hwt_quick_clock_set(&clock, wire->latest);
        if (now < expires && hwt_tripwire_holds_at(wire, now)) {
            wire->clock = clock;
            return now;
        }
    }
    wire->clock.horizon = 0;
    return refresh(wire, wants_time);
}
