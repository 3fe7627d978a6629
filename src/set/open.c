/* Opening a set: its memory, its share of descriptors, and the choice of how it will be read. */
#include "plan/descriptors.h"
#include "set/inside.h"
#include "sys/fork.h"
#include "sys/helper.h"
#include "sys/process.h"

THREAD_LOCAL uint64_t hwt_thread_token;

enum { ATTEMPTS_TO_CATCH_THREADS = 4 };

static bool mark_with_process(hwtally_counters *set)
{
    const struct wiped_by_fork *process = hwt_sys_wiped_by_fork();
    if (!process)
        return false;
    set->process_mark = &process->mark;
    set->mark = LOAD(process->mark);
    set->opener_process = hwt_sys_process_id();
    set->opener_thread = hwt_sys_thread_id();
    return true;
}

static hwtally_counters *allocate(const struct plan *plan)
{
    struct pool pool = {0};
    size_t size = plan->events.count;
    hwtally_counters *set = POOL_ARRAY(&pool, hwtally_counters, 1);
    struct reading *readings = POOL_ARRAY(&pool, struct reading, 4 * size);
    struct kept *kept = POOL_ARRAY(&pool, struct kept, size);
    struct outcome *outcomes = POOL_ARRAY(&pool, struct outcome, size);
    struct recent *recent = POOL_ARRAY(&pool, struct recent, size);
    if (!set || !readings || !kept || !recent || !outcomes || !mark_with_process(set)) {
        hwt_pool_free(&pool);
        return NULL;
    }
    if (!hwt_thread_token)
        hwt_thread_token = hwt_sys_unique_number();
    set->pool = pool;
    set->plan = plan;
    set->size = size;
    set->opener_token = hwt_thread_token;
    set->fast_token = UINT64_MAX;
    set->totals[0].readings = readings;
    set->totals[1].readings = readings + size;
    set->hardware = readings + 2 * size;
    set->zeros = readings + 3 * size;
    set->tripwire.kept = kept;
    set->recent = recent;
    set->outcomes = memcpy(outcomes, plan->outcomes, size * sizeof *outcomes);
    return set;
}

/* Without the log, switches still come from getrusage. */
static int open_stand_ins(hwtally_counters *set)
{
    const struct plan *plan = set->plan;
    struct slot_items *accounted = &set->accounts.taps;
    for (size_t i = 0; i < plan->from_rusage.count; i++)
        hwt_add_slot_item(&set->pool, accounted, plan->from_rusage.items[i].slot,
                          plan->from_rusage.items[i].item);
    int result = plan->from_switch_log.count ? hwt_switch_log_open(&set->log, &plan->from_switch_log) : 0;
    if (hwt_is_shortage(result))
        return result;
    for (size_t i = 0; result < 0 && i < plan->from_switch_log.count; i++) {
        const struct slot_item *tap = &plan->from_switch_log.items[i];
        if (tap->item == PERF_COUNT_SW_CONTEXT_SWITCHES) {
            hwt_outcome_use_rusage(&set->outcomes[tap->slot]);
            hwt_add_slot_item(&set->pool, accounted, tap->slot, USAGE_SWITCHES);
        } else {
            hwt_outcome_refuse(&set->outcomes[tap->slot],
                               result == -EPERM
                                   ? hwt_diagnosis(CAUSE_LOCKED_MEMORY)
                                   : hwt_plan_diagnose(plan, &set->pool, plan->refusal, LEVEL_FOR_KERNEL));
        }
    }
    return 0;
}

/* Whatever is refused here is read with read() instead, which gives the same counts. */
static void choose_ways_of_reading(hwtally_counters *set, bool with_tripwire)
{
    size_t core_groups = set->group_count - set->first_core_group;
    if (with_tripwire)
        set->fast_read_refusal =
            hwt_tripwire_open(&set->tripwire, &set->pool, set->groups, set->log.page ? &set->log : NULL);
    if (core_groups && set->plan->registers_readable) {
        int result =
            hwt_registers_open(&set->registers, &set->pool, set->groups + set->first_core_group, core_groups);
        if (result < 0)
            set->fast_read_refusal = result;
    }
    if (set->tripwire.page || set->registers.count)
        set->fast_token = hwt_thread_token;
    set->span = set->size;
    while (set->span && (set->outcomes[set->span - 1].scaling.flags & SCALING_UNAVAILABLE))
        set->span--;
    set->has_hardware = core_groups > 0;
    set->has_extras = set->group_count > (set->tripwire.page != NULL) || set->accounts.taps.count;
}

struct opening {
    hwtally_counters *set;
    const struct places *places;
    bool with_tripwire;
};

/* Gives the number of places that still existed, or a negative errno. */
static int open_counters(void *context)
{
    struct opening *opening = context;
    int result = open_stand_ins(opening->set);
    return result < 0 ? result : hwt_set_attach(opening->set, opening->places, &opening->with_tripwire);
}

static int open_at(hwtally_counters *set, const struct places *places, size_t most_descriptors,
                   hwtally_error *error)
{
    size_t needed = hwt_descriptors_needed(set->plan, places);
    int result = hwt_reserve_descriptors(needed, most_descriptors, error);
    if (result < 0)
        return result;
    set->descriptors = needed;

    const struct plan *plan = set->plan;
    struct opening opening = {set, places, plan->fast_reads && needed > 0 && hwt_tripwire_works()};
    result = needed ? hwt_sys_open_on_helper(open_counters, &opening) : open_counters(&opening);
    int started = set->log.page ? hwt_switch_log_start(&set->log) : 0;
    if (result > 0 && started < 0)
        result = started;
    if (result == 0)
        return hwt_target_gone(&set->plan->target, error);
    if (result < 0)
        return hwt_is_shortage(result)
                   ? hwt_explain_shortage(result, needed, error)
                   : FAIL(error, -result, "perf_event_open failed: %s", hwt_error_text(-result));

    set->accounts.target = &plan->target;
    if (set->accounts.taps.count)
        hwt_sys_own_usage_source(&set->accounts.thread);
    choose_ways_of_reading(set, opening.with_tripwire);
    return set->pool.failed ? OUT_OF_MEMORY(error) : 0;
}

void hwt_set_mark_incomplete(hwtally_counters *set, const char *reason)
{
    for (struct outcome *outcome = set->outcomes; outcome < set->outcomes + set->size; outcome++) {
        if (outcome->source != SOURCE_PERF || (outcome->scaling.flags & SCALING_UNAVAILABLE))
            continue;
        outcome->diagnosis.reason = reason;
        __atomic_fetch_or(&outcome->scaling.flags, SCALING_INCOMPLETE, __ATOMIC_RELAXED);
    }
}

/* A thread born during the open has the counters already if its parent had them, and lacks them if not. There
 * is no telling which, so `*missed_threads` asks for another attempt. */
static int open_once(hwtally_counters *set, size_t most_descriptors, bool *missed_threads,
                     hwtally_error *error)
{
    const struct target *target = &set->plan->target;
    struct places before;
    struct places after;
    int result = hwt_target_places(&set->pool, target, &before, error);
    if (result == 0)
        result = open_at(set, &before, most_descriptors, error);
    if (result < 0 || set->group_count == 0)
        return result;
    result = hwt_target_places(&set->pool, target, &after, error);
    *missed_threads = result == 0 && !after.incomplete && hwt_places_grew(&before, &after);
    if (before.incomplete)
        hwt_set_mark_incomplete(set, "the process's other threads could not be listed; is /proc mounted?");
    else if (*missed_threads)
        hwt_set_mark_incomplete(
            set, "threads kept starting while the set was being opened, and some may be missing");
    return result;
}

int hwt_set_open(const struct plan *plan, size_t most_descriptors, hwtally_counters **set,
                 hwtally_error *error)
{
    for (int attempt = 1;; attempt++) {
        hwtally_counters *opened = allocate(plan);
        if (!opened)
            return OUT_OF_MEMORY(error);
        bool missed_threads = false;
        int result = open_once(opened, most_descriptors, &missed_threads, error);
        if (result == 0 && (!missed_threads || attempt == ATTEMPTS_TO_CATCH_THREADS)) {
            *set = opened;
            return 0;
        }
        hwtally_close(opened);
        if (result != 0)
            return result;
    }
}

int hwt_set_plan_and_open(const char *events, const hwtally_options *options, enum cause without_perf,
                          hwtally_counters **set, hwtally_error *error)
{
    struct plan *plan = NULL;
    int result = hwt_plan(events, options, without_perf, &plan, error);
    if (result == 0)
        result = hwt_set_open(plan, options->max_descriptors, set, error);
    if (result != 0) {
        hwt_plan_free(plan);
        return result;
    }

    /* The counters hold on to a cgroup, and its descriptor would be one more that the host could close. */
    hwt_target_release(&plan->target);
    (*set)->owned_plan = plan;
    return 0;
}

int hwt_set_require_all(const hwtally_counters *set, size_t *available, hwtally_error *error)
{
    int result = 0;
    for (size_t slot = 0; slot < set->size; slot++) {
        if (!(set->outcomes[slot].scaling.flags & SCALING_UNAVAILABLE))
            ++*available;
        else if (result == 0)
            result = FAIL(error, ENOTSUP, "%.150s is unavailable: %s", set->plan->events.events[slot].name,
                          set->outcomes[slot].diagnosis.reason);
    }
    return result;
}

struct open_request {
    const char *events;
    hwtally_options options;
    hwtally_error *error;
    hwtally_counters *set;
};

static int open_for_host(void *context)
{
    struct open_request *request = context;
    hwtally_error *error = request->error;
    int result = hwt_set_plan_and_open(request->events, &request->options, CAUSE_NONE, &request->set, error);
    if (result != 0)
        return result;

    if (request->options.flags & HWTALLY_REQUIRE_ALL)
        result = hwt_set_require_all(request->set, &(size_t){0}, error);
    if (result == 0 && hwt_set_warm_up(request->set) < 0)
        result = OUT_OF_MEMORY(error);
    if (result < 0)
        hwtally_close(request->set);
    return result;
}

hwtally_counters *hwtally_open_with(const char *events, const hwtally_options *options, hwtally_error *error)
{
    struct open_request request = {.events = events, .error = error};
    if (error)
        *error = (hwtally_error){0};
    if (hwt_copy_options(&request.options, sizeof request.options, options, error) < 0 ||
        hwt_sys_isolate(open_for_host, &request, 0) != 0)
        return NULL;

    if (request.set->plan->target.starts_at_exec)
        hwtally_start(request.set);
    return request.set;
}

hwtally_counters *hwtally_open(const char *events, hwtally_scope scope, hwtally_error *error)
{
    return hwtally_open_with(
        events, &(hwtally_options){.size = sizeof(hwtally_options), .scope = (int32_t)scope}, error);
}
