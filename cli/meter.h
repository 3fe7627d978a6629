/* A meter is one or more counter sets that are started and read together, to give one command's result. */
#ifndef HWT_CLI_METER_H
#define HWT_CLI_METER_H

#include "peak.h"
#include "result/document.h"
#include "run/command.h"
#include "set/unseen.h"

/* Set `events`, `name` and `by_worker`, and zero the rest. */
struct meter {
    const char *events;
    const char *name; /* of the result */
    bool by_worker;   /* the result lists each set's counts beside the total */

    enum cause without_perf; /* why perf_event_open is not to be used, or CAUSE_NONE */
    struct pool pool;
    struct meter_set *sets;
    size_t set_count;
    uint64_t since_ns;               /* the time of the start or of the last take */
    struct childrens_usage children; /* since the start */
    struct peak_meter peak;          /* the caller may open it before any set is added */
};

/* Opens a set. `worker` says which thread, CPU or cgroup it stands for, and its name is borrowed. */
int hwt_meter_add(struct meter *meter, hwtally_options options, struct worker worker, hwtally_error *error);
/* Opens a set that counts the programs that this thread starts, each from its exec. `commands` are those that
 * it will start: if one of them would lose its counters at the exec, the set does without perf. */
int hwt_meter_add_launched(struct meter *meter, const struct command *commands, size_t count,
                           hwtally_error *error);

/* These fail, naming an event and the cause, unless every event is available, or at least one is. */
int hwt_meter_require_all(const struct meter *meter, hwtally_error *error);
int hwt_meter_require_any(const struct meter *meter, hwtally_error *error);

int hwt_meter_start(struct meter *meter, hwtally_error *error);
/* hwt_command_run, for a command that the meter counts or that only sets how long it counts. */
int hwt_meter_run(struct meter *meter, const struct command *command, const struct ticker *ticker,
                  struct ending *ending, hwtally_error *error);
/* What was counted since the start or the last take. Failures are recorded in the pool. */
struct result hwt_meter_take(struct meter *meter, struct pool *pool);
/* Only for a process that is about to exit: it leaves the slow closing of tracepoints to a forked child. */
void hwt_meter_close(struct meter *meter);

#endif
