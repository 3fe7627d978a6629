/* The public functions of regions and sessions. The begin and end have the hot path of call.h inline.
 *
 * They are all in one file so that a program that links the static library gets all of them or none, and with
 * them the constructor and destructor in life.c. A plugin that binds to the program's symbols then never has
 * its markers in one copy of the library and its session in another. */
#define HWTALLY_DEFINES_CALLS_
#include "region/call.h"
#include "region/life.h"
#include "region/record.h"
#include "region/session.h"
#include "region/thread.h"
#include "region/unwind.h"

#undef hwtally_region_begin
#undef hwtally_region_end

/* The markers under names that no other copy of the library in the process can take over. */
int hwt_region_begin(const char *name);
int hwt_region_end(const char *name);

/* Sets the thread up if it can, and then begins the call. */
static OUT_OF_LINE int begin_without_state(const char *name)
{
    if (hwt_is_in_a_marker())
        return -EBUSY;

    int result = hwt_regions_status();
    if (result == REGIONS_AWAKE)
        result = hwt_thread_set_up((struct markers){hwt_region_begin, hwt_region_end});
    if (result != REGIONS_AWAKE)
        return result;

    return hwt_region_begin(name);
}

int hwt_region_begin(const char *name)
{
    struct region_thread *thread = hwt_enter_marker();
    if (UNLIKELY(!thread))
        return begin_without_state(name);
    return hwt_call_begin(thread, name);
}

static OUT_OF_LINE int refuse_end(void)
{
    if (!hwt_is_recording())
        return 0;
    return hwt_is_in_a_marker() ? -EBUSY : -EINVAL;
}

int hwt_region_end(const char *name)
{
    if (UNLIKELY(!name))
        return refuse_end();

    struct region_thread *thread = hwt_enter_marker();
    if (UNLIKELY(!thread))
        return refuse_end();
    return hwt_call_end(thread, name);
}

int hwtally_region_begin(const char *name) __attribute__((alias("hwt_region_begin")));
int hwtally_region_end(const char *name) __attribute__((alias("hwt_region_end")));

/* HWTALLY_REGION's begin. Gives the depth of the new call, or 0 if none began. */
int hwtally_region_enter_(const char *name)
{
    int result = hwt_region_begin(name);
    if (result != 0 && result != -E2BIG)
        return 0;

    const struct region_thread *thread = hwt_region_thread;
    if (!thread || !hwt_thread_is_current(thread))
        return 0;
    return (int)(thread->depth + thread->skipped);
}

void hwtally_region_leave_(int depth)
{
    hwt_unwind_from((size_t)depth);
}

int hwtally_record(const char *name, hwtally_counters *counters)
{
    int result = hwt_set_check(counters);
    if (result < 0)
        return result;
    if (!name)
        return -EINVAL;
    if (strlen(name) > REGION_NAME_MAX_BYTES)
        return -E2BIG;

    result = hwt_regions_status();
    if (result != REGIONS_AWAKE)
        return result;
    return hwt_record_set(RESULT_REGION, name, counters);
}

int hwtally_session_configure(const hwtally_session_options *options, hwtally_error *error)
{
    return hwt_session_configure(options, error);
}

int hwtally_session_start(void)
{
    return hwt_session_start();
}

int hwtally_session_pause(void)
{
    return hwt_session_pause();
}

int hwtally_session_end(void)
{
    return hwt_session_end();
}
