/* Sessions and regions for systems other than Linux. Regions do nothing, and the end of a session prints
 * why there is no report. */
#define HWTALLY_DEFINES_CALLS_
#include "hwtally.h"

#include <errno.h>

#undef hwtally_region_begin
#undef hwtally_region_end

static bool session_is_open;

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
    if (fputs("hwtally: unavailable: not Linux\n", stderr) < 0)
        return -EIO;
    return 0;
}

int hwtally_region_begin([[maybe_unused]] const char *name)
{
    return 0;
}

int hwtally_region_end(const char *name)
{
    return hwtally_region_begin(name);
}

int hwtally_record(const char *name, hwtally_counters *counters)
{
    return name && counters ? 0 : -EINVAL;
}
