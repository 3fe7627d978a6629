/* Beside the set it keeps the children's rusage, which shows a child that the set did not count. */
#include "region/session_total.h"

#include "region/lock.h"
#include "region/settings.h"
#include "set/unseen.h"
#include "sys/isolate.h"

static struct {
    hwtally_counters *set; /* nullptr unless a session is open */
    bool is_inherited;
    struct childrens_usage children;
} total;

bool hwt_session_total_is_open(void)
{
    return total.set != nullptr;
}

bool hwt_session_total_is_inherited(void)
{
    return total.is_inherited;
}

static int finalize_events(void *context)
{
    const char **events = context;
    hwt_lock(RECORDING_LOCK);
    *events = hwt_settings_finalize_events(hwt_recording, true);
    hwt_unlock(RECORDING_LOCK);
    return 0;
}

/* On failure, `*set` is one that measures only time, if even that can be had. */
static int open_set(const char *events, hwtally_counters **set)
{
    const hwtally_options options = {.scope = HWTALLY_PROCESS};
    hwtally_error error;
    int result = hwt_set_plan_and_open(events, &options, CAUSE_NONE, set, &error);
    if (result == -EMFILE)
        result = hwt_set_plan_and_open(events, &options, CAUSE_DESCRIPTORS, set, &error);

    if (result < 0) {
        hwt_recording_note(hwt_recording, ONLY_TIME_PREFACE, &error);
        hwt_set_plan_and_open("duration_time", &options, CAUSE_DESCRIPTORS, set, nullptr);
    }
    return result;
}

int hwt_session_total_open(void)
{
    const char *events = nullptr;
    if (!hwt_recording->parsed)
        hwt_settings_parse_events();
    hwt_sys_isolate(finalize_events, &events, WITHOUT_MALLOC);

    hwtally_counters *set = nullptr;
    int result = open_set(events, &set);
    if (!set)
        return result;
    if (hwt_set_warm_up(set) < 0) {
        hwtally_close(set);
        return -ENOMEM;
    }

    total.children = (struct childrens_usage){};
    STORE_RELEASE(total.set, set);
    if (hwt_recording_is_owned_here(hwt_recording))
        STORE(hwt_recording->owner->has_session, true);
    return result;
}

int hwt_session_total_start(void)
{
    if (!hwt_set_is_running(total.set))
        hwt_childrens_usage_start(&total.children);
    return hwtally_start(total.set);
}

int hwt_session_total_pause(void)
{
    int result = hwtally_pause(total.set);
    if (result == 0)
        hwt_childrens_usage_add(&total.children);
    return result;
}

static void look_for_missed_children(hwtally_counters *set)
{
    struct pool pool = {};
    hwtally_value *values = POOL_ARRAY(&pool, hwtally_value, hwt_set_size(set));
    int result = hwtally_read(set, values, hwt_set_size(set));

    if (result == 0 && hwt_set_missed_a_child(set, values, &total.children))
        hwt_set_mark_incomplete(set, UNSEEN_CHILD_REASON);
    hwt_pool_free(&pool);
}

hwtally_counters *hwt_session_total_stop(void)
{
    if (hwt_set_check(total.set) < 0)
        return nullptr;

    hwt_session_total_pause();
    look_for_missed_children(total.set);
    return total.set;
}

void hwt_session_total_close(void)
{
    /* The pointer goes first, because a child that another thread forks just now closes what it points to. */
    hwtally_counters *set = total.set;
    STORE_RELEASE(total.set, nullptr);
    hwtally_close(set);
}

void hwt_session_total_after_fork(void)
{
    if (!total.set)
        return;

    total.is_inherited = true;
    hwtally_close(total.set);
    total.set = nullptr;
}
