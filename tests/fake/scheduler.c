/* The made-up kernel's scheduling of groups onto counters, and the passing of time. */
#include "kernel.h"

#include "sys/register.h"

/* Each time that an event is started, its register begins this far below zero. */
enum { REGISTER_HEAD_START = 1000 };

struct fake_machine fake;

static uint64_t since_rotation;
static bool must_rotate;

struct fake_event *fake_next_open(struct fake_event *event)
{
    while (event < fake.events + MOST_FAKE_EVENTS && !event->open)
        event++;
    return event < fake.events + MOST_FAKE_EVENTS ? event : nullptr;
}

struct fake_event *fake_find(uint32_t type, uint64_t config, size_t nth)
{
    for (EACH_OPEN(event))
        if (event->attr.type == type && (uint32_t)event->attr.config == config && nth-- == 0)
            return event;
    return nullptr;
}

/* perf_event_update_userpage. An event's index stands for its register. */
void fake_update_page(struct fake_event *event)
{
    bool is_readable =
        fake.user_access && (event->attr.config1 & SYS_REGISTER_REQUEST) == SYS_REGISTER_REQUEST;
    struct perf_event_mmap_page *page = &event->page;
    page->lock += 2;
    page->cap_user_rdpmc = 1;
    page->pmc_width = 48;
    page->index = event->active && is_readable ? (uint32_t)(event - fake.events) + 1 : 0;
    page->offset = (int64_t)event->count + (page->index ? REGISTER_HEAD_START : 0);
}

static bool is_enabled(const struct fake_event *event)
{
    return event->on && event->leader->on && !event->leader->failed;
}

static void set_group_active(const struct fake_event *leader, bool active)
{
    for (EACH_OPEN(event)) {
        if (event->leader != leader || !is_enabled(event))
            continue;
        event->active = active;
        fake_update_page(event);
    }
}

/* group_sched_in: all of the members that are enabled, or none. */
static bool take_counters(const struct fake_event *leader, struct taken *taken)
{
    struct taken with_group = *taken;
    for (EACH_OPEN(event))
        if (event->leader == leader && event->on && !event->is_software &&
            !fake_take_counter(event->pmu, &with_group, event->code))
            return false;

    *taken = with_group;
    return true;
}

/* visit_groups_merge passes over the groups of another core type, so their pages are never written. */
static struct fake_event *next_group(uint64_t after_turn, bool pinned, bool of_cpu)
{
    struct fake_event *next = nullptr;
    for (EACH_OPEN(event)) {
        bool is_wanted = event->leader == event && is_enabled(event) && event->pmu == &fake.pmus[fake.cpu] &&
                         event->attr.pinned == pinned && (event->cpu >= 0) == of_cpu;
        if (is_wanted && event->turn > after_turn && (!next || event->turn < next->turn))
            next = event;
    }
    return next;
}

/* merge_sched_in: once a group finds no room, no later one of its list is tried. */
static void schedule_list(struct taken *taken, bool pinned, bool of_cpu)
{
    bool may_add = true;
    for (struct fake_event *leader = next_group(0, pinned, of_cpu); leader;
         leader = next_group(leader->turn, pinned, of_cpu)) {
        may_add = may_add && take_counters(leader, taken);
        set_group_active(leader, may_add);
        leader->failed = !may_add && pinned;
        must_rotate |= !may_add && !pinned;
    }
}

static void schedule_out(void)
{
    for (EACH_OPEN(event)) {
        if (!event->active)
            continue;
        event->active = false;
        fake_update_page(event);
    }
}

/* perf_event_sched_in: the CPU's pinned groups, the task's, then the CPU's other groups, and the task's. */
void fake_reschedule(void)
{
    const struct fake_pmu *pmu = &fake.pmus[fake.cpu];
    struct taken taken = {};
    schedule_out();
    must_rotate = false;

    if (pmu->has_watchdog)
        fake_take_counter(pmu, &taken, fake_cycles_code(pmu));
    schedule_list(&taken, true, true);
    schedule_list(&taken, true, false);

    taken.general += pmu->held;
    schedule_list(&taken, false, true);
    schedule_list(&taken, false, false);
}

/* perf_rotate_context: the first group of each list goes to its end. */
static void rotate(void)
{
    uint64_t last_turn = 0;
    for (EACH_OPEN(event))
        if (event->turn > last_turn)
            last_turn = event->turn;

    for (int of_cpu = 0; of_cpu < 2; of_cpu++) {
        struct fake_event *first = next_group(0, false, of_cpu);
        if (first)
            first->turn = ++last_turn;
    }
    fake_reschedule();
}

/* __perf_update_times: enabled time passes on any core type, and running time only on the PMU. */
static void add_time(uint64_t time, bool is_on_cpu, enum activity activity)
{
    for (EACH_OPEN(event)) {
        if (!is_enabled(event) || (event->cpu < 0 && !is_on_cpu))
            continue;

        bool is_elsewhere = event->cpu >= 0 && event->pmu != &fake.pmus[fake.cpu];
        bool counts_machine = event->pmu->driver == DRIVER_WHOLE_MACHINE;
        event->enabled += time;
        if (event->active || is_elsewhere)
            event->running += time;
        if (event->active || counts_machine)
            event->count += (double)time * fake_rate_of(event, activity);
    }

    if (fake.now)
        fake.now += time;
}

void fake_pass_time(uint64_t time, enum activity activity)
{
    while (must_rotate && since_rotation + time >= TICK) {
        add_time(TICK - since_rotation, true, activity);
        time -= TICK - since_rotation;
        since_rotation = 0;
        rotate();
    }

    add_time(time, true, activity);
    since_rotation = must_rotate ? since_rotation + time : 0;
}

void fake_run(uint64_t time)
{
    fake_pass_time(time, AT_WORK);
}

void fake_sleep(uint64_t time)
{
    schedule_out();
    add_time(time, false, IN_KERNEL);
    fake_reschedule();
}

void fake_move_to(int cpu)
{
    fake.cpu = cpu;
    fake_reschedule();
}

void fake_hold(unsigned counters)
{
    fake.pmus[fake.cpu].held = counters;
    fake_reschedule();
}
