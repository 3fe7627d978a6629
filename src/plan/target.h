/* What a set counts, and the places where its events have to be opened for that. */
#ifndef HWT_PLAN_TARGET_H
#define HWT_PLAN_TARGET_H

#include "base/error.h"
#include "base/text.h"
#include "sys/perf.h"

enum target_kind {
    TARGET_OWN_THREAD,
    TARGET_OWN_PROCESS,
    TARGET_LAUNCHED, /* the programs that the calling thread starts, from their exec */
    TARGET_THREAD,
    TARGET_PROCESS,
    TARGET_CPUS
};

struct target {
    enum target_kind kind;
    int pid;     /* 0 for the caller */
    int starter; /* for TARGET_LAUNCHED: the process that starts the programs, or 0 if the caller does */
    bool follows_threads;
    bool follows_children;
    bool starts_at_exec;
    struct numbers cpus;
    bool is_cgroup;
    int cgroup; /* its directory's descriptor until the target is released; otherwise -1 */
};

struct places {
    struct place *items;
    size_t count;
    bool incomplete; /* the process's other threads could not be listed */
};

/* The caller releases the target, also on failure. */
int hwt_target_from_options(struct pool *pool, const hwtally_options *options, struct target *target,
                            hwtally_error *error);
void hwt_target_release(struct target *target);

/* The target's threads or CPUs as they are now. */
int hwt_target_places(struct pool *pool, const struct target *target, struct places *places,
                      hwtally_error *error);
/* True if `now` holds a thread that `before` does not. */
bool hwt_places_grew(const struct places *before, const struct places *now);
int hwt_target_gone(const struct target *target, hwtally_error *error);

/* Only such a set can be read without a system call. */
static inline bool hwt_target_is_caller_alone(const struct target *target)
{
    return target->kind == TARGET_OWN_THREAD && !target->follows_threads;
}

static inline bool hwt_target_includes_caller(const struct target *target)
{
    return target->kind == TARGET_OWN_THREAD || target->kind == TARGET_OWN_PROCESS;
}

#endif
