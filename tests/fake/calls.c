/* The replacements for the calls in src/sys that reach the made-up kernel. */
#include "kernel.h"

#include "faults.h"
#include "run/command.h"
#include "sys/affinity.h"
#include "sys/clock.h"
#include "sys/loop.h"
#include "sys/perf.h"
#include "sys/read.h"
#include "sys/register.h"
#include "sys/seccomp.h"
#include "workload.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* The last software event that was opened as a leader, in case a hardware event joins it. */
static struct fake_event software_leader;

static struct fake_event *event_of(int descriptor)
{
    for (EACH_OPEN(event))
        if (event->descriptor == descriptor)
            return event;
    return nullptr;
}

static struct fake_event *add_event(const struct fake_event *made)
{
    uint64_t last_turn = 0;
    for (EACH_OPEN(event))
        if (event->turn > last_turn)
            last_turn = event->turn;

    struct fake_event *added = fake.events;
    while (added->open)
        added++;

    *added = *made;
    added->open = true;
    added->on = !made->attr.disabled;
    added->turn = last_turn + 1;
    if (made->leader == made)
        added->leader = added;
    return added;
}

/* validate_group tries the group on an empty PMU, without the members that were opened disabled. Arm's leaves
 * a disabled leader out too, unless an exec is to enable it. */
static bool fits_on_empty_pmu(const struct fake_event *joining)
{
    const struct fake_event *leader = joining->leader;
    struct taken taken = {};
    bool skips_leader = joining->pmu->driver == DRIVER_ARM && !leader->on && !leader->attr.enable_on_exec;

    for (EACH_OPEN(event)) {
        bool counts = event == leader ? !skips_leader : event->on;
        if (event->leader == leader && counts && !event->is_software)
            fake_take_counter(event->pmu, &taken, event->code);
    }
    return fake_take_counter(joining->pmu, &taken, joining->code);
}

/* perf_event_open moves a software leader to the PMU of the first hardware event that joins it. */
static struct fake_event *adopt_software_leader(int descriptor, struct fake_pmu *pmu)
{
    software_leader.id = hwt_sys_perf_id(descriptor);
    software_leader.pmu = pmu;
    software_leader.leader = &software_leader;
    return add_event(&software_leader);
}

static int open_fake(const struct perf_event_attr *attr, struct place place, int leader)
{
    /* The kernel's own count up from 1. */
    static uint64_t last_id;
    struct fake_event made = {.id = --last_id, .attr = *attr, .cpu = place.cpu, .leader = event_of(leader)};
    if (!made.leader)
        made.leader = &made;

    int result = fake_init_event(&made);
    if (result < 0)
        return result;
    if (leader >= 0 && made.leader == &made && leader == software_leader.descriptor)
        made.leader = adopt_software_leader(leader, made.pmu);
    if ((leader >= 0 && attr->pinned) || made.leader->pmu != made.pmu || !fits_on_empty_pmu(&made))
        return -EINVAL;

    made.descriptor = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (made.descriptor < 0)
        return -errno;
    add_event(&made);
    fake_reschedule();
    return made.descriptor;
}

WRAP(int, hwt_sys_perf_open, (const struct perf_event_attr *attr, struct place place, int leader))
{
    if (call_fails())
        return -planned_errno();
    if (fake.refusal)
        return -fake.refusal;

    struct perf_event_attr stand_in = *attr;
    if (fake.stands_in) {
        fake_stand_in(&stand_in, &place.cpu);
        attr = &stand_in;
    }
    if (attr->type != PERF_TYPE_SOFTWARE && attr->type != PERF_TYPE_TRACEPOINT)
        return open_fake(attr, place, leader);

    int descriptor = __real_hwt_sys_perf_open(attr, place, leader);
    if (leader < 0 && attr->pinned)
        software_leader = (struct fake_event){
            .descriptor = descriptor, .attr = *attr, .cpu = place.cpu, .is_software = true};
    return descriptor;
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

/* _perf_event_enable clears the error state, and _perf_event_disable does not. */
WRAP(int, hwt_sys_perf_switch, (int descriptor, bool on))
{
    struct fake_event *event = event_of(descriptor);
    if (call_fails())
        return -planned_errno();
    if (!event)
        return __real_hwt_sys_perf_switch(descriptor, on);

    event->on = on;
    if (on)
        event->failed = false;
    fake_reschedule();
    fake_pass_time(fake.call_ns, IN_KERNEL);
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
    fake_pass_time(fake.call_ns, IN_KERNEL);
    if (asked->failed)
        return 0;

    uint64_t words[3 + MOST_FAKE_EVENTS] = {(uint64_t)asked->count, asked->enabled, asked->running};
    size_t count = 3;
    if (asked->attr.read_format & PERF_FORMAT_GROUP) {
        for (EACH_OPEN(event))
            if (event->leader == asked)
                words[count++] = (uint64_t)event->count;
        words[0] = count - 3;
    }

    if (count * sizeof *words > size)
        return -ENOSPC;
    memcpy(buffer, words, count * sizeof *words);
    return (long)(count * sizeof *words);
}

WRAP(int, hwt_sys_perf_map, (int descriptor, unsigned ring_pages, perf_page **page))
{
    struct fake_event *event = event_of(descriptor);
    if (call_fails())
        return -planned_errno();

    int result = 0;
    if (event) {
        fake_update_page(event);
        *page = &event->page;
    } else {
        result = __real_hwt_sys_perf_map(descriptor, ring_pages, page);
    }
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
    if (event) {
        event->open = false;
        fake_reschedule();
    }
    __real_hwt_sys_close(descriptor);
}

/* In Linux 5.10 an inherited event loses PERF_EV_CAP_SOFTWARE, so Arm's validate_group refuses the child's
 * copy of a group that a software event leads. */
bool fake_can_fork(void)
{
    for (EACH_OPEN(event))
        if (fake.release == 510 && event->attr.inherit && event->is_software &&
            event->pmu->driver == DRIVER_ARM)
            return false;
    return true;
}

WRAP(bool, hwt_sys_child_survives, (void (*work)(void)))
{
    return fake_can_fork() && __real_hwt_sys_child_survives(work);
}

WRAP(int, hwt_sys_cpu, (void))
{
    return fake.stands_in ? __real_hwt_sys_cpu() : fake.cpu;
}

WRAP(struct numbers, hwt_sys_allowed_cpus, (struct pool *))
{
    static unsigned cpus[] = {BIG_CORE, SMALL_CORE};
    return (struct numbers){cpus, fake.pmu_count > 1 ? 2 : 1};
}

WRAP(int, hwt_sys_allow_cpus, (struct numbers cpus))
{
    fake_move_to((int)cpus.items[0]);
    return 0;
}

WRAP(void, hwt_sys_nap, (unsigned microseconds))
{
    fake_sleep(1000 * (uint64_t)microseconds);
    __real_hwt_sys_nap(microseconds);
}

WRAP(void, hwt_sys_loop, (unsigned long rounds))
{
    fake_pass_time(2 * (uint64_t)rounds, IN_LOOP);
}

static void switch_those_waiting_for_exec(bool on)
{
    for (EACH_OPEN(event))
        if (event->attr.enable_on_exec)
            event->on = on;
    fake_reschedule();
}

/* The real program runs too, but the made-up PMU counts only `fake.command`. */
WRAP(int, hwt_command_run,
     (const struct command *command, const struct ticker *ticker, drain_function *drain,
      struct ending *ending, hwtally_error *error))
{
    if (fake.command) {
        switch_those_waiting_for_exec(true);
        fake.command();
        switch_those_waiting_for_exec(false);
    }
    return __real_hwt_command_run(command, ticker, drain, ending, error);
}

/* The bits above the width are undefined. A metric's register holds fractions, not a count. */
bool hwt_sys_read_register(uint32_t index, uint64_t *value)
{
    void (*interruption)(void) = fake.during_register_read;
    fake.during_register_read = nullptr;
    if (interruption)
        interruption();

    const struct fake_event *event = &fake.events[index - 1];
    uint64_t bits = (uint64_t)event->count - (uint64_t)event->page.offset;
    if (!event->active || fake_is_metric(event->pmu, event->code))
        bits = 0x12345678;

    *value = (bits & ((UINT64_C(1) << 48) - 1)) | UINT64_C(0x5a5a) << 48;
    return true;
}

uint64_t fake_register_request(void)
{
    enum { ARM_USER_ACCESS = 2 };
    return fake.pmus[0].driver == DRIVER_ARM ? ARM_USER_ACCESS : 0;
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
