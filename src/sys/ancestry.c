#include "sys/ancestry.h"

#include "base/text.h"
#include "sys/files.h"
#include "sys/process.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { SELF = 0, MOST_GENERATIONS = 64 };

struct kinship {
    struct process_identity identity; /* with the pid that /proc has for it */
    int parent;
};

static void path_in_proc(int pid, const char *file, char path[48])
{
    if (pid == SELF)
        snprintf(path, 48, "/proc/self/%s", file);
    else
        snprintf(path, 48, "/proc/%d/%s", pid, file);
}

/* All zero if it cannot be read. */
static struct kinship kinship_of(int pid)
{
    enum { PARENT_FIELD = 4, START_FIELD = 22 };
    char path[48];
    char text[1024];
    path_in_proc(pid, "stat", path);
    hwt_sys_read_text(path, text, sizeof text);
    return (struct kinship){
        {(int32_t)strtol(text, NULL, 10), (uint32_t)strtoull(hwt_stat_field(text, START_FIELD), NULL, 10), 0},
        (int)strtol(hwt_stat_field(text, PARENT_FIELD), NULL, 10)};
}

static uint32_t own_namespace(void)
{
    struct stat status;
    return stat("/proc/self/ns/pid", &status) == 0 ? (uint32_t)status.st_ino : 0;
}

struct process_identity hwt_sys_own_identity(void)
{
    return (struct process_identity){getpid(), kinship_of(SELF).identity.started, own_namespace()};
}

enum sighting hwt_sys_look_for(struct process_identity process)
{
    uint32_t namespace = own_namespace();
    if (namespace && process.namespace && namespace != process.namespace)
        return PROCESS_OUT_OF_SIGHT;
    if (process.pid <= 0 || (kill(process.pid, 0) < 0 && errno == ESRCH))
        return PROCESS_GONE;

    /* /proc can tell a zombie, or a later process with the same pid, but only if it has our namespace's pids.
     */
    if (kinship_of(SELF).identity.pid != getpid())
        return PROCESS_RUNNING;
    uint32_t started = kinship_of(process.pid).identity.started;
    bool is_another = started && process.started && started != process.started;
    return !is_another && hwt_sys_task_is_alive(process.pid) ? PROCESS_RUNNING : PROCESS_GONE;
}

static bool started_with(int pid, const char *name, const char *value)
{
    char path[48];
    path_in_proc(pid, "environ", path);
    struct pool pool = {0};
    const char *wanted = hwt_pool_text(&pool, "%s=%s", name, value);
    size_t length = 0;
    const char *environment = hwt_sys_read_whole(&pool, path, &length);

    bool found = false;
    for (size_t at = 0; environment && at < length && !found; at += strlen(environment + at) + 1)
        found = strcmp(environment + at, wanted) == 0;
    hwt_pool_free(&pool);
    return found;
}

static int64_t nanoseconds_on(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

struct run hwt_sys_find_run(const char *name, const char *value)
{
    struct kinship first = kinship_of(SELF);
    for (int i = 0; name && i < MOST_GENERATIONS && first.parent && started_with(first.parent, name, value);
         i++) {
        struct kinship parent = kinship_of(first.parent);
        if (!parent.identity.pid)
            break;
        first = parent;
    }

    int64_t now = nanoseconds_on(CLOCK_REALTIME);
    if (!first.identity.pid)
        return (struct run){{.pid = getpid()}, now, now};

    /* A file's time is that of the kernel's last tick, so the run is taken to begin one tick early. */
    int64_t tick_ns = 1000000000 / sysconf(_SC_CLK_TCK);
    int64_t uptime_ns = nanoseconds_on(CLOCK_BOOTTIME);
    uint32_t age_in_ticks = (uint32_t)(uptime_ns / tick_ns) - first.identity.started;
    int64_t age_ns = (int64_t)age_in_ticks * tick_ns + uptime_ns % tick_ns;
    return (struct run){first.identity, now - age_ns - tick_ns, now};
}

void hwt_sys_visit_ancestors(const char *name, const char *value, bool (*visit)(int pid, void *context),
                             void *context)
{
    int pid = kinship_of(SELF).parent;
    for (int i = 0; i < MOST_GENERATIONS && pid && !visit(pid, context) && started_with(pid, name, value);
         i++)
        pid = kinship_of(pid).parent;
}
