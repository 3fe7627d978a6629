/* Sessions and regions for systems other than Linux. Regions do nothing, and the end of a session prints
 * why there is no report. */
#define HWTALLY_DEFINES_CALLS_
#include "hwtally.h"

#include <errno.h>

#undef hwtally_region_begin
#undef hwtally_region_end
#undef hwtally_region_items
#undef hwtally_region_bytes

static bool session_is_open;

static int say_why_there_is_no_report(FILE *stream)
{
    return fputs("hwtally: unavailable: not Linux\n", stream) < 0 ? -EIO : 0;
}

int hwtally_session_configure(const hwtally_session_options *, hwtally_error *)
{
    return 0;
}

int hwtally_session_start(void)
{
    session_is_open = true;
    return 0;
}

int hwtally_session_pause(void)
{
    return session_is_open ? 0 : -EINVAL;
}

int hwtally_session_end(void)
{
    if (!session_is_open)
        return -EINVAL;

    session_is_open = false;
    return say_why_there_is_no_report(stderr);
}

int hwtally_region_begin([[maybe_unused]] const char *name)
{
    return 0;
}

int hwtally_region_end(const char *name)
{
    return hwtally_region_begin(name);
}

void hwtally_region_items(double)
{
}

void hwtally_region_bytes(double)
{
}

int hwtally_regions_read(int (*visit)(const hwtally_region_totals *region, void *context), void *)
{
    return visit ? 0 : -EINVAL;
}

int hwtally_regions_print(FILE *stream, const char *)
{
    return say_why_there_is_no_report(stream ? stream : stderr);
}

int hwtally_record(const char *name, hwtally_counters *counters)
{
    return name && counters ? 0 : -EINVAL;
}
