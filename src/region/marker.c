/* The public functions of regions and sessions. The begin and end have the hot path of call.h inline.
 *
 * They are all in one file so that a program that links the static library gets all of them or none, and with
 * them the constructor and destructor in life.c. A plugin that binds to the program's symbols then never has
 * its markers in one copy of the library and its session in another. */
#define HWTALLY_DEFINES_CALLS_
#include "region/call.h"
#include "region/life.h"
#include "region/live.h"
#include "region/nesting.h"
#include "region/record.h"
#include "region/session.h"
#include "region/thread.h"

#undef hwtally_region_begin
#undef hwtally_region_end
#undef hwtally_region_items
#undef hwtally_region_bytes

/* The markers under names that no other copy of the library in the process can take over. */
int hwt_region_begin(const char *name);
int hwt_region_end(const char *name);
int hwt_region_enter(const char *name);

/* Sets the thread up if it can, and then runs the marker again. */
static OUT_OF_LINE int begin_without_state(const char *name, int (*marker)(const char *name))
{
    if (hwt_is_in_a_marker())
        return -EBUSY;

    int result = hwt_regions_status();
    if (result == REGIONS_AWAKE && !name)
        return -EINVAL;
    if (result == REGIONS_AWAKE)
        result = hwt_thread_set_up((struct markers){hwt_region_begin, hwt_region_end});
    if (result != REGIONS_AWAKE)
        return result;

    return marker(name);
}

int hwt_region_begin(const char *name)
{
    struct region_thread *thread = name ? hwt_enter_marker() : nullptr;
    if (UNLIKELY(!thread))
        return begin_without_state(name, hwt_region_begin);
    return hwt_call_begin(thread, name, NO_SCOPE);
}

/* HWTALLY_REGION's begin. Gives the new call's scope, which is above 0 unless none began. */
int hwt_region_enter(const char *name)
{
    struct region_thread *thread = name ? hwt_enter_marker() : nullptr;
    if (UNLIKELY(!thread))
        return begin_without_state(name, hwt_region_enter);
    return hwt_call_begin(thread, name, hwt_thread_new_scope(thread));
}

static OUT_OF_LINE int end_without_state(const char *name, uint32_t scope)
{
    if (!hwt_is_recording())
        return 0;
    if (hwt_is_in_a_marker())
        return -EBUSY;

    hwt_end_elsewhere(name, scope);
    return -EINVAL;
}

/* The clock is read before the name is compared, so that its length has no effect on the time. */
static OUT_OF_LINE int end_by_text(struct region_thread *thread, const char *name)
{
    uint64_t now = 0;
    if (UNLIKELY(!hwt_set_is_quiet(thread->set, &now) ||
                 !hwt_entry_has_name(thread, thread->top->entry, name)))
        return hwt_end_call(thread, name, NO_SCOPE);
    return hwt_call_end_quiet(thread, now);
}

int hwt_region_end(const char *name)
{
    struct region_thread *thread = name ? hwt_enter_marker() : nullptr;
    if (UNLIKELY(!thread))
        return end_without_state(name, NO_SCOPE);
    if (UNLIKELY(!hwt_innermost_began_quiet(thread)))
        return hwt_end_call(thread, name, NO_SCOPE);
    if (UNLIKELY(name != thread->top->fixed_name))
        return end_by_text(thread, name);

    uint64_t now = 0;
    if (UNLIKELY(!hwt_set_is_quiet(thread->set, &now)))
        return hwt_end_call(thread, name, NO_SCOPE);
    return hwt_call_end_quiet(thread, now);
}

void hwtally_region_leave_(int number)
{
    uint32_t scope = (uint32_t)number;
    struct region_thread *thread = hwt_enter_marker();
    uint64_t now = 0;

    if (UNLIKELY(!thread))
        end_without_state(nullptr, scope);
    else if (LIKELY(hwt_innermost_began_quiet(thread) && LOAD(thread->scopes[thread->depth]) == scope &&
                    hwt_set_is_quiet(thread->set, &now)))
        hwt_call_end_quiet(thread, now);
    else
        hwt_end_call(thread, nullptr, scope);
}

int hwtally_region_begin(const char *name) __attribute__((alias("hwt_region_begin")));
int hwtally_region_end(const char *name) __attribute__((alias("hwt_region_end")));
int hwtally_region_enter_(const char *name) __attribute__((alias("hwt_region_enter")));

/* No sum of such amounts is too large for a result file. NaN is not one either. */
static bool is_amount(double amount)
{
    return amount >= 0 && amount <= 0x1p64;
}

/* A skipped call counts in the call around it, and so do its items. */
static void add_amounts(double items, double bytes)
{
    struct region_thread *thread = is_amount(items) && is_amount(bytes) ? hwt_enter_marker() : nullptr;
    if (!thread)
        return;

    if (thread->depth > 0) {
        struct frame *frame = thread->top;
        if (!frame->has_amounts)
            frame->amounts = (struct amounts){};
        frame->has_amounts = true;
        frame->amounts.items += items;
        frame->amounts.bytes += bytes;
    }
    hwt_leave_marker(thread);
}

void hwtally_region_items(double items)
{
    add_amounts(items, 0);
}

void hwtally_region_bytes(double bytes)
{
    add_amounts(0, bytes);
}

int hwtally_regions_read(int (*visit)(const hwtally_region_totals *region, void *context), void *context)
{
    return hwt_live_read(visit, context);
}

int hwtally_regions_print(FILE *stream, const char *format)
{
    return hwt_live_print(stream, format);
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
