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

/* 0 if it cannot be told, as before Linux 5.9. */
static long count_filters(void)
{
    static const char label[] = "\nSeccomp_filters:";
    char status[4096];
    hwt_sys_read_text("/proc/thread-self/status", status, sizeof status);
    const char *line = strstr(status, label);
    return line ? strtol(line + strlen(label), NULL, 10) : 0;
}

/* No task and no CPU is refused at once, but the filter comes first. */
static void call_perf(void)
{
    struct perf_event_attr attr = {.size = sizeof attr, .exclude_kernel = 1};
    hwt_sys_call(SYS_perf_event_open, (long)&attr, -1, -1, -1, 0);
}

bool hwt_sys_perf_is_lethal(void)
{
    /* Filters are only ever added, so an answer holds for as long as their number does. */
    static long lethal_with;
    static long harmless_with;
    if (!hwt_sys_is_filtered())
        return false;

    long filters = count_filters();
    if (filters && filters == LOAD(lethal_with))
        return true;
    if (filters && filters == LOAD(harmless_with))
        return false;

    bool lethal = !hwt_sys_child_survives(call_perf);
    STORE(*(lethal ? &lethal_with : &harmless_with), filters);
    return lethal;
}
