/* Runs empty regions on a small ledger that is thrown away. That also touches every page that the markers
 * use, so that none of their page faults falls in a real region. */
#include "region/calibrate.h"

#include "event/builtin.h"
#include "sys/clock.h"

/* Each measurement is the least of ROUNDS. A round of timing has PAIRS of a begin and an end. */
enum { ROUNDS = 4, PAIRS = 4 };

/* Each such slot costs a marker more reads, which matters only on a real PMU. */
static bool needs_overhead_subtracted(const hwtally_counters *set, size_t slot)
{
    const struct builtin instructions = HARDWARE(INSTRUCTIONS);
    const struct event *event = hwt_set_event(set, slot);
    if (!hwt_is_available(hwt_set_outcome(set, slot)))
        return false;

    if (hwt_set_is_simulated(set))
        return event->quantity.traits & TRAIT_REPEATS_EXACTLY;
    return hwt_encodes(event, instructions);
}

static void choose_overhead_slots(struct region_thread *thread)
{
    const hwtally_counters *set = thread->set;
    for (uint32_t slot = 0; slot < hwt_set_size(set) && thread->overhead_count < MOST_OVERHEADS; slot++)
        if (needs_overhead_subtracted(set, slot))
            thread->overheads[thread->overhead_count++].slot = slot;
}

/* Lowers each of `least`, where 0 is no count yet, to what the entry has counted. The comparison is signed
 * because a count from which the overhead was subtracted may be below zero. */
static void keep_least(const struct region_thread *thread, const struct ledger_entry *entry,
                       uint64_t least[MOST_OVERHEADS])
{
    for (size_t i = 0; i < thread->overhead_count; i++) {
        struct reading counted = entry->readings[thread->overheads[i].slot];
        bool had_no_counter = counted.enabled > 0 && counted.running == 0;
        if (!had_no_counter && (least[i] == 0 || (int64_t)counted.raw < (int64_t)least[i]))
            least[i] = counted.raw;
    }
}

/* The least that the outer region counts in a call, with or without an empty one inside it. Whatever stands
 * between the markers here is taken for their overhead, so nothing does. */
static void least_counted(struct region_thread *thread, struct markers markers, bool nested,
                          uint64_t least[MOST_OVERHEADS])
{
    markers.begin("outer");
    struct ledger_entry *outer = thread->top->entry;
    markers.end("outer");

    /* If the begin failed, that is the root's entry, which has no totals. */
    if (outer->number == 0)
        return;

    for (int round = 0; round < ROUNDS; round++) {
        memset(outer->readings, 0, thread->tally.reading_count * sizeof *outer->readings);
        if (nested) {
            markers.begin("outer");
            markers.begin("inner");
            markers.end("inner");
            markers.end("outer");
        } else {
            markers.begin("outer");
            markers.end("outer");
        }
        keep_least(thread, outer, least);
    }
}

static void measure_overheads(struct region_thread *thread, struct markers markers)
{
    uint64_t inside[MOST_OVERHEADS] = {};
    least_counted(thread, markers, false, inside);
    for (size_t i = 0; i < thread->overhead_count; i++)
        thread->overheads[i].inside = inside[i];

    /* The markers subtract `inside` from now on, so what the outer region still counts is `outside`. */
    uint64_t outside[MOST_OVERHEADS] = {};
    least_counted(thread, markers, true, outside);
    for (size_t i = 0; i < thread->overhead_count; i++)
        thread->overheads[i].outside = outside[i];
}

static uint64_t time_a_pair(struct region_thread *thread, struct markers markers)
{
    /* Nearly every call of a real run is an ordinary one, so all of these are made to be. */
    markers.begin("outer");
    struct ledger_entry *outer = thread->top->entry;
    markers.end("outer");
    if (outer->number != 0) {
        outer->usual = (struct usual_range){.shift = 16};
        outer->slow_ns = LONGEST_CALL_NS;
    }

    uint64_t best = UINT64_MAX;
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t start = hwt_sys_now();
        for (int pair = 0; pair < PAIRS; pair++) {
            markers.begin("outer");
            markers.end("outer");
        }

        uint64_t elapsed = hwt_sys_now() - start;
        if (elapsed < best)
            best = elapsed;
    }
    return best / PAIRS;
}

/* Makes a ledger and a worker's record in the set's pool, and points the thread at them. The record is not of
 * the kind that keeps statistics, so it needs little room. */
static bool use_scratch_ledger(struct region_thread *thread, struct ledger *ledger)
{
    /* A stage and two entries, none of which is larger than this with its name and padding. */
    size_t record_size = hwt_entry_size(hwt_set_span(thread->set)) + 2 * LEDGER_ALIGNMENT;
    size_t size = LEDGER_HEAD_SIZE + 3 * record_size;
    struct pool *pool = hwt_set_pool(thread->set);
    *ledger = (struct ledger){.mapping = {.size = size, .windows = {hwt_pool_array(pool, 1, size)}}};
    struct ledger_worker *worker = hwt_pool_array(pool, 1, hwt_worker_size(hwt_set_size(thread->set)));
    if (!hwt_is_mapped(&ledger->mapping) || !worker)
        return false;

    *hwt_ledger_head(ledger) = (struct ledger_head){.used = LEDGER_HEAD_SIZE, .size = (uint32_t)size};
    worker->reading_count = (uint32_t)hwt_set_span(thread->set);
    worker->stage = hwt_ledger_reserve(ledger, hwt_stage_size(worker->reading_count));
    return hwt_thread_use_worker(thread, ledger, worker);
}

int64_t hwt_calibrate(struct region_thread *thread, struct markers markers)
{
    struct ledger ledger;
    int64_t marker_ns = -ENOMEM;
    if (use_scratch_ledger(thread, &ledger)) {
        choose_overhead_slots(thread);
        measure_overheads(thread, markers);
        marker_ns = hwt_set_is_simulated(thread->set) ? 0 : (int64_t)time_a_pair(thread, markers);
    }

    thread->tally = (struct entry_writer){};
    thread->worker = nullptr;
    return marker_ns;
}
