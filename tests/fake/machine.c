/* The made-up PMU, and the replacements for the calls in src/sys that reach it. */
#include "machine.h"

#include "faults.h"
#include "sys/clock.h"
#include "sys/perf.h"
#include "sys/read.h"
#include "sys/register.h"
#include "sys/seccomp.h"
#include "workload.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

struct fake_machine fake;

static struct fake_event *next_open(struct fake_event *event)
{
    while (event < fake.events + MOST_FAKE_EVENTS && !event->open)
        event++;
    return event < fake.events + MOST_FAKE_EVENTS ? event : NULL;
}

#define EACH_OPEN_EVENT                                                                                      \
    struct fake_event *event = next_open(fake.events);                                                       \
    event;                                                                                                   \
    event = next_open(event + 1)

static struct fake_event *event_of(int descriptor)
{
    for (EACH_OPEN_EVENT)
        if (event->descriptor == descriptor)
            return event;
    return NULL;
}

struct fake_event *fake_find(uint32_t type, uint64_t config, size_t nth)
{
    for (EACH_OPEN_EVENT)
        if (event->attr.type == type && (uint32_t)event->attr.config == config && nth-- == 0)
            return event;
    return NULL;
}

static unsigned size_of(const struct fake_event *leader)
{
    unsigned size = 0;
    for (EACH_OPEN_EVENT)
        size += event->leader == leader && leader->pmu < FIRST_MADE_UP_TYPE;
    return size;
}

static bool is_runnable(const struct fake_event *leader)
{
    return leader->on && !leader->failed && size_of(leader) <= fake.counters - fake.held_by_watchdog;
}

static unsigned demand_on(uint32_t pmu, bool only_pinned)
{
    unsigned demand = 0;
    for (EACH_OPEN_EVENT)
        demand +=
            event->pmu == pmu && is_runnable(event->leader) && (event->leader->attr.pinned || !only_pinned);
    return demand;
}

static int64_t sign_extended_register(void)
{
    return (int64_t)(fake.register_value << 16) >> 16;
}

static uint32_t present_core = BIG_CORE;

void fake_update_pages(void)
{
    for (EACH_OPEN_EVENT) {
        event->page.lock += 2;
        event->page.cap_user_rdpmc = 1;
        event->page.pmc_width = 48;
        event->page.index = fake.user_access && is_runnable(event->leader) && event->pmu == present_core;
        /* Without a register, the offset is as stale as a real one is. */
        if (event->page.index)
            event->page.offset = (int64_t)event->count - sign_extended_register();
    }
}

void fake_run(uint32_t pmu, uint64_t time, uint64_t running, uint64_t rate)
{
    unsigned demand = demand_on(pmu, false);
    unsigned room = fake.counters - fake.held_by_watchdog;
    if (running == FAIR_SHARE)
        running = demand <= room || pmu >= FIRST_MADE_UP_TYPE ? time : time / ((demand + room - 1) / room);
    for (EACH_OPEN_EVENT) {
        event->enabled += event->leader->on ? time : 0;
        if (event->pmu != pmu || !is_runnable(event->leader))
            continue;
        event->running += running;
        event->count += fake.dead ? 0 : running * rate;
    }
    fake.now += fake.now ? time : 0;
    present_core = pmu;
    fake_update_pages();
}

static uint32_t pmu_of(const struct perf_event_attr *attr)
{
    if (attr->type != PERF_TYPE_HARDWARE && attr->type != PERF_TYPE_HW_CACHE)
        return attr->type;
    return attr->config >> 32 ? (uint32_t)(attr->config >> 32) : BIG_CORE;
}

static int open_fake(const struct perf_event_attr *attr, struct place place, struct fake_event *leader)
{
    uint32_t pmu = pmu_of(attr);
    bool extended = pmu != attr->type && attr->config >> 32;
    if ((!fake.counters && pmu < FIRST_MADE_UP_TYPE) || (extended && fake.refuses_extended_types) ||
        (fake.lacks && fake.lacks(attr, pmu)))
        return -ENOENT;
    bool is_topdown_metric = attr->type == BIG_CORE && attr->config >= 0x8000 && attr->config <= 0x8700;
    if (is_topdown_metric && !(leader && leader->attr.config == 0x400))
        return -EINVAL;
    if (leader && (leader->pmu != pmu || attr->pinned || size_of(leader) >= fake.counters))
        return -EINVAL;
    /* The kernel's own count up from 1. */
    static uint64_t last_id;
    struct fake_event *event = fake.events;
    while (event->open)
        event++;
    *event = (struct fake_event){.descriptor = open("/dev/null", O_RDONLY | O_CLOEXEC),
                                 .id = --last_id,
                                 .attr = *attr,
                                 .cpu = place.cpu,
                                 .pmu = pmu,
                                 .leader = leader ? leader : event};
    event->open = event->descriptor >= 0;
    return event->open ? event->descriptor : -errno;
}

WRAP(int, hwt_sys_perf_open, (const struct perf_event_attr *attr, struct place place, int leader))
{
    if (call_fails())
        return -planned_errno();
    if (fake.refusal)
        return -fake.refusal;

    if (attr->type == PERF_TYPE_SOFTWARE || attr->type == PERF_TYPE_TRACEPOINT)
        return __real_hwt_sys_perf_open(attr, place, leader);
    return open_fake(attr, place, event_of(leader));
}

WRAP(bool, hwt_sys_is_filtered, (void))
{
    return fake.filtered;
}

WRAP(uint64_t, hwt_sys_perf_id, (int descriptor))
{
    const struct fake_event *event = event_of(descriptor);
    return event ? event->id : __real_hwt_sys_perf_id(descriptor);
}

WRAP(int, hwt_sys_perf_switch, (int descriptor, bool on))
{
    struct fake_event *leader = event_of(descriptor);
    if (call_fails())
        return -planned_errno();
    if (!leader)
        return __real_hwt_sys_perf_switch(descriptor, on);
    leader->on = false;
    leader->failed = on && leader->attr.pinned &&
                     demand_on(leader->pmu, true) + size_of(leader) > fake.counters - fake.held_by_watchdog;
    leader->on = on;
    /* The planner's trials spin for a moment, and only they are both pinned and set to start on exec. */
    if (on && leader->attr.pinned && leader->attr.enable_on_exec && leader->pmu == present_core) {
        leader->running = leader->enabled = 1000;
        leader->count = fake.dead ? 0 : 1000;
    }
    fake_update_pages();
    return 0;
}

long hwt_sys_perf_read(int descriptor, void *buffer, size_t size)
{
    const struct fake_event *asked = event_of(descriptor);
    if (call_fails())
        return -planned_errno();
    if (!asked)
        return read(descriptor, buffer, size);
    fake.reads++;
    uint64_t words[3 + MOST_FAKE_EVENTS] = {asked->count, asked->enabled, asked->running};
    size_t count = 3;
    if (asked->attr.read_format & PERF_FORMAT_GROUP) {
        for (EACH_OPEN_EVENT)
            if (event->leader == asked)
                words[count++] = event->count;
        words[0] = count - 3;
    }
    if (asked->leader->failed || count * sizeof *words > size)
        return asked->leader->failed ? 0 : -ENOSPC;
    memcpy(buffer, words, count * sizeof *words);
    return (long)(count * sizeof *words);
}

WRAP(int, hwt_sys_perf_map, (int descriptor, unsigned ring_pages, perf_page **page))
{
    struct fake_event *event = event_of(descriptor);
    if (call_fails())
        return -planned_errno();
    int result = event ? 0 : __real_hwt_sys_perf_map(descriptor, ring_pages, page);
    if (event)
        *page = &event->page;
    live_mappings += result == 0;
    return result;
}

WRAP(void, hwt_sys_perf_unmap, (perf_page * page, unsigned ring_pages))
{
    live_mappings--;
    if ((uintptr_t)page - (uintptr_t)&fake >= sizeof fake)
        __real_hwt_sys_perf_unmap(page, ring_pages);
}

WRAP(void, hwt_sys_close, (int descriptor))
{
    struct fake_event *event = event_of(descriptor);
    if (event)
        event->open = false;
    __real_hwt_sys_close(descriptor);
}

bool hwt_sys_read_register(uint32_t index, uint64_t *value)
{
    void (*interruption)(void) = fake.during_register_read;
    fake.during_register_read = NULL;
    if (interruption)
        interruption();
    /* The bits above the width are undefined. */
    *value = (fake.register_value & ((UINT64_C(1) << 48) - 1)) | UINT64_C(0x5a5a) << 48;
    return index == 1;
}

uint64_t hwt_sys_now(void)
{
    return fake.now ? fake.now : now_ns();
}

uint64_t hwt_sys_ticks(void)
{
    return hwt_sys_now() * fake.ticks_per_us / 1000 + fake.tick_offset;
}

bool hwt_sys_ticks_are_steady(void)
{
    return fake.ticks_per_us != 0;
}
