/* Opening a set: its memory, its share of descriptors, its groups and then its readers. */
#include "plan/descriptors.h"
#include "read/one_shot.h"
#include "set/inside.h"
#include "sys/fork.h"
#include "sys/helper.h"
#include "sys/process.h"

enum { ATTEMPTS_TO_CATCH_THREADS = 4 };

/* False if there is no memory. */
static bool note_opener(struct opener *opener)
{
    const struct wiped_by_fork *process = hwt_sys_wiped_by_fork();
    if (!process)
        return false;
    if (!hwt_thread_token)
        hwt_thread_token = hwt_sys_unique_number();

    *opener = (struct opener){.process_mark = &process->mark,
                              .mark = LOAD(process->mark),
                              .token = hwt_thread_token,
                              .process = hwt_sys_process_id(),
                              .thread = hwt_sys_thread_id()};
    return true;
}

static hwtally_counters *allocate(const struct plan *plan)
{
    struct pool pool = {};
    size_t size = plan->events.count;
    hwtally_counters *set = POOL_ARRAY(&pool, hwtally_counters, 1);
    struct reading *readings = POOL_ARRAY(&pool, struct reading, 3 * size);
    struct outcome *outcomes = POOL_ARRAY(&pool, struct outcome, size);
    if (!set || !readings || !outcomes || !note_opener(&set->opener)) {
        hwt_pool_free(&pool);
        return nullptr;
    }

    set->pool = pool;
    set->plan = plan;
    set->size = size;
    set->totals[0].readings = readings;
    set->totals[1].readings = readings + size;
    set->zeros = readings + 2 * size;
    set->failures.outcomes = memcpy(outcomes, plan->outcomes, size * sizeof *outcomes);
    set->readers.fast_thread = NO_THREAD;
    return set;
}

struct kernel_job {
    struct readers *readers;
    struct opening *opening;
};

/* Makes every call of perf_event_open. Gives the number of places that still existed, or a negative errno. */
static int open_in_kernel(void *context)
{
    const struct kernel_job *job = context;
    int result = hwt_readers_open_switch_log(job->readers, job->opening);
    if (result < 0)
        return result;
    return hwt_groups_open(job->opening);
}

static int open_counters(hwtally_counters *set, struct opening *opening, hwtally_error *error)
{
    struct kernel_job job = {&set->readers, opening};
    int present = 0;
    if (set->reserved_descriptors)
        present = hwt_sys_open_on_helper(open_in_kernel, &job);
    else
        present = open_in_kernel(&job);
    int started = hwt_readers_start_switch_log(&set->readers, opening);

    if (present == 0)
        return hwt_target_gone(&set->plan->target, error);
    int result = present < 0 ? present : started;
    if (hwt_is_shortage(result))
        return hwt_explain_shortage(result, set->reserved_descriptors, error);
    if (result < 0)
        return FAIL(error, -result, "perf_event_open failed: %s", hwt_error_text(-result));
    return 0;
}

static size_t span_of(const hwtally_counters *set)
{
    size_t span = set->size;
    while (span && !hwt_is_available(hwt_set_outcome(set, span - 1)))
        span--;
    return span;
}

static int open_at(hwtally_counters *set, const struct places *places, size_t most_descriptors,
                   hwtally_error *error)
{
    const struct plan *plan = set->plan;
    size_t needed = hwt_descriptors_needed(plan, places);
    int result = hwt_reserve_descriptors(needed, most_descriptors, error);
    if (result < 0)
        return result;
    set->reserved_descriptors = needed;

    struct opening opening = {.plan = plan,
                              .places = places,
                              .pool = &set->pool,
                              .failures = &set->failures,
                              .groups = &set->groups,
                              .opener_thread = set->opener.thread,
                              .with_tripwire = plan->fast_reads && needed > 0 && hwt_one_shot_works()};

    /* A copy, since this set may have to take more from getrusage than its plan does. */
    for (size_t i = 0; i < plan->from_rusage.count; i++) {
        struct slot_item planned = plan->from_rusage.items[i];
        hwt_add_slot_item(&set->pool, &opening.from_rusage, planned.slot, planned.item);
    }

    result = open_counters(set, &opening, error);
    if (result < 0)
        return result;
    if (hwt_readers_open(&set->readers, &opening) < 0)
        return OUT_OF_MEMORY(error);

    set->span = span_of(set);
    return 0;
}

/* A thread born during the open has the counters already if its parent had them, and lacks them if not. There
 * is no telling which, so `*missed_threads` asks for another attempt. */
static int open_once(hwtally_counters *set, size_t most_descriptors, bool *missed_threads,
                     hwtally_error *error)
{
    const struct target *target = &set->plan->target;
    struct places before;
    int result = hwt_target_places(&set->pool, target, &before, error);
    if (result == 0)
        result = open_at(set, &before, most_descriptors, error);
    if (result < 0 || !hwt_set_uses_perf(set))
        return result;

    struct places after;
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

int hwt_set_open_and_own(struct plan *plan, size_t most_descriptors, hwtally_counters **set,
                         hwtally_error *error)
{
    int result = hwt_set_open(plan, most_descriptors, set, error);
    if (result != 0) {
        hwt_plan_free(plan);
        return result;
    }

    /* The counters hold on to a cgroup, and its descriptor would be one more that the host could close. */
    hwt_target_release(&plan->target);
    (*set)->owned_plan = plan;
    return 0;
}

int hwt_set_plan_and_open(const char *events, const hwtally_options *options, enum cause without_perf,
                          hwtally_counters **set, hwtally_error *error)
{
    struct plan *plan = nullptr;
    int result = hwt_plan(events, options, without_perf, &plan, error);
    if (result != 0)
        return result;
    return hwt_set_open_and_own(plan, options->max_descriptors, set, error);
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

    size_t available = 0;
    if (request->options.flags & HWTALLY_REQUIRE_ALL)
        result = hwt_set_require_all(request->set, &available, error);
    if (result == 0 && (hwt_set_warm_up(request->set) < 0 || hwt_set_discount_simulated(request->set) < 0))
        result = OUT_OF_MEMORY(error);

    if (result < 0)
        hwtally_close(request->set);
    return result;
}

hwtally_counters *hwtally_open_with(const char *events, const hwtally_options *options, hwtally_error *error)
{
    if (error)
        *error = (hwtally_error){};

    struct open_request request = {.events = events, .error = error};
    if (hwt_copy_options(&request.options, sizeof request.options, options, error) < 0)
        return nullptr;
    if (hwt_sys_isolate(open_for_host, &request, 0) != 0)
        return nullptr;

    if (request.set->plan->target.starts_at_exec)
        hwtally_start(request.set);
    return request.set;
}

hwtally_counters *hwtally_open(const char *events, hwtally_scope scope, hwtally_error *error)
{
    hwtally_options options = {.size = sizeof options, .scope = (int32_t)scope};
    return hwtally_open_with(events, &options, error);
}
