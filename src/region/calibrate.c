/* Measures what the markers cost on this thread, on a ledger that is thrown away. That also touches every
 * page that they use, so that none of their faults falls in a region. */
#include "region/thread.h"
#include "sys/clock.h"

enum { ROUNDS = 4, PAIRS = 4 };

static void choose_exclusions(struct region_thread *thread)
{
    const hwtally_counters *set = thread->set;
    for (uint32_t slot = 0; slot < hwt_set_size(set) && thread->exclusion_count < MOST_EXCLUSIONS; slot++) {
        const struct event *event = hwt_set_event(set, slot);
        if (!(hwt_set_outcome(set, slot)->scaling.flags & SCALING_UNAVAILABLE) &&
            event->parts[0].type == PERF_TYPE_HARDWARE &&
            event->parts[0].config[0] == PERF_COUNT_HW_INSTRUCTIONS)
            thread->exclusions[thread->exclusion_count++].slot = slot;
    }
}

/* The least that the outer region counts in a call, with or without an empty one inside it. */
static void least_counted(struct region_thread *thread, bool nested, uint64_t least[MOST_EXCLUSIONS])
{
    hwt_region_begin("outer");
    struct ledger_entry *outer = thread->top->entry;
    hwt_region_end("outer");
    for (int round = 0; round < ROUNDS && outer->number; round++) {
        memset(outer->totals, 0, hwt_set_size(thread->set) * sizeof *outer->totals);
        if (nested) {
            hwt_region_begin("outer");
            hwt_region_begin("inner");
            hwt_region_end("inner");
            hwt_region_end("outer");
        } else {
            hwt_region_begin("outer");
            hwt_region_end("outer");
        }
        for (size_t i = 0; i < thread->exclusion_count; i++) {
            struct reading counted = outer->totals[thread->exclusions[i].slot];
            if (counted.running > 0 && (least[i] == 0 || (int64_t)counted.raw < (int64_t)least[i]))
                least[i] = counted.raw;
        }
    }
}

static uint64_t time_a_pair(void)
{
    uint64_t best = UINT64_MAX;
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t start = hwt_sys_now();
        for (int pair = 0; pair < PAIRS; pair++) {
            hwt_region_begin("outer");
            hwt_region_end("outer");
        }
        uint64_t elapsed = hwt_sys_now() - start;
        best = elapsed < best ? elapsed : best;
    }
    return best / PAIRS;
}

int64_t hwt_region_calibrate(struct region_thread *thread)
{
    size_t size = 2 * thread->frame_size + 8 * LEDGER_ALIGNMENT;
    struct pool *pool = hwt_set_pool(thread->set);
    struct ledger ledger = {.mapping = {.size = size, .windows = {hwt_pool_array(pool, 1, size)}}};
    struct ledger_worker *worker =
        hwt_pool_array(pool, 1, sizeof *worker + hwt_set_size(thread->set) * sizeof *worker->events);
    int64_t marker_ns = -ENOMEM;
    if (hwt_is_mapped(&ledger.mapping) && worker && hwt_region_use_worker(thread, &ledger, worker)) {
        worker->event_count = (uint32_t)hwt_set_size(thread->set);
        *hwt_ledger_head(&ledger) = (struct ledger_head){.used = LEDGER_ALIGNMENT, .size = (uint32_t)size};
        choose_exclusions(thread);
        uint64_t least[2][MOST_EXCLUSIONS] = {{0}};
        least_counted(thread, false, least[0]);
        for (size_t i = 0; i < thread->exclusion_count; i++)
            thread->exclusions[i].inside = least[0][i];
        least_counted(thread, true, least[1]);
        for (size_t i = 0; i < thread->exclusion_count; i++)
            thread->exclusions[i].outside = least[1][i];
        marker_ns = (int64_t)time_a_pair();
    }
    thread->ledger = NULL;
    thread->worker = NULL;
    return marker_ns;
}
