#include "meter.h"

#include "exec_watch.h"
#include "result/accumulate.h"
#include "result/from_set.h"
#include "sys/clock.h"
#include "sys/launch.h"
#include "sys/process.h"

struct gauge {
    hwtally_counters *set;
    hwtally_options options;
    struct worker worker;
    hwtally_value *earlier;
    hwtally_value *latest;
    bool used;
};

/* The threads of one process can all be counted the same way, and planning costs more than opening. */
static const struct plan *plan_of_sibling(struct meter *meter, struct worker worker)
{
    const struct gauge *last = meter->count ? &meter->gauges[meter->count - 1] : NULL;
    if (!last || !worker.pid || !worker.tid || last->worker.pid != worker.pid ||
        hwt_set_plan(last->set)->target.kind != TARGET_THREAD)
        return NULL;
    struct plan *plan = POOL_ARRAY(&meter->pool, struct plan, 1);
    if (plan) {
        *plan = *hwt_set_plan(last->set);
        plan->target.pid = worker.tid;
    }
    return plan;
}

int hwt_meter_add(struct meter *meter, hwtally_options options, struct worker worker, hwtally_error *error)
{
    /* This process is ours, so only a few descriptors need be left for the rest of it. */
    enum { SPARE_DESCRIPTORS = 6 };
    hwt_sys_raise_descriptor_limit();
    uint64_t limit = hwt_sys_descriptor_limit();
    options.size = sizeof options;
    options.max_descriptors =
        limit > SPARE_DESCRIPTORS ? (uint32_t)(limit < INT32_MAX ? limit : INT32_MAX) - SPARE_DESCRIPTORS : 1;

    hwtally_counters *set = NULL;
    const struct plan *plan = plan_of_sibling(meter, worker);
    int result = plan ? hwt_set_open(plan, options.max_descriptors, &set, error)
                      : hwt_set_plan_and_open(meter->events, &options, meter->without_perf, &set, error);
    if (result < 0)
        return result;
    hwtally_value *values = POOL_ARRAY(&meter->pool, hwtally_value, 2 * hwt_set_size(set));
    struct gauge *gauge = values ? POOL_APPEND(&meter->pool, meter->gauges, meter->count) : NULL;
    if (!gauge) {
        hwtally_close(set);
        return OUT_OF_MEMORY(error);
    }
    *gauge = (struct gauge){set, options, worker, values, values + hwt_set_size(set), false};
    return 0;
}

int hwt_meter_add_launched(struct meter *meter, const struct command *commands, size_t count,
                           hwtally_error *error)
{
    for (size_t i = 0; i < count; i++)
        if (hwt_sys_exec_drops_counters(commands[i].arguments[0]))
            meter->without_perf = CAUSE_SETUID;
    int result =
        hwt_meter_add(meter, (hwtally_options){.flags = HWTALLY_START_AT_EXEC}, (struct worker){0}, error);
    if (result == 0 && hwt_set_uses_perf(meter->gauges[0].set))
        hwt_exec_watch_open();
    return result;
}

int hwt_meter_require(const struct meter *meter, bool all, hwtally_error *error)
{
    int result = 0;
    for (const struct gauge *gauge = meter->gauges;
         gauge != END_OF(meter->gauges, meter->count) && !(all && result); gauge++) {
        size_t available = 0;
        result = hwt_set_require_all(gauge->set, &available, error);
        if (!all && available > 0)
            return 0;
    }
    return result;
}

/* A program that an earlier run left behind still has that run's counters, and must not be counted in the
 * next. */
static int leave_stragglers_behind(const struct meter *meter, struct gauge *gauge, hwtally_error *error)
{
    if (!gauge->used || hwt_set_plan(gauge->set)->target.kind != TARGET_LAUNCHED ||
        !hwt_sys_has_unreaped_children())
        return 0;
    hwtally_counters *fresh = NULL;
    int result = hwt_set_plan_and_open(meter->events, &gauge->options, meter->without_perf, &fresh, error);
    if (result < 0)
        return result;
    if (hwt_set_size(fresh) != hwt_set_size(gauge->set)) {
        hwtally_close(fresh);
        return FAIL(error, ESTALE, "the kernel's events changed between two runs");
    }
    hwt_set_close(gauge->set, false);
    gauge->set = fresh;
    return 0;
}

/* Why the counters have missed some of the command, or NULL. */
static const char *why_counters_were_dropped(struct meter *meter)
{
    const struct gauge *gauge = meter->gauges;
    if (hwt_set_plan(gauge->set)->target.kind != TARGET_LAUNCHED)
        return NULL;
    enum exec_finding finding = hwt_exec_watch_finding();
    if (finding == SOME_DROPPED)
        return "the command ran a setuid or unreadable program, which the kernel does not let this user "
               "count";
    if (finding == NONE_DROPPED)
        return NULL;

    hwt_childrens_usage_add(&meter->children);
    return hwt_set_missed_a_child(gauge->set, gauge->latest, &meter->children) ? UNSEEN_CHILD_REASON : NULL;
}

int hwt_meter_start(struct meter *meter, hwtally_error *error)
{
    for (struct gauge *gauge = meter->gauges; gauge != END_OF(meter->gauges, meter->count); gauge++) {
        int result = leave_stragglers_behind(meter, gauge, error);
        if (result < 0)
            return result;
        hwtally_reset(gauge->set);
        hwtally_start(gauge->set);
        memset(gauge->earlier, 0, hwt_set_size(gauge->set) * sizeof *gauge->earlier);
        gauge->used = true;
    }
    hwt_exec_watch_reset();
    meter->children = (struct childrens_usage){0};
    hwt_childrens_usage_start(&meter->children);
    meter->since_ns = hwt_sys_now();
    return 0;
}

static struct result take_share(struct gauge *gauge, struct pool *pool, struct result share)
{
    size_t size = hwt_set_size(gauge->set);
    hwtally_subtract(gauge->set, gauge->latest, gauge->earlier, gauge->earlier, size);
    hwt_result_add_values(pool, &share, gauge->set, gauge->earlier);
    memcpy(gauge->earlier, gauge->latest, size * sizeof *gauge->latest);
    share.worker = gauge->worker;
    return share;
}

struct result hwt_meter_take(struct meter *meter, struct pool *pool)
{
    uint64_t now = hwt_sys_now();
    for (struct gauge *gauge = meter->gauges; gauge != END_OF(meter->gauges, meter->count); gauge++)
        hwtally_read(gauge->set, gauge->latest, hwt_set_size(gauge->set));
    struct result total = hwt_result_named(pool, RESULT_COMMAND, meter->name);
    struct result blank = total;
    blank.calls = 1;
    blank.duration = hwt_duration_of(now - meter->since_ns);
    meter->since_ns = now;
    for (size_t i = 0; i < meter->count; i++) {
        struct result share = take_share(&meter->gauges[i], pool, blank);
        hwt_accumulate(pool, &total, &share, meter->by_worker ? ACCUMULATE_WORKER | ACCUMULATE_SPREAD : 0);
    }
    hwt_settle(pool, &total);
    const char *dropped = why_counters_were_dropped(meter);
    for (size_t i = 0; dropped && i < total.figure_count; i++)
        if (total.figures[i].source == SOURCE_PERF)
            hwt_make_partial(&total.figures[i], dropped);

    /* The sets ran side by side, in one run. */
    total.calls = 1;
    total.duration = blank.duration;
    return total;
}

void hwt_meter_close(struct meter *meter)
{
    hwt_exec_watch_close();
    bool slow = false;
    for (size_t i = 0; i < meter->count; i++)
        slow |= hwt_set_has_tracepoints(meter->gauges[i].set);
    for (size_t i = 0; i < meter->count && slow; i++)
        hwt_set_switch(meter->gauges[i].set, false);
    if (slow)
        hwt_sys_close_after_exit();
    /* Backwards, since a set may borrow the plan of an earlier one. */
    for (size_t i = meter->count; i-- > 0;)
        hwt_set_close(meter->gauges[i].set, false);
    hwt_pool_free(&meter->pool);
    meter->count = 0;
}
