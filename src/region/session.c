/* Every call runs under the session lock, and all but a pause as isolated work. */
#include "region/session.h"

#include "region/life.h"
#include "region/lock.h"
#include "region/nesting.h"
#include "region/process.h"
#include "region/record.h"
#include "region/session_total.h"
#include "region/settings.h"
#include "sys/isolate.h"

struct session_step {
    isolated_work *work;
    void *context;
};

/* With the session lock: 0, or why this process may not use the session. */
static int check_session(void)
{
    hwt_lock(RECORDING_LOCK);
    int result = hwt_process_check();
    hwt_unlock(RECORDING_LOCK);
    if (result < 0)
        return result;

    return hwt_session_total_is_inherited() ? -ESTALE : 0;
}

static int run_under_lock(void *context)
{
    const struct session_step *step = context;
    if (!hwt_has_locks())
        return -ENOMEM;

    hwt_lock(SESSION_LOCK);
    int result = check_session();
    if (result == 0)
        result = step->work(step->context);
    hwt_unlock(SESSION_LOCK);
    return result;
}

static int run_step(isolated_work *work, void *context, unsigned isolation_flags)
{
    if (hwt_holds_a_lock())
        return -EBUSY;

    hwt_regions_start_up();
    return hwt_sys_isolate(run_under_lock, &(struct session_step){work, context}, isolation_flags);
}

struct configuration {
    hwtally_session_options options;
    hwtally_error error;
};

static int configure(void *context)
{
    struct configuration *chosen = context;
    if (hwt_session_total_is_open())
        return -EBUSY;

    int result = hwt_settings_change(&chosen->options, &chosen->error);
    if (result == 0 && chosen->options.output)
        result = hwt_regions_wake();
    if (result == 0)
        hwt_settings_parse_events();
    return result;
}

int hwt_session_configure(const hwtally_session_options *options, hwtally_error *error)
{
    struct configuration chosen = {};
    int result = hwt_copy_options(&chosen.options, sizeof chosen.options, options, error);
    if (result < 0)
        return result;

    result = run_step(configure, &chosen, 0);
    if (result == 0)
        return 0;

    if (chosen.error.code)
        return FAIL(error, -result, "%s", chosen.error.message);
    if (result == -ENOMEM)
        return OUT_OF_MEMORY(error);
    return FAIL(error, EBUSY,
                "counting has begun; configure before the session starts and before any region");
}

static int start(void *)
{
    int result = hwt_regions_wake();
    if (result == 0 && !hwt_session_total_is_open())
        result = hwt_session_total_open();
    if (!hwt_session_total_is_open())
        return result;

    /* After an error in the events, the total is open all the same, and measures time. */
    int started = hwt_session_total_start();
    return result < 0 ? result : started;
}

int hwt_session_start(void)
{
    return run_step(start, nullptr, 0);
}

/* Not isolated, which would only add to what the total counts. */
int hwt_session_pause(void)
{
    if (hwt_holds_a_lock())
        return -EBUSY;
    if (!hwt_has_locks())
        return -EINVAL;

    int result = -ESTALE;
    hwt_lock(SESSION_LOCK);
    if (!hwt_session_total_is_inherited())
        result = hwt_session_total_pause();
    hwt_unlock(SESSION_LOCK);
    return result;
}

static int end(void *)
{
    if (!hwt_session_total_is_open())
        return -EINVAL;

    int result = hwt_record_session();

    /* In a worker of a process that reports, and under `hwtally stat --regions`, regions go on. */
    if (!hwt_recording_is_owned_here(hwt_recording))
        return result;
    STORE(hwt_recording->owner->has_session, false);
    if (hwt_recording_is_under_stat(hwt_recording))
        return result;

    hwt_end_all_calls();
    int written = hwt_regions_finish();
    return result < 0 ? result : written;
}

int hwt_session_end(void)
{
    return run_step(end, nullptr, MAY_BLOCK);
}
