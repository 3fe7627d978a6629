/* One or more counter sets, read together as one command's result. */
#ifndef HWT_CLI_METER_H
#define HWT_CLI_METER_H

#include "result/document.h"
#include "run/command.h"
#include "set/unseen.h"

/* Set `events`, `name` and `by_worker`, and zero the rest. */
struct meter {
    const char *events;
    const char *name;
    bool by_worker; /* list each set's share */
    enum cause without_perf;
    struct pool pool;
    struct gauge *gauges;
    size_t count;
    uint64_t since_ns;
    struct childrens_usage children; /* since the start */
};

/* The worker's name is borrowed. */
int hwt_meter_add(struct meter *meter, hwtally_options options, struct worker worker, hwtally_error *error);
/* Adds a set that counts the programs that this thread starts, each from its exec. They are to be these
 * commands. */
int hwt_meter_add_launched(struct meter *meter, const struct command *commands, size_t count,
                           hwtally_error *error);
/* Fails, naming an event and the cause, if any event is unavailable; with `all` false, only if every one is.
 */
int hwt_meter_require(const struct meter *meter, bool all, hwtally_error *error);

int hwt_meter_start(struct meter *meter, hwtally_error *error);
/* What was counted since the start or the last take. Failures are recorded in the pool. */
struct result hwt_meter_take(struct meter *meter, struct pool *pool);
/* For a process that is about to exit: it leaves the slow closing of tracepoints to another. */
void hwt_meter_close(struct meter *meter);

#endif
