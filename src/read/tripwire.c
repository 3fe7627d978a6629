/* The slow half of the tripwire: mapping its pages, and arming and reading again once it has tripped. */
#include "read/tripwire.h"

#include "read/one_shot.h"

enum { READ_SLACK_NS = 500 };

bool hwt_tripwire_init(struct tripwire *tripwire, struct pool *pool, size_t slots)
{
    tripwire->kept = POOL_ARRAY(pool, struct kept, slots);
    tripwire->recent.items = POOL_ARRAY(pool, struct recent_value, slots);
    return tripwire->kept && tripwire->recent.items;
}

bool hwt_tripwire_must_arm(const struct group *group, const struct member *member)
{
    if (hwt_is_clock(&member->attr) || hwt_page_shows_switches(&member->attr))
        return false;

    /* One wire serves an event that was asked for twice. */
    for (size_t i = 0; i < group->count; i++)
        if (memcmp(&group->counters[i].member->attr, &member->attr, sizeof member->attr) == 0)
            return false;
    return true;
}

static void trip_all(struct tripwire *tripwire)
{
    for (size_t i = 0; i < tripwire->wire_count; i++)
        tripwire->wires[i].tripped = true;
    tripwire->tripped_count = tripwire->wire_count;
}

static uint64_t most_credit(const struct tripwire *tripwire)
{
    return tripwire->wire_count * COST_OF_ARMING * MOST_ARMINGS_SAVED;
}

void hwt_tripwire_trip(struct tripwire *tripwire)
{
    trip_all(tripwire);
    hwt_quick_clock_stop(&tripwire->clock);
    tripwire->credit = most_credit(tripwire);
    STORE(tripwire->kept_holds, false);
}

static bool shares_page_with_first_wire(const struct tripwire *tripwire)
{
    return tripwire->other_wires < tripwire->wire_count;
}

static void unmap_pages(struct reader *reader)
{
    struct tripwire *tripwire = (struct tripwire *)reader;
    if (tripwire->page && !shares_page_with_first_wire(tripwire))
        hwt_sys_perf_unmap(tripwire->page, 0);
    tripwire->page = nullptr;
    tripwire->is_open = false;

    for (size_t i = 0; i < tripwire->wire_count; i++) {
        if (tripwire->wires[i].page)
            hwt_sys_perf_unmap(tripwire->wires[i].page, 1);
        tripwire->wires[i].page = nullptr;
    }
}

static int map_each_page(struct tripwire *tripwire)
{
    for (size_t i = 0; i < tripwire->wire_count; i++) {
        struct wire *wire = &tripwire->wires[i];
        int result = hwt_sys_perf_map(wire->counter->descriptor, 1, &wire->page);
        if (result < 0)
            return result;
    }

    if (!shares_page_with_first_wire(tripwire))
        return hwt_sys_perf_map(tripwire->group->counters[0].descriptor, 0, &tripwire->page);
    tripwire->page = tripwire->wires[0].page;
    return 0;
}

/* All of them, or none. */
static int map_pages(struct tripwire *tripwire)
{
    int result = map_each_page(tripwire);
    if (result < 0) {
        unmap_pages(&tripwire->reader);
        return result;
    }

    tripwire->is_open = true;
    hwt_tripwire_trip(tripwire);
    return 0;
}

static int map_again(struct reader *reader)
{
    struct tripwire *tripwire = (struct tripwire *)reader;
    unmap_pages(reader);

    /* The new counters start from zero, so this once the clocks must be allowed to step back. */
    for (size_t i = tripwire->first_with_slot; i < tripwire->group->count; i++)
        tripwire->kept[tripwire->group->counters[i].slot].base = (struct reading){};
    tripwire->time_base = 0;
    tripwire->latest = 0;
    tripwire->resting_until = 0;

    return map_pages(tripwire);
}

/* Records which slots are the tripwire's, and which of them are clocks. */
static void claim_slots(struct tripwire *tripwire)
{
    const struct group *group = tripwire->group;
    tripwire->first_with_slot = group->counters[0].slot == NO_SLOT ? 1 : 0;
    for (size_t i = tripwire->first_with_slot; i < group->count; i++) {
        const struct member *member = group->counters[i].member;
        struct kept *kept = &tripwire->kept[member->slot];
        kept->position = i;
        kept->time_mask = UINT64_MAX;
        kept->raw_mask = hwt_is_clock(&member->attr) ? UINT64_MAX : 0;
    }

    const struct switch_log *log = tripwire->log;
    for (size_t i = 0; log && i < log->slots->count; i++)
        tripwire->kept[log->slots->items[i].slot].time_mask = UINT64_MAX;
}

int hwt_tripwire_open(struct tripwire *tripwire, struct pool *pool, struct group *group,
                      struct switch_log *log)
{
    /* There is no `add`, since it is read inline. And it needs no telling when its group is switched on,
     * since that moves its page. */
    static const struct way_of_reading way = {
        .name = "tripwire", .map_again = map_again, .close = unmap_pages};

    if (!hwt_page_shows_switches(&group->counters[0].member->attr))
        return -EOPNOTSUPP;
    tripwire->wires = POOL_ARRAY(pool, struct wire, group->count);
    if (!tripwire->wires)
        return -ENOMEM;

    tripwire->reader.way = &way;
    tripwire->group = group;
    tripwire->log = log;
    tripwire->best_read_ns = READING_KEPT_FOR_NS;
    for (size_t i = 1; i < group->count; i++)
        if (group->counters[i].armable)
            tripwire->wires[tripwire->wire_count++].counter = &group->counters[i];

    /* A software event's page has a lock that moves as the leader's does, so one page can serve for both. */
    tripwire->other_wires = (uint32_t)tripwire->wire_count;
    if (tripwire->wire_count && tripwire->wires[0].counter->member->attr.type == PERF_TYPE_SOFTWARE)
        tripwire->other_wires--;

    int result = map_pages(tripwire);
    if (result == 0)
        claim_slots(tripwire);
    return result;
}

/* Notes where the pages stand now, and which wires have tripped since they were last looked at. */
static void look_at_pages(struct tripwire *tripwire)
{
    uint32_t lock = tripwire->page->lock;
    tripwire->head = tripwire->page->data_head;

    /* Being scheduled in gives every event its full period back, which disarms it. */
    if (lock != tripwire->lock) {
        hwt_quick_clock_interrupt(&tripwire->clock);
        trip_all(tripwire);
    }
    tripwire->lock = lock;

    for (struct wire *wire = tripwire->wires; wire < tripwire->wires + tripwire->wire_count; wire++) {
        uint64_t head = wire->page == tripwire->page ? tripwire->head : wire->page->data_head;
        if (head != wire->head && !wire->tripped) {
            wire->tripped = true;
            tripwire->tripped_count++;
        }
        wire->head = head;
    }
}

/* Arms the wires that have tripped, if there is the credit for it. True if every wire is now armed. */
static bool arm(struct tripwire *tripwire)
{
    if (tripwire->credit < most_credit(tripwire))
        tripwire->credit += CREDIT_FOR_SLOW_READ;
    else
        tripwire->credit = most_credit(tripwire);

    uint64_t cost = tripwire->tripped_count * COST_OF_ARMING;
    if (tripwire->credit < cost)
        return false;
    tripwire->credit -= cost;

    for (struct wire *wire = tripwire->wires; tripwire->tripped_count > 0; wire++) {
        if (!wire->tripped)
            continue;
        if (!hwt_counter_is_open(wire->counter) || hwt_one_shot_arm(wire->counter->descriptor) < 0)
            return false;
        wire->tripped = false;
        tripwire->tripped_count--;
    }
    return true;
}

/* A read() that took unusually long was interrupted, and says too little about when the kernel looked at its
 * clock. */
static bool was_prompt(struct tripwire *tripwire, uint64_t duration)
{
    if (duration < tripwire->best_read_ns)
        tripwire->best_read_ns = duration;
    if (duration <= 2 * tripwire->best_read_ns + READ_SLACK_NS)
        return true;

    /* The CPU may simply have slowed down for good. */
    tripwire->best_read_ns += tripwire->best_read_ns / 16;
    return false;
}

/* A clock never steps back behind what was last given out. */
static uint64_t at_least(uint64_t time, uint64_t given, bool *behind)
{
    if (time >= given)
        return time;
    *behind = true;
    return given;
}

static void keep_switch_log(struct tripwire *tripwire, uint64_t time)
{
    const struct slot_items *slots = tripwire->log->slots;
    for (size_t i = 0; i < slots->count; i++)
        tripwire->kept[slots->items[i].slot].base = (struct reading){};

    struct destination into_kept = {(uint64_t *)tripwire->kept, sizeof(struct kept) / sizeof(uint64_t),
                                    EDGE_CLOSING};
    hwt_switch_log_add(tripwire->log, time, into_kept);
}

/* Keeps counts that were read at `moment`. False if the kernel's clocks are behind what we have given out, in
 * which case ours must not run on from here. */
static bool keep(struct tripwire *tripwire, const struct group_counts *counts, uint64_t moment)
{
    bool behind = false;
    uint64_t time = at_least(counts->enabled, tripwire->time_base + tripwire->latest, &behind) - moment;

    for (size_t i = tripwire->first_with_slot; i < tripwire->group->count; i++) {
        struct kept *kept = &tripwire->kept[tripwire->group->counters[i].slot];
        uint64_t raw = counts->raw[i];
        if (kept->raw_mask)
            raw = at_least(raw, kept->base.raw + tripwire->latest, &behind) - moment;
        kept->base = (struct reading){raw, time, time - (counts->enabled - counts->running)};
    }
    if (tripwire->log)
        keep_switch_log(tripwire, time);

    tripwire->time_base = time;
    tripwire->latest = moment;
    return !behind;
}

static uint64_t read_again(struct tripwire *tripwire, bool wants_time)
{
    /* The pages are looked at first, so that whatever happens from here on spoils what is kept. */
    look_at_pages(tripwire);
    tripwire->recent.version = NO_RECENT_VALUES;
    bool armed = arm(tripwire);

    /* Unless the wires are armed, the counts will not be used again, and need no moment. */
    struct group_counts counts;
    uint64_t before = armed ? hwt_sys_now() : 0;
    bool has_counts = hwt_group_read(tripwire->group, &counts);
    uint64_t after = armed || wants_time ? hwt_sys_now() : 0;

    bool in_step = false;
    if (has_counts)
        in_step = keep(tripwire, &counts, after) && !LOAD(tripwire->group->closed);

    bool may_rest = in_step && !armed && !tripwire->log;
    tripwire->resting_until = may_rest ? tripwire->tripped_count * COST_OF_ARMING : 0;

    tripwire->expires = after + READING_KEPT_FOR_NS;
    STORE(tripwire->kept_holds, in_step && armed && was_prompt(tripwire, after - before));
    return after;
}

uint64_t hwt_tripwire_moment_slowly(struct tripwire *tripwire, bool wants_time)
{
    if (!tripwire->is_open)
        return hwt_sys_now();

    /* Often it is only the quick clock that has run out. It is set on a copy, because a switch while it is
     * being set would spoil the rate that it learns. */
    if (LOAD(tripwire->kept_holds) && !hwt_tripwire_has_moved(tripwire)) {
        struct quick_clock clock = tripwire->clock;
        uint64_t now = hwt_quick_clock_set(&clock, tripwire->latest);
        if (now < tripwire->expires && hwt_tripwire_holds_at(tripwire, now)) {
            tripwire->clock = clock;
            return now;
        }
    }

    hwt_quick_clock_stop(&tripwire->clock);
    return read_again(tripwire, wants_time);
}
