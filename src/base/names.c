/* The names of modes, sources and statuses, each in the order of its enum, and the library's version. */
#include "base/names.h"

#include "base/compiler.h"

const char *const hwt_mode_names[] = {"all", "user", "kernel"};
const char *const hwt_source_names[] = {"perf", "rusage", "callgrind", "valgrind", "program"};
const char *const hwt_status_names[] = {"unavailable", "not-counted", "partial",
                                        "simulated",   "estimated",   "counted"};

static_assert(LENGTH(hwt_mode_names) == MODE_COUNT && LENGTH(hwt_source_names) == SOURCE_COUNT &&
                  LENGTH(hwt_status_names) == STATUS_COUNT,
              "every mode, source and status has a name");

const char *hwtally_status_name(uint32_t status)
{
    return status < STATUS_COUNT ? hwt_status_names[status] : "unknown";
}

const char *hwtally_version(void)
{
    return HWTALLY_VERSION;
}
