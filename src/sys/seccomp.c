/* Finds out what a filter does by making the call in a child process, and remembers the answer. */
#include "sys/seccomp.h"

#include "sys/call.h"
#include "sys/files.h"
#include "sys/helper.h"

#include <linux/perf_event.h>
#include <linux/seccomp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

bool hwt_sys_is_filtered(void)
{
    return prctl(PR_GET_SECCOMP, 0, 0, 0, 0) == SECCOMP_MODE_FILTER;
}

/* The number of filters on the calling thread. 0 if it cannot be told, as before Linux 5.9. */
static long count_filters(void)
{
    static const char label[] = "\nSeccomp_filters:";
    char status[4096];
    hwt_sys_read_text("/proc/thread-self/status", status, sizeof status);

    const char *line = strstr(status, label);
    return line ? strtol(line + strlen(label), nullptr, 10) : 0;
}

/* The kernel refuses a pid and a CPU of -1 at once, so nothing is opened. The filter sees the call before
 * that. */
static void call_perf(void)
{
    struct perf_event_attr attr = {.size = sizeof attr, .exclude_kernel = 1};
    hwt_sys_call(SYS_perf_event_open, (long)&attr, -1, -1, -1, 0);
}

bool hwt_sys_perf_is_lethal(void)
{
    /* The number of filters at the last trial with each outcome. Filters are only ever added, so an answer
     * holds for as long as their number does. */
    static long lethal_with;
    static long harmless_with;

    if (!hwt_sys_is_filtered())
        return false;

    long filters = count_filters();
    bool count_is_known = filters != 0;
    if (count_is_known && filters == LOAD(lethal_with))
        return true;
    if (count_is_known && filters == LOAD(harmless_with))
        return false;

    bool lethal = !hwt_sys_child_survives(call_perf);
    if (lethal)
        STORE(lethal_with, filters);
    else
        STORE(harmless_with, filters);
    return lethal;
}
