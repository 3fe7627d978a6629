/* Sessions and regions for systems other than Linux: regions never wake, and a session's report says why. */
#include "hwtally.h"

#include <errno.h>

#undef hwtally_region_begin
#undef hwtally_region_end

static int session_is_open;

int hwtally_session_configure(const hwtally_session_options *options, hwtally_error *error)
{
    (void)options;
    (void)error;
    return 0;
}

int hwtally_session_start(void)
{
    session_is_open = 1;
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
    session_is_open = 0;
    return fputs("hwtally: unavailable: not Linux\n", stderr) < 0 ? -EIO : 0;
}

int hwtally_region_begin(const char *name)
{
    (void)name;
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
