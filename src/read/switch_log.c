/* Opening the ring of PERF_RECORD_SWITCH records, and counting what is in it without a lock. */
#include "read/switch_log.h"

#include "read/system_call.h"

/* A record is a header and a CPU number. The log starts while its thread runs, so records come in pairs: out
 * of a CPU, and then into one. */
enum { RECORD_BYTES = 16, PAIR_BYTES = 2 * RECORD_BYTES, CPU_OFFSET = 8 };

/* `progress` is one word, so that any thread can advance it atomically. Its low bits are a pair's number. */
enum { POSITION_BITS = 28 };
constexpr uint64_t POSITION_MASK = (UINT64_C(1) << POSITION_BITS) - 1;

static uint64_t count_switches(const struct switch_log *log)
{
    /* A thread that is off its CPU now has written half a pair. */
    return (hwt_ring_head(log->page) + RECORD_BYTES) / PAIR_BYTES;
}

static uint64_t migrations_among(const struct switch_log *log, uint64_t first_pair, uint64_t end_pair)
{
    uint64_t migrations = 0;
    for (uint64_t pair = first_pair; pair < end_pair; pair++) {
        uint64_t at = pair * PAIR_BYTES + CPU_OFFSET;
        if (hwt_ring_word(log->page, at) != hwt_ring_word(log->page, at + RECORD_BYTES))
            migrations++;
    }
    return migrations;
}

static uint64_t count_migrations(struct switch_log *log)
{
    uint64_t capacity = log->page->data_size / PAIR_BYTES;
    for (;;) {
        uint64_t progress = LOAD_ACQUIRE(log->progress);
        uint64_t end = hwt_ring_head(log->page) / PAIR_BYTES;
        uint64_t fresh = (end - progress) & POSITION_MASK;
        uint64_t migrations = progress >> POSITION_BITS;
        if (fresh == 0)
            return migrations;

        /* The oldest pair in a full ring is the one that the kernel writes over next. */
        uint64_t first = end - (fresh < capacity ? fresh : capacity - 1);
        migrations += migrations_among(log, first, end);

        bool was_written_over = hwt_ring_head(log->page) / PAIR_BYTES >= first + capacity;
        if (was_written_over)
            continue;
        if (fresh >= capacity)
            FETCH_ADD(log->overruns, 1);
        if (COMPARE_EXCHANGE(log->progress, progress, migrations << POSITION_BITS | (end & POSITION_MASK)))
            return migrations;
    }
}

void hwt_switch_log_add(struct switch_log *log, uint64_t time, struct destination to)
{
    for (size_t i = 0; i < log->slots->count; i++) {
        struct slot_item slot = log->slots->items[i];
        if (slot.item == PERF_COUNT_SW_CONTEXT_SWITCHES) {
            hwt_add_reading(to, slot.slot, (struct reading){count_switches(log), time, time});
            continue;
        }

        uint64_t migrations = count_migrations(log);
        hwt_add_reading(to, slot.slot, hwt_reading_with_gaps(migrations, time, (int64_t)LOAD(log->overruns)));
    }
}

static void add_with_group(struct reader *reader, struct destination to, [[maybe_unused]] uint64_t now)
{
    struct switch_log *log = (struct switch_log *)reader;
    hwt_switch_log_add(log, hwt_system_call_add(log->group, to), to);
}

static void unmap(struct reader *reader)
{
    hwt_sys_perf_unmap(((struct switch_log *)reader)->page, 1);
}

int hwt_switch_log_open(struct switch_log *log, const struct slot_items *slots)
{
    /* It goes by the name of what it costs, which is the read() of its group. */
    static const struct way_of_reading way = {
        .name = SYSTEM_CALL_NAME, .add = add_with_group, .close = unmap};

    struct perf_event_attr attr = hwt_dummy_attr();
    attr.context_switch = 1;
    attr.sample_id_all = 1;
    attr.sample_type = PERF_SAMPLE_CPU;
    attr.disabled = 1;
    int descriptor = hwt_sys_perf_open(&attr, CALLING_THREAD, -1);
    if (descriptor < 0)
        return descriptor;

    *log = (struct switch_log){.reader.way = &way, .slots = slots, .descriptor = descriptor};
    int result = hwt_sys_perf_map(descriptor, 1, &log->page);
    if (result < 0)
        hwt_sys_close(descriptor);
    return result;
}

int hwt_switch_log_start(struct switch_log *log, struct group *group)
{
    log->group = group;
    int result = hwt_sys_perf_switch(log->descriptor, true);
    hwt_sys_close(log->descriptor);
    return result;
}
