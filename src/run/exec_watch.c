#include "run/exec_watch.h"

#include "plan/plan.h"

#include <time.h>

enum { MOST_CPUS = 32, RING_PAGES = 16, DRAIN_EVERY_NS = 10 * 1000 * 1000, MOST_TASKS = 4096 };

/* A task's records can be in several rings, so what counts is the latest time of each kind. */
struct task {
    uint32_t id;
    bool has_exited;
    bool is_complete; /* every ring has been read since its exit was seen */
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
    bool has_dropped;
    bool has_gaps;
} watch;

static int open_ring(unsigned cpu, struct ring *ring)
{
    struct perf_event_attr attr = hwt_dummy_attr();
    attr.inherit = attr.comm = attr.comm_exec = attr.mmap = attr.task = attr.sample_id_all = 1;
    attr.sample_type = PERF_SAMPLE_TIME;
    attr.use_clockid = 1;
    attr.clockid = CLOCK_MONOTONIC;
    int descriptor = hwt_sys_perf_open(&attr, (struct place){.pid = 0, .cpu = (int)cpu}, -1);
    if (descriptor < 0)
        return descriptor;

    /* The mapping keeps the event. */
    ring->tail = 0;
    int result = hwt_sys_perf_map(descriptor, RING_PAGES, &ring->page);
    hwt_sys_close(descriptor);
    return result;
}

void hwt_exec_watch_open(void)
{
    struct pool pool = {0};
    struct target machine;
    int result = hwt_target_from_options(&pool, &(hwtally_options){.cpus = "all"}, &machine, NULL);
    if (result == 0 && machine.cpus.count > MOST_CPUS)
        result = -E2BIG;
    while (result == 0 && watch.ring_count < machine.cpus.count) {
        result = open_ring(machine.cpus.items[watch.ring_count], &watch.rings[watch.ring_count]);
        watch.ring_count += result == 0;
    }
    if (result < 0)
        hwt_exec_watch_close();
    hwt_pool_free(&pool);
}

void hwt_exec_watch_close(void)
{
    while (watch.ring_count)
        hwt_sys_perf_unmap(watch.rings[--watch.ring_count].page, RING_PAGES);
}

/* NULL if there are too many. */
static struct task *task_with(uint32_t id)
{
    for (size_t i = watch.task_count; i-- > 0;)
        if (watch.tasks[i].id == id)
            return &watch.tasks[i];
    if (watch.task_count == MOST_TASKS)
        return NULL;
    watch.tasks[watch.task_count] = (struct task){.id = id};
    return &watch.tasks[watch.task_count++];
}

static void take_record(perf_page *page, uint64_t position, struct perf_event_header header)
{
    bool is_exec = header.type == PERF_RECORD_COMM && (header.misc & PERF_RECORD_MISC_COMM_EXEC);
    bool is_exit = header.type == PERF_RECORD_EXIT;
    if (!is_exec && !is_exit && header.type != PERF_RECORD_MMAP)
        return;

    /* An exit has the pid, the parent's pid and then the thread's id. The others have the pid and that id. */
    uint32_t ids[2];
    uint64_t word = hwt_ring_word(page, position + sizeof header + (is_exit ? sizeof ids : 0));
    memcpy(ids, &word, sizeof ids);
    struct task *task = task_with(is_exit ? ids[0] : ids[1]);
    if (!task) {
        watch.has_gaps = true;
        return;
    }

    uint64_t time = hwt_ring_word(page, position + header.size - sizeof time);
    uint64_t *latest = is_exec ? &task->exec_time : &task->map_time;
    if (is_exit)
        task->has_exited = true;
    else if (time > *latest)
        *latest = time;
}

static void read_ring(struct ring *ring)
{
    uint64_t head = LOAD_ACQUIRE(ring->page->data_head);
    uint64_t position = ring->tail;
    while (position < head && head - ring->tail <= ring->page->data_size) {
        struct perf_event_header header;
        uint64_t word = hwt_ring_word(ring->page, position);
        memcpy(&header, &word, sizeof header);
        if (header.size < sizeof header)
            break;
        take_record(ring->page, position, header);
        position += header.size;
    }

    /* The kernel writes over what has not been read. */
    watch.has_gaps |=
        position != head || LOAD_ACQUIRE(ring->page->data_head) - ring->tail > ring->page->data_size;
    ring->tail = head;
}

uint64_t hwt_exec_watch_drain(void)
{
    for (size_t i = 0; i < watch.ring_count; i++)
        read_ring(&watch.rings[i]);

    for (size_t i = watch.task_count; i-- > 0;) {
        struct task *task = &watch.tasks[i];
        if (!task->is_complete) {
            task->is_complete = task->has_exited;
            continue;
        }
        watch.has_dropped |= task->exec_time > task->map_time && !watch.has_gaps;
        *task = watch.tasks[--watch.task_count];
    }
    return watch.ring_count ? DRAIN_EVERY_NS : 0;
}

enum exec_finding hwt_exec_watch_finding(void)
{
    /* Once to see the exits, and once more for what came before them. */
    hwt_exec_watch_drain();
    hwt_exec_watch_drain();
    if (watch.has_dropped)
        return SOME_DROPPED;
    return watch.ring_count && !watch.has_gaps ? NONE_DROPPED : NOT_WATCHED;
}

void hwt_exec_watch_reset(void)
{
    hwt_exec_watch_drain();
    watch.task_count = 0;
    watch.has_dropped = false;
    watch.has_gaps = false;
}
