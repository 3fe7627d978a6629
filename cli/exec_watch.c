/* A dummy event on each CPU records the execs, executable mappings and exits of our descendants. A task that
 * exits with no mapping after its last exec has lost its counters. */
#include "exec_watch.h"

#include "plan/plan.h"
#include "sys/launch.h"

#include <time.h>

enum { MOST_CPUS = 32, RING_PAGES = 16, DRAIN_EVERY_NS = 10'000'000, MOST_TASKS = 4096 };

/* A task's records can be spread over several rings, and so are not read in order. Only the latest time of
 * each kind is kept. */
struct task {
    uint32_t tid;
    bool has_exited;
    bool exited_before_this_drain; /* so this drain reads the last of its records, in whichever ring */
    uint64_t exec_time;
    uint64_t map_time;
};

struct ring {
    perf_page *page;
    uint64_t tail;
};

static struct {
    struct ring rings[MOST_CPUS];
    size_t ring_count;
    struct task tasks[MOST_TASKS];
    size_t task_count;
    bool has_dropped_counters;
    bool has_missed_records;
} watch;

static int open_ring(int starter, unsigned cpu, struct ring *ring)
{
    struct perf_event_attr attr = hwt_dummy_attr();
    attr.inherit = 1;
    attr.comm = 1;
    attr.comm_exec = 1;
    attr.mmap = 1;
    attr.task = 1;
    attr.sample_id_all = 1;
    attr.sample_type = PERF_SAMPLE_TIME;
    attr.use_clockid = 1;
    attr.clockid = CLOCK_MONOTONIC;

    int descriptor = hwt_sys_perf_open(&attr, (struct place){.pid = starter, .cpu = (int)cpu}, -1);
    if (descriptor < 0)
        return descriptor;

    /* The mapping keeps the event alive, so the descriptor is not needed. */
    ring->tail = 0;
    int result = hwt_sys_perf_map(descriptor, RING_PAGES, &ring->page);
    hwt_sys_close(descriptor);
    return result;
}

static int open_rings(int starter, const struct numbers *cpus)
{
    if (cpus->count > MOST_CPUS)
        return -E2BIG;

    for (; watch.ring_count < cpus->count; watch.ring_count++) {
        int result = open_ring(starter, cpus->items[watch.ring_count], &watch.rings[watch.ring_count]);
        if (result < 0)
            return result;
    }
    return 0;
}

void hwt_exec_watch_open(int starter)
{
    struct pool pool = {};
    struct target machine;
    int result = hwt_target_from_options(&pool, &(hwtally_options){.cpus = "all"}, &machine, nullptr);
    if (result == 0)
        result = open_rings(starter, &machine.cpus);

    if (result < 0)
        hwt_exec_watch_close();
    hwt_pool_free(&pool);
}

void hwt_exec_watch_close(void)
{
    while (watch.ring_count > 0) {
        watch.ring_count--;
        hwt_sys_perf_unmap(watch.rings[watch.ring_count].page, RING_PAGES);
    }
}

static bool is_open(void)
{
    return watch.ring_count > 0;
}

/* nullptr if the task is new and the table is full. */
static struct task *find_or_add_task(uint32_t tid)
{
    for (size_t i = watch.task_count; i-- > 0;)
        if (watch.tasks[i].tid == tid)
            return &watch.tasks[i];
    if (watch.task_count == MOST_TASKS)
        return nullptr;

    struct task *task = &watch.tasks[watch.task_count++];
    *task = (struct task){.tid = tid};
    return task;
}

/* The body of an exit record starts with pid, ppid, tid and ptid. The others start with pid and tid. */
static uint32_t tid_in_record(perf_page *page, uint64_t body, bool is_exit)
{
    uint32_t ids[2];
    uint64_t word = hwt_ring_word(page, is_exit ? body + sizeof ids : body);
    memcpy(ids, &word, sizeof ids);
    return is_exit ? ids[0] : ids[1];
}

static void take_record(perf_page *page, uint64_t position, struct perf_event_header header)
{
    bool is_exec = header.type == PERF_RECORD_COMM && (header.misc & PERF_RECORD_MISC_COMM_EXEC);
    bool is_exit = header.type == PERF_RECORD_EXIT;
    if (!is_exec && !is_exit && header.type != PERF_RECORD_MMAP)
        return;

    struct task *task = find_or_add_task(tid_in_record(page, position + sizeof header, is_exit));
    if (!task) {
        watch.has_missed_records = true;
        return;
    }
    if (is_exit) {
        task->has_exited = true;
        return;
    }

    /* sample_id_all puts the time at the end of every record. */
    uint64_t time = hwt_ring_word(page, position + header.size - sizeof time);
    uint64_t *latest = is_exec ? &task->exec_time : &task->map_time;
    if (time > *latest)
        *latest = time;
}

/* The kernel writes over records that have not been read. */
static bool has_overflowed(const struct ring *ring, uint64_t head)
{
    return head - ring->tail > ring->page->data_size;
}

static void read_ring(struct ring *ring)
{
    uint64_t head = hwt_ring_head(ring->page);
    uint64_t position = ring->tail;
    while (position < head && !has_overflowed(ring, head)) {
        struct perf_event_header header;
        uint64_t word = hwt_ring_word(ring->page, position);
        memcpy(&header, &word, sizeof header);
        if (header.size < sizeof header)
            break;

        take_record(ring->page, position, header);
        position += header.size;
    }

    /* The ring may also have overflowed while it was being read. */
    if (position != head || has_overflowed(ring, hwt_ring_head(ring->page)))
        watch.has_missed_records = true;
    ring->tail = head;
}

/* Judges the tasks whose records have all been read, and takes them out of the table. */
static void retire_exited_tasks(void)
{
    for (size_t i = watch.task_count; i-- > 0;) {
        struct task *task = &watch.tasks[i];
        if (!task->exited_before_this_drain) {
            task->exited_before_this_drain = task->has_exited;
            continue;
        }

        if (task->exec_time > task->map_time && !watch.has_missed_records)
            watch.has_dropped_counters = true;
        watch.task_count--;
        *task = watch.tasks[watch.task_count];
    }
}

int64_t hwt_exec_watch_drain(void)
{
    for (size_t i = 0; i < watch.ring_count; i++)
        read_ring(&watch.rings[i]);
    retire_exited_tasks();

    if (!is_open())
        return FOREVER;
    return DRAIN_EVERY_NS;
}

enum exec_finding hwt_exec_watch_finding(void)
{
    /* Drain once to see the exits, and once more for the earlier records of those tasks in other rings. */
    hwt_exec_watch_drain();
    hwt_exec_watch_drain();

    if (watch.has_dropped_counters)
        return SOME_DROPPED;
    if (!is_open() || watch.has_missed_records)
        return NOT_WATCHED;
    return NONE_DROPPED;
}

void hwt_exec_watch_reset(void)
{
    hwt_exec_watch_drain();

    watch.task_count = 0;
    watch.has_dropped_counters = false;
    watch.has_missed_records = false;
}
