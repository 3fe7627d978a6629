/* Compares what the counters saw with what getrusage has for the reaped children. */
#include "set/unseen.h"

void hwt_childrens_usage_start(struct childrens_usage *children)
{
    children->is_measuring = false;
    if (!hwt_sys_has_unreaped_children())
        children->is_measuring = hwt_sys_usage(USAGE_OF_REAPED_CHILDREN, &children->at_start) == 0;
}

void hwt_childrens_usage_add(struct childrens_usage *children)
{
    struct usage now;
    if (!children->is_measuring || hwt_sys_usage(USAGE_OF_REAPED_CHILDREN, &now) < 0)
        return;

    children->user_ns += now.items[USAGE_USER_NS] - children->at_start.items[USAGE_USER_NS];
    children->faults += now.items[USAGE_FAULTS] - children->at_start.items[USAGE_FAULTS];
    children->at_start = now;
}

static bool is_all_page_faults(const struct event *event)
{
    return event->parts[0].type == PERF_TYPE_SOFTWARE &&
           event->parts[0].config[0] == PERF_COUNT_SW_PAGE_FAULTS && !event->modifiers;
}

/* getrusage always sees somewhat more than the counters: the end of every exit, and the faults that the
 * kernel takes on a program's behalf. So only a gross difference counts. */
bool hwt_set_missed_a_child(const hwtally_counters *set, const hwtally_value *values,
                            const struct childrens_usage *children)
{
    enum { SLACK_NS = 20'000'000, SLACK_FAULTS = 10000 };
    uint64_t enabled_ns = 0;

    for (size_t slot = 0; slot < hwt_set_size(set); slot++) {
        if (hwt_set_outcome(set, slot)->source != SOURCE_PERF || values[slot].status < HWTALLY_ESTIMATED)
            continue;
        if (is_all_page_faults(hwt_set_event(set, slot)) &&
            children->faults > 2 * values[slot].count + SLACK_FAULTS)
            return true;
        if (values[slot].enabled_ns > enabled_ns)
            enabled_ns = values[slot].enabled_ns;
    }

    return enabled_ns && children->user_ns > 2 * enabled_ns + SLACK_NS;
}
