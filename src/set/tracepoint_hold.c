/* A table of the held pages, which threads add to without a lock. */
#include "set/tracepoint_hold.h"

#include "event/event.h"
#include "sys/fork.h"
#include "sys/perf.h"

/* A forked child does not inherit the pages, so each hold says whose it is. */
static struct hold {
    shared_u64 process_mark;
    uint64_t id;
    perf_page *page;
} holds[EVENT_LIST_MAX_EVENTS];
static size_t hold_count;

static size_t holds_in_use(void)
{
    size_t count = LOAD(hold_count);
    return count < LENGTH(holds) ? count : LENGTH(holds);
}

static bool is_ours(const struct hold *hold, const struct wiped_by_fork *process)
{
    return process && LOAD_ACQUIRE(hold->process_mark) == LOAD(process->mark);
}

/* nullptr if it cannot be done. */
static perf_page *map_idle_event(uint64_t id)
{
    struct perf_event_attr attr = {
        .type = PERF_TYPE_TRACEPOINT, .config = id, .disabled = 1, .exclude_kernel = 1};
    int descriptor = hwt_sys_perf_open(&attr, CALLING_THREAD, -1);
    if (descriptor < 0)
        return nullptr;

    perf_page *page = nullptr;
    hwt_sys_perf_map(descriptor, 0, &page);
    hwt_sys_close(descriptor);
    return page;
}

void hwt_hold_tracepoint(uint64_t id)
{
    const struct wiped_by_fork *process = hwt_sys_wiped_by_fork();
    if (!process)
        return;
    for (size_t i = 0; i < holds_in_use(); i++)
        if (is_ours(&holds[i], process) && holds[i].id == id)
            return;

    perf_page *page = map_idle_event(id);
    if (!page)
        return;

    size_t index = FETCH_ADD(hold_count, 1);
    if (index >= LENGTH(holds)) {
        hwt_sys_perf_unmap(page, 0);
        return;
    }
    holds[index].id = id;
    holds[index].page = page;
    STORE_RELEASE(holds[index].process_mark, LOAD(process->mark));
}

AT_UNLOAD static void release_holds(void)
{
    for (size_t i = 0; i < holds_in_use(); i++)
        if (is_ours(&holds[i], hwt_sys_wiped_by_fork()))
            hwt_sys_perf_unmap(holds[i].page, 0);
}
