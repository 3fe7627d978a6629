#include "read/switch_log.h"

/* A record is a header and a CPU number. The log starts while its thread runs, so they come as out-and-in
 * pairs. */
enum { RECORD_BYTES = 16, PAIR_BYTES = 2 * RECORD_BYTES, CPU_OFFSET = 8, POSITION_BITS = 28 };
#define POSITION_MASK ((UINT64_C(1) << POSITION_BITS) - 1)

int hwt_switch_log_open(struct switch_log *log, const struct slot_items *taps)
{
    struct perf_event_attr attr = hwt_dummy_attr();
    attr.context_switch = 1;
    attr.sample_id_all = 1;
    attr.sample_type = PERF_SAMPLE_CPU;
    attr.disabled = 1;
    log->taps = taps;
    log->descriptor = hwt_sys_perf_open(&attr, CALLING_THREAD, -1);
    if (log->descriptor < 0)
        return log->descriptor;
    int result = hwt_sys_perf_map(log->descriptor, 1, &log->page);
    if (result < 0)
        hwt_sys_close(log->descriptor);
    return result;
}

int hwt_switch_log_start(const struct switch_log *log)
{
    int result = hwt_sys_perf_switch(log->descriptor, true);
    hwt_sys_close(log->descriptor);
    return result;
}

/* Pairs with the kernel's barrier before it moves the head in perf_output_put_handle. */
static uint64_t head_of(const struct switch_log *log)
{
    return LOAD_ACQUIRE(log->page->data_head);
}

static uint64_t count_migrations(struct switch_log *log)
{
    uint64_t capacity = log->page->data_size / PAIR_BYTES;
    for (;;) {
        uint64_t progress = LOAD_ACQUIRE(log->progress);
        uint64_t end = head_of(log) / PAIR_BYTES;
        uint64_t fresh = (end - progress) & POSITION_MASK;
        uint64_t migrations = progress >> POSITION_BITS;
        if (fresh == 0)
            return migrations;

        /* The oldest pair in a full ring is the one that the kernel writes over next. */
        uint64_t first = end - (fresh < capacity ? fresh : capacity - 1);
        for (uint64_t at = first * PAIR_BYTES + CPU_OFFSET; at < end * PAIR_BYTES; at += PAIR_BYTES)
            migrations += hwt_ring_word(log->page, at) != hwt_ring_word(log->page, at + RECORD_BYTES);
        if (head_of(log) / PAIR_BYTES >= first + capacity)
            continue;
        if (fresh >= capacity)
            FETCH_ADD(log->overruns, 1);
        if (COMPARE_EXCHANGE(log->progress, progress, migrations << POSITION_BITS | (end & POSITION_MASK)))
            return migrations;
    }
}

void hwt_switch_log_add(struct switch_log *log, uint64_t time, struct destination to)
{
    for (const struct slot_item *tap = log->taps->items; tap != END_OF(log->taps->items, log->taps->count);
         tap++) {
        struct reading reading = {(head_of(log) + RECORD_BYTES) / PAIR_BYTES, time, time};
        if (tap->item == PERF_COUNT_SW_CPU_MIGRATIONS) {
            reading.raw = count_migrations(log);
            /* Any shortfall within an interval makes it partial. */
            reading.running -= LOAD(log->overruns);
        }
        hwt_add_reading(to, tap->slot, reading);
    }
}
