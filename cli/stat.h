/* What the parts of `hwtally stat` share. */
#ifndef HWT_CLI_STAT_H
#define HWT_CLI_STAT_H

#include "commands.h"
#include "meter.h"
#include "region/ledger.h"
#include "run/command.h"

enum { EXIT_STAT_FAILED = 125 };

struct stat_request {
    uint64_t repeats; /* 0 unless it was given, as for the two that follow */
    uint64_t interval_ms;
    uint64_t interval_count;
    const char *pids;
    const char *tids;
    const char *cpus;
    const char *cgroups;
    const char *separator;
    const char *name;
    bool per_thread;
    bool per_cpu;
    bool per_cgroup;
    bool regions;
    bool strict;

    struct numbers tasks; /* the pids or tids, once they are parsed */
    struct command command;
    struct meter meter;
};

static inline bool stat_has_target(const struct stat_request *request)
{
    return request->pids || request->tids || request->cpus || request->cgroups;
}

/* Opens the meter's sets on whatever the request names, or else on the programs that will be launched. */
int stat_open_targets(struct stat_request *request, struct pool *pool, hwtally_error *error);
/* What is counted, for a result with no command to be named after. */
const char *stat_target_name(const struct stat_request *request, struct pool *pool);

/* For --regions: makes the ledger that the command's programs will write to, and later adds what it holds to
 * the document, which needs it from then on. */
int stat_share_ledger(struct stat_request *request, struct options *options, struct ledger *ledger);
void stat_collect_regions(struct ledger *ledger, struct document *document);

/* Both give the exit status, or a negative errno. */
int stat_count(struct stat_request *request, struct options *options);
int stat_simulate(struct stat_request *request, struct options *options);

#endif
