/* The recording keeps the parsed list and the plans, so that most threads only have to open a plan. */
#include "region/open_counters.h"

#include "region/lock.h"
#include "sys/process.h"
#include "sys/seccomp.h"
#include "sys/simulator.h"

void hwt_parse_events_ahead(struct recording *recording, const char *events, const char *origin)
{
    struct pool pool = {};
    struct parsed_events *parsed = POOL_ARRAY(&pool, struct parsed_events, 1);
    if (!parsed)
        return;

    parsed->text = hwt_pool_copy(&pool, events);
    parsed->origin = hwt_pool_copy(&pool, origin);
    parsed->definitions = hwt_definitions_version();
    parsed->list.pool = pool;
    hwt_parse_events(&parsed->list, events, &parsed->error);

    /* Once there is a plan, it may be using the recording's present list, which must then stay. */
    struct parsed_events *unused = parsed;
    hwt_lock(RECORDING_LOCK);
    if (!recording->plans && !parsed->list.pool.failed) {
        unused = recording->parsed;
        STORE_RELEASE(recording->parsed, parsed);
    }
    hwt_unlock(RECORDING_LOCK);

    if (unused)
        hwt_pool_free(&unused->list.pool);
}

static bool is_parsed_already(const struct recording *recording)
{
    const struct parsed_events *parsed = recording->parsed;
    return parsed && strcmp(parsed->text, recording->region_events) == 0 &&
           parsed->definitions == hwt_definitions_version();
}

static int plan_region_events(const struct recording *recording, enum cause without_perf, struct plan **plan,
                              hwtally_error *error)
{
    if (!is_parsed_already(recording))
        return hwt_plan(recording->region_events, &(hwtally_options){}, without_perf, plan, error);

    *error = recording->parsed->error;
    if (error->code)
        return -error->code;
    return hwt_plan_parsed(&recording->parsed->list, without_perf, plan, error);
}

/* If the events themselves are at fault, the plan measures only time, and the report says why. */
static int make_plan(struct recording *recording, enum cause without_perf, struct plan **plan)
{
    hwtally_error error;
    int result = plan_region_events(recording, without_perf, plan, &error);
    if (result == 0 || result == -EMFILE || result == -ENOMEM)
        return result;

    hwt_recording_note(recording, ONLY_TIME_PREFACE, &error);
    return hwt_plan("duration_time", &(hwtally_options){}, without_perf, plan, nullptr);
}

static int open_planned(struct recording *recording, enum cause without_perf, size_t most_descriptors,
                        hwtally_counters **set)
{
    int user = hwt_sys_user_id();
    struct cached_plan *cached = recording->plans;
    while (cached && (cached->user != user || cached->without_perf != without_perf))
        cached = cached->next;

    if (!cached) {
        cached = POOL_ARRAY(&recording->pool, struct cached_plan, 1);
        if (!cached)
            return -ENOMEM;

        *cached = (struct cached_plan){.next = recording->plans, .user = user, .without_perf = without_perf};
        int result = make_plan(recording, without_perf, &cached->plan);
        if (result < 0)
            return result;
        STORE_RELEASE(recording->plans, cached);
    }

    return hwt_set_open(cached->plan, most_descriptors, set, nullptr);
}

int hwt_open_thread_counters(struct recording *recording, hwtally_counters **set)
{
    if (hwt_sys_simulated_costs())
        return open_planned(recording, CAUSE_NONE, 0, set);
    if (hwt_sys_perf_is_lethal())
        return open_planned(recording, CAUSE_LETHAL_SECCOMP, 0, set);

    /* The program has not asked for these descriptors. So regions take a quarter of the limit at most, and
     * nothing from a program that has less than a quarter left. */
    uint64_t limit = hwt_sys_descriptor_limit();
    uint64_t quarter = limit / 4;
    if (quarter > 0 && hwt_sys_next_descriptor() < limit - quarter) {
        int result = open_planned(recording, CAUSE_NONE, (size_t)quarter, set);
        if (result == 0 || result == -ENOMEM)
            return result;
    }

    return open_planned(recording, CAUSE_DESCRIPTORS, 0, set);
}
