/* What `hwtally stat` was asked to do. stat.c fills it in, and the other stat_*.c files only read it. */
#ifndef HWT_CLI_STAT_REQUEST_H
#define HWT_CLI_STAT_REQUEST_H

#include "run/command.h"

/* The exit status when hwtally itself fails. Lower ones are left to the command that it counts. */
enum { EXIT_STAT_FAILED = 125 };

struct stat_request {
    struct command command; /* has no arguments if none was given */

    /* As they were typed, or nullptr. */
    const char *pids;
    const char *tids;
    const char *cpus;
    const char *cgroups;
    const char *separator;
    const char *name;

    uint64_t repeats;
    uint64_t interval_ms;
    uint64_t interval_count;
    bool has_repeats;
    bool has_interval;
    bool has_interval_count;

    bool per_thread;
    bool per_cpu;
    bool per_cgroup;
    bool regions;
    bool flat;
    bool strict;
};

static inline bool stat_has_command(const struct stat_request *request)
{
    return request->command.count > 0;
}

static inline bool stat_has_tasks(const struct stat_request *request)
{
    return request->pids || request->tids;
}

/* True if something other than the command is counted. */
static inline bool stat_has_target(const struct stat_request *request)
{
    return stat_has_tasks(request) || request->cpus || request->cgroups;
}

/* True if each thread, CPU or cgroup is shown. */
static inline bool stat_shows_workers(const struct stat_request *request)
{
    return request->per_thread || request->per_cpu || request->per_cgroup;
}

#endif
