/* What `hwtally stat` counts: from -p, -t, -a, -C and -G to counter sets. */
#ifndef HWT_CLI_STAT_TARGETS_H
#define HWT_CLI_STAT_TARGETS_H

#include "meter.h"
#include "stat_request.h"

/* Set the first four fields, and zero the rest. */
struct stat_targets {
    const struct stat_request *request;
    struct meter *meter;
    struct pool *pool;
    hwtally_error *error;
    struct numbers tasks; /* the pids of -p or the tids of -t, without repeats */
};

/* Fills in `tasks`. Call it first. */
int stat_list_tasks(struct stat_targets *targets);
/* Adds sets to the meter for whatever the request names, or else for the command that will be launched. */
int stat_open_targets(struct stat_targets *targets);
/* True if -p or -t was given, and every task that it named has exited. */
bool stat_tasks_have_exited(const struct stat_targets *targets);

/* Such as "process 12" or "all CPUs", to name the result of a request that has a target. */
const char *stat_target_name(const struct stat_request *request, struct pool *pool);

#endif
