/* The session: a total for the whole process, and a report when it ends. */
#include "region/session.h"

#include "region/life.h"
#include "region/lock.h"
#include "region/record.h"
#include "region/settings.h"
#include "region/thread.h"
#include "set/unseen.h"
#include "sys/isolate.h"

static struct {
    hwtally_counters *set; /* NULL unless a session is open */
    bool inherited;        /* a forked child's parent had one open */
    struct childrens_usage children;
} session;

void hwt_session_after_fork(void)
{
    session.inherited |= session.set != NULL;
    if (session.set)
        hwtally_close(session.set);
    session.set = NULL;
}

/* Runs a step under the session lock, unless the session is a parent's. */
struct session_call {
    int (*step)(void *context);
    void *context;
};

static int run_call(void *context)
{
    const struct session_call *call = context;
    if (!hwt_has_locks())
        return -ENOMEM;
    hwt_lock(SESSION_LOCK);
    hwt_lock(RECORDING_LOCK);
    int result = hwt_regions_check();
    hwt_unlock(RECORDING_LOCK);
    if (result == 0)
        result = session.inherited ? -ESTALE : call->step(call->context);
    hwt_unlock(SESSION_LOCK);
    return result;
}

static int call_session(int (*step)(void *context), void *context, unsigned flags)
{
    if (hwt_holds_a_lock())
        return -EBUSY;
    hwt_regions_start_up();
    return hwt_sys_isolate(run_call, &(struct session_call){step, context}, flags);
}

struct configuration {
    hwtally_session_options options;
    hwtally_error error;
};

static int configure(void *context)
{
    struct configuration *chosen = context;
    int result = session.set ? -EBUSY : hwt_settings_change(&chosen->options, &chosen->error);
    if (result == 0 && chosen->options.output)
        result = hwt_regions_wake();
    if (result == 0)
        hwt_settings_parse_events();
    return result;
}

int hwtally_session_configure(const hwtally_session_options *options, hwtally_error *error)
{
    struct configuration chosen = {0};
    int result = hwt_copy_options(&chosen.options, sizeof chosen.options, options, error);
    if (result < 0)
        return result;

    result = call_session(configure, &chosen, 0);
    if (result == 0)
        return 0;
    if (chosen.error.code)
        return FAIL(error, -result, "%s", chosen.error.message);
    if (result == -ENOMEM)
        return OUT_OF_MEMORY(error);
    return FAIL(error, EBUSY,
                "counting has begun; configure before the session starts and before any region");
}

static int settle_events(void *events)
{
    hwt_lock(RECORDING_LOCK);
    *(const char **)events = hwt_settings_fix_events(hwt_recording, true);
    hwt_unlock(RECORDING_LOCK);
    return 0;
}

/* With events that cannot be parsed it still measures time, and gives their error. */
static int open_session(void)
{
    const hwtally_options options = {.scope = HWTALLY_PROCESS};
    const char *events = NULL;
    if (!hwt_recording->parsed)
        hwt_settings_parse_events();
    hwt_sys_isolate(settle_events, &events, WITHOUT_MALLOC);

    hwtally_counters *set = NULL;
    hwtally_error error;
    int result = hwt_set_plan_and_open(events, &options, CAUSE_NONE, &set, &error);
    if (result == -EMFILE)
        result = hwt_set_plan_and_open(events, &options, CAUSE_DESCRIPTORS, &set, &error);
    if (result < 0) {
        hwt_recording_note(hwt_recording, &error);
        hwt_set_plan_and_open("duration_time", &options, CAUSE_DESCRIPTORS, &set, NULL);
    }
    if (set && hwt_set_warm_up(set) < 0) {
        hwtally_close(set);
        return -ENOMEM;
    }

    session.children = (struct childrens_usage){0};
    STORE_RELEASE(session.set, set);
    if (set && hwt_recording_is_owned_here(hwt_recording))
        STORE(hwt_recording->owner->has_session, true);
    return result;
}

static int start(void *unused)
{
    (void)unused;
    int result = hwt_regions_wake();
    if (result == 0 && !session.set)
        result = open_session();
    if (session.set && !hwt_set_is_running(session.set))
        hwt_childrens_usage_start(&session.children);
    int started = session.set ? hwtally_start(session.set) : 0;
    return result < 0 ? result : started;
}

int hwtally_session_start(void)
{
    return call_session(start, NULL, 0);
}

static int pause_total(void)
{
    int result = hwtally_pause(session.set);
    if (result == 0)
        hwt_childrens_usage_add(&session.children);
    return result;
}

/* Not isolated, which would only add to what the total counts. */
int hwtally_session_pause(void)
{
    if (hwt_holds_a_lock())
        return -EBUSY;
    if (!hwt_has_locks())
        return -EINVAL;
    hwt_lock(SESSION_LOCK);
    int result = session.inherited ? -ESTALE : pause_total();
    hwt_unlock(SESSION_LOCK);
    return result;
}

static void look_for_missed_children(hwtally_counters *set)
{
    struct pool pool = {0};
    hwtally_value *values = POOL_ARRAY(&pool, hwtally_value, hwt_set_size(set));
    if (hwtally_read(set, values, hwt_set_size(set)) == 0 &&
        hwt_set_missed_a_child(set, values, &session.children))
        hwt_set_mark_incomplete(set, UNSEEN_CHILD_REASON);
    hwt_pool_free(&pool);
}

int hwt_session_close(void)
{
    hwtally_counters *set = session.set;
    if (hwt_set_check(set) < 0)
        return -EINVAL;
    pause_total();
    look_for_missed_children(set);
    int result = hwt_record_set(RESULT_SESSION, "session", set);
    STORE_RELEASE(session.set, NULL);
    hwtally_close(set);
    return result;
}

static int end(void *unused)
{
    (void)unused;
    if (!session.set)
        return -EINVAL;
    int result = hwt_session_close();

    /* Under `hwtally stat --regions`, and in a worker of a process that reports, regions go on. */
    if (!hwt_recording_is_owned_here(hwt_recording))
        return result;
    STORE(hwt_recording->owner->has_session, false);
    if (hwt_recording_is_under_stat(hwt_recording))
        return result;

    hwt_region_end_open_calls();
    int written = hwt_regions_finish();
    return result < 0 ? result : written;
}

int hwtally_session_end(void)
{
    return call_session(end, NULL, MAY_BLOCK);
}
