/* Reads a process's parent and start time from /proc/PID/stat, and its variables from /proc/PID/environ. */
#include "sys/ancestry.h"

#include "base/text.h"
#include "base/units.h"
#include "sys/files.h"
#include "sys/process.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { SELF = 0, MOST_GENERATIONS = 64, PROC_PATH_SIZE = 48 };

struct process_stat {
    struct process_identity identity; /* the pid is as /proc numbers it, and the namespace is left 0 */
    int parent;
};

static void path_in_proc(int pid, const char *file, char path[PROC_PATH_SIZE])
{
    if (pid == SELF)
        snprintf(path, PROC_PATH_SIZE, "/proc/self/%s", file);
    else
        snprintf(path, PROC_PATH_SIZE, "/proc/%d/%s", pid, file);
}

/* All zero if it cannot be read. */
static struct process_stat read_stat(int pid)
{
    enum { PARENT_FIELD = 4, START_FIELD = 22 };
    char path[PROC_PATH_SIZE];
    char text[1024];
    path_in_proc(pid, "stat", path);
    hwt_sys_read_text(path, text, sizeof text);

    return (struct process_stat){
        .identity.pid = (int32_t)strtol(text, nullptr, 10),
        .identity.started = (uint32_t)strtoull(hwt_stat_field(text, START_FIELD), nullptr, 10),
        .parent = (int)strtol(hwt_stat_field(text, PARENT_FIELD), nullptr, 10),
    };
}

static uint32_t namespace_of(int pid)
{
    char path[PROC_PATH_SIZE];
    path_in_proc(pid, "ns/pid", path);

    struct stat status;
    if (stat(path, &status) < 0)
        return 0;
    return (uint32_t)status.st_ino;
}

struct process_identity hwt_sys_own_identity(void)
{
    return (struct process_identity){
        .pid = getpid(),
        .started = read_stat(SELF).identity.started,
        .namespace = namespace_of(SELF),
    };
}

/* The line "NSpid:" has the pid in each namespace, and the process's own is the last. */
static int pid_in_own_namespace(int pid)
{
    char path[PROC_PATH_SIZE];
    path_in_proc(pid, "status", path);
    struct pool pool = {};
    size_t length = 0;
    const char *status = hwt_sys_read_whole(&pool, path, &length);

    const char *line = status ? strstr(status, "\nNSpid:") : nullptr;
    const char *last = line ? memrchr(line, '\t', 1 + strcspn(line + 1, "\n")) : nullptr;
    if (last)
        pid = (int)strtol(last, nullptr, 10);

    hwt_pool_free(&pool);
    return pid;
}

struct process_identity hwt_sys_identity_of(int pid)
{
    return (struct process_identity){
        .pid = pid_in_own_namespace(pid),
        .started = read_stat(pid).identity.started,
        .namespace = namespace_of(pid),
    };
}

enum sighting hwt_sys_look_for(struct process_identity process)
{
    uint32_t namespace = namespace_of(SELF);
    if (namespace && process.namespace && namespace != process.namespace)
        return PROCESS_OUT_OF_SIGHT;
    if (process.pid <= 0)
        return PROCESS_GONE;
    if (kill(process.pid, 0) < 0 && errno == ESRCH)
        return PROCESS_GONE;

    /* Something has the pid, but it may be a zombie or a later process. /proc can tell, though only if it was
     * mounted for our pid namespace. */
    bool proc_has_our_pids = read_stat(SELF).identity.pid == getpid();
    if (!proc_has_our_pids)
        return PROCESS_RUNNING;

    uint32_t started = read_stat(process.pid).identity.started;
    bool pid_was_reused = started && process.started && started != process.started;
    if (pid_was_reused)
        return PROCESS_GONE;
    return hwt_sys_task_is_alive(process.pid) ? PROCESS_RUNNING : PROCESS_GONE;
}

/* `environment` is `length` bytes of NAME=VALUE entries, each ended by a NUL. */
static bool has_entry(const char *environment, size_t length, const char *wanted)
{
    for (size_t at = 0; at < length; at += strlen(environment + at) + 1)
        if (strcmp(environment + at, wanted) == 0)
            return true;
    return false;
}

static bool started_with(int pid, const char *name, const char *value)
{
    char path[PROC_PATH_SIZE];
    path_in_proc(pid, "environ", path);

    struct pool pool = {};
    const char *wanted = hwt_pool_text(&pool, "%s=%s", name, value);
    size_t length = 0;
    const char *environment = hwt_sys_read_whole(&pool, path, &length);
    bool found = environment && has_entry(environment, length, wanted);

    hwt_pool_free(&pool);
    return found;
}

static int64_t nanoseconds_on(clockid_t clock)
{
    struct timespec now = {};
    clock_gettime(clock, &now);
    return (int64_t)hwt_timespec_ns(now);
}

/* Climbs from the calling process for as long as the parent was started with the variable too. */
static struct process_identity first_of_run(const char *name, const char *value)
{
    struct process_stat first = read_stat(SELF);
    if (!name)
        return first.identity;

    for (int i = 0; i < MOST_GENERATIONS && first.parent; i++) {
        if (!started_with(first.parent, name, value))
            break;

        struct process_stat parent = read_stat(first.parent);
        if (!parent.identity.pid)
            break;
        first = parent;
    }
    return first.identity;
}

struct run hwt_sys_find_run(const char *name, const char *value)
{
    struct process_identity first = first_of_run(name, value);
    int64_t now = nanoseconds_on(CLOCK_REALTIME);
    if (!first.pid)
        return (struct run){.first.pid = getpid(), .began_ns = now, .joined_ns = now};

    int64_t tick_ns = NS_PER_SECOND / sysconf(_SC_CLK_TCK);
    int64_t uptime_ns = nanoseconds_on(CLOCK_BOOTTIME);
    uint32_t age_in_ticks = (uint32_t)(uptime_ns / tick_ns) - first.started;
    int64_t age_ns = (int64_t)age_in_ticks * tick_ns + uptime_ns % tick_ns;

    /* The start is compared with the times of files, which the kernel stamps with its last tick. So the run
     * is taken to begin one tick early. */
    return (struct run){.first = first, .began_ns = now - age_ns - tick_ns, .joined_ns = now};
}

void hwt_sys_for_each_ancestor(const char *name, const char *value, bool (*callback)(int pid, void *context),
                               void *context)
{
    int pid = read_stat(SELF).parent;
    for (int i = 0; i < MOST_GENERATIONS && pid; i++) {
        if (callback(pid, context))
            return;
        if (!started_with(pid, name, value))
            return;
        pid = read_stat(pid).parent;
    }
}
