/* The sets keep counting between takes, and each take subtracts the previous reading. Counts are marked as
 * partial if the kernel took the counters away from one of the command's programs. */
#include "meter.h"

#include "exec_watch.h"
#include "result/accumulate.h"
#include "result/from_set.h"
#include "sys/clock.h"
#include "sys/launch.h"
#include "sys/process.h"
#include "sys/usage.h"

struct meter_set {
    hwtally_counters *counters;
    hwtally_options options; /* to open it again */
    struct worker worker;
    hwtally_value *previous; /* the reading at the last take */
    hwtally_value *latest;
    bool was_started;
};

static enum target_kind target_kind_of(const struct meter_set *set)
{
    return hwt_set_plan(set->counters)->target.kind;
}

/* A copy of the last set's plan if that set is for another thread of the same process, and otherwise nullptr.
 * The threads of one process can all be counted the same way, and planning costs more than opening. */
static const struct plan *plan_of_sibling(struct meter *meter, struct worker worker)
{
    if (meter->set_count == 0 || !worker.pid || !worker.tid)
        return nullptr;
    const struct meter_set *last = &meter->sets[meter->set_count - 1];
    if (last->worker.pid != worker.pid || target_kind_of(last) != TARGET_THREAD)
        return nullptr;

    struct plan *plan = POOL_ARRAY(&meter->pool, struct plan, 1);
    if (!plan)
        return nullptr;
    *plan = *hwt_set_plan(last->counters);
    plan->target.pid = worker.tid;
    return plan;
}

/* There is no host program to leave descriptors for, so the counters may have all but a few. */
static uint32_t descriptors_for_counters(void)
{
    enum { SPARE_DESCRIPTORS = 6 };
    uint64_t limit = hwt_sys_descriptor_limit();
    if (limit <= SPARE_DESCRIPTORS)
        return 1;

    if (limit > INT32_MAX)
        limit = INT32_MAX;
    return (uint32_t)limit - SPARE_DESCRIPTORS;
}

static int plan_and_open(const struct meter *meter, const hwtally_options *options,
                         hwtally_counters **counters, hwtally_error *error)
{
    struct plan *plan = nullptr;
    int result = hwt_plan(meter->events, options, meter->without_perf, &plan, error);
    if (result != 0)
        return result;

    plan->target.starter = meter->peak.starter.pid;
    if (plan->target.starter)
        hwt_plan_allow_peak(plan);
    return hwt_set_open_and_own(plan, options->max_descriptors, counters, error);
}

int hwt_meter_add(struct meter *meter, hwtally_options options, struct worker worker, hwtally_error *error)
{
    hwt_sys_raise_descriptor_limit();
    options.size = sizeof options;
    options.max_descriptors = descriptors_for_counters();

    hwtally_counters *counters = nullptr;
    const struct plan *plan = plan_of_sibling(meter, worker);
    int result = 0;
    if (plan)
        result = hwt_set_open(plan, options.max_descriptors, &counters, error);
    else
        result = plan_and_open(meter, &options, &counters, error);
    if (result < 0)
        return result;

    size_t size = hwt_set_size(counters);
    hwtally_value *values = POOL_ARRAY(&meter->pool, hwtally_value, 2 * size);
    struct meter_set *set = nullptr;
    if (values)
        set = POOL_APPEND(&meter->pool, meter->sets, meter->set_count);
    if (!set) {
        hwtally_close(counters);
        return OUT_OF_MEMORY(error);
    }

    *set = (struct meter_set){.counters = counters,
                              .options = options,
                              .worker = worker,
                              .previous = values,
                              .latest = values + size};
    return 0;
}

int hwt_meter_add_launched(struct meter *meter, const struct command *commands, size_t count,
                           hwtally_error *error)
{
    for (size_t i = 0; i < count; i++)
        if (hwt_sys_exec_drops_counters(commands[i].arguments[0]))
            meter->without_perf = CAUSE_SETUID;

    meter->events = hwt_peak_add_by_default(&meter->peak, &meter->pool, meter->events);
    if (meter->pool.failed)
        return OUT_OF_MEMORY(error);

    hwtally_options options = {.flags = HWTALLY_START_AT_EXEC};
    int result = hwt_meter_add(meter, options, (struct worker){}, error);
    if (result == 0 && hwt_set_uses_perf(meter->sets[0].counters))
        hwt_exec_watch_open(meter->peak.starter.pid);
    return result;
}

int hwt_meter_require_all(const struct meter *meter, hwtally_error *error)
{
    int result = 0;
    for (size_t i = 0; i < meter->set_count && result == 0; i++) {
        size_t available = 0;
        result = hwt_set_require_all(meter->sets[i].counters, &available, error);
    }
    return result;
}

int hwt_meter_require_any(const struct meter *meter, hwtally_error *error)
{
    int result = 0;
    for (size_t i = 0; i < meter->set_count; i++) {
        size_t available = 0;
        result = hwt_set_require_all(meter->sets[i].counters, &available, error);
        if (available > 0)
            return 0;
    }
    return result;
}

/* A process that an earlier run left behind still has that run's counters, and would be counted in the next
 * run unless the set is opened afresh. */
static bool is_inherited_by_orphans(const struct meter_set *set)
{
    if (!set->was_started || target_kind_of(set) != TARGET_LAUNCHED)
        return false;
    return hwt_sys_has_unreaped_children();
}

static int reopen(struct meter *meter, struct meter_set *set, hwtally_error *error)
{
    hwt_sys_starter_discard_spare(&meter->peak.starter);

    hwtally_counters *fresh = nullptr;
    int result = plan_and_open(meter, &set->options, &fresh, error);
    if (result < 0)
        return result;
    if (hwt_set_size(fresh) != hwt_set_size(set->counters)) {
        hwtally_close(fresh);
        return FAIL(error, ESTALE, "the kernel's events changed between two runs");
    }

    hwt_set_close(set->counters, false);
    set->counters = fresh;
    return 0;
}

int hwt_meter_start(struct meter *meter, hwtally_error *error)
{
    for (size_t i = 0; i < meter->set_count; i++) {
        struct meter_set *set = &meter->sets[i];
        if (is_inherited_by_orphans(set)) {
            int result = reopen(meter, set, error);
            if (result < 0)
                return result;
        }

        hwtally_reset(set->counters);
        hwtally_start(set->counters);
        memset(set->previous, 0, hwt_set_size(set->counters) * sizeof *set->previous);
        set->was_started = true;
    }

    hwt_exec_watch_reset();
    hwt_peak_start(&meter->peak);
    meter->children = (struct childrens_usage){};
    hwt_childrens_usage_start(&meter->children);
    meter->since_ns = hwt_sys_now();
    return 0;
}

int hwt_meter_run(struct meter *meter, const struct command *command, const struct ticker *ticker,
                  struct ending *ending, hwtally_error *error)
{
    struct command started = *command;
    if (meter->peak.starter.pid)
        started.starter = &meter->peak.starter;

    int result = hwt_command_run(&started, ticker, hwt_exec_watch_drain, ending, error);
    hwt_peak_end(&meter->peak);
    return result;
}

/* Why the counters have missed some of the command, or nullptr. */
static const char *why_counters_were_dropped(struct meter *meter)
{
    const struct meter_set *set = &meter->sets[0];
    if (target_kind_of(set) != TARGET_LAUNCHED)
        return nullptr;

    enum exec_finding finding = hwt_exec_watch_finding();
    if (finding == SOME_DROPPED)
        return "the command ran a setuid or unreadable program, which the kernel does not let this user "
               "count";
    if (finding == NONE_DROPPED)
        return nullptr;

    /* The watch cannot tell, so compare the counts with what getrusage has. */
    hwt_childrens_usage_add(&meter->children);
    if (hwt_set_missed_a_child(set->counters, set->latest, &meter->children))
        return UNSEEN_CHILD_REASON;
    return nullptr;
}

static void mark_if_counters_were_dropped(struct meter *meter, struct result *total)
{
    const char *reason = why_counters_were_dropped(meter);
    if (!reason)
        return;

    for (size_t i = 0; i < total->figure_count; i++)
        if (total->figures[i].source == SOURCE_PERF)
            hwt_make_partial(&total->figures[i], reason);
}

/* Gives the result a figure for what each of the set's events has counted since the last take. */
static void add_differences(struct meter_set *set, struct pool *pool, struct result *result)
{
    size_t size = hwt_set_size(set->counters);
    hwtally_value *differences = set->previous; /* they are worked out in place */
    hwtally_subtract(set->counters, set->latest, set->previous, differences, size);
    hwt_result_add_values(pool, result, set->counters, differences);

    memcpy(set->previous, set->latest, size * sizeof *set->latest);
}

struct result hwt_meter_take(struct meter *meter, struct pool *pool)
{
    uint64_t now = hwt_sys_now();
    for (size_t i = 0; i < meter->set_count; i++) {
        struct meter_set *set = &meter->sets[i];
        hwtally_read(set->counters, set->latest, hwt_set_size(set->counters));
    }

    struct result total = hwt_result_named(pool, RESULT_COMMAND, meter->name);
    struct result one_run = total;
    one_run.calls = 1;
    one_run.duration = hwt_duration_of(now - meter->since_ns);
    meter->since_ns = now;

    unsigned flags = meter->by_worker ? ACCUMULATE_WORKER | ACCUMULATE_SPREAD : 0;
    for (size_t i = 0; i < meter->set_count; i++) {
        struct result share = one_run;
        add_differences(&meter->sets[i], pool, &share);
        share.worker = meter->sets[i].worker;
        hwt_accumulate(pool, &total, &share, flags);
    }
    hwt_settle(pool, &total);
    mark_if_counters_were_dropped(meter, &total);
    hwt_peak_fill_in(&meter->peak, &total);

    /* The sets ran side by side, so their calls and durations do not add up. */
    total.calls = one_run.calls;
    total.duration = one_run.duration;
    return total;
}

static bool has_tracepoints(const struct meter *meter)
{
    for (size_t i = 0; i < meter->set_count; i++)
        if (hwt_set_has_tracepoints(meter->sets[i].counters))
            return true;
    return false;
}

void hwt_meter_close(struct meter *meter)
{
    hwt_exec_watch_close();

    /* The child's copies of the descriptors outlive us, so the counters are switched off first. */
    if (has_tracepoints(meter)) {
        for (size_t i = 0; i < meter->set_count; i++)
            hwt_set_switch(meter->sets[i].counters, false);
        hwt_sys_close_after_exit();
    }

    /* Backwards, since a set may borrow the plan of an earlier one. */
    for (size_t i = meter->set_count; i-- > 0;)
        hwt_set_close(meter->sets[i].counters, false);
    hwt_peak_close(&meter->peak);
    hwt_pool_free(&meter->pool);
    meter->set_count = 0;
}
