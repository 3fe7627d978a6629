/* How one event is counted, or why it is not. The planner decides it, and a set updates its own copy when an
 * open or a read fails. */
#ifndef HWT_PLAN_OUTCOME_H
#define HWT_PLAN_OUTCOME_H

#include "base/names.h"
#include "plan/diagnosis.h"

enum scaling_flag {
    SCALING_UNAVAILABLE = 1 << 0,
    SCALING_LOST = 1 << 1,       /* a read failed since the last reset */
    SCALING_INCOMPLETE = 1 << 2, /* some of the target is missing throughout */
    SCALING_UNIT = 1 << 3,       /* `scale` is not 1 */
    /* No enabled time means that the target never ran, and not that the set was just reset. */
    SCALING_IDLE_IS_UNCOUNTED = 1 << 4,
    /* For part of the time, the host had closed the counter. */
    SCALING_INTERRUPTED = 1 << 5,
    /* Since the last reset, the task has run on a core type that does not count the event. */
    SCALING_RAN_ELSEWHERE = 1 << 6,
    SCALING_SIMULATED = 1 << 7
};

/* What it means when running time falls short of enabled time. */
enum shortfall {
    SHORTFALL_MULTIPLEXED,
    SHORTFALL_MULTIPLEXED_OR_SKEW, /* the parts of a hybrid CPU are read at slightly different moments */
    SHORTFALL_MISSED               /* something went unseen that cannot be estimated */
};

/* What it takes to turn a reading into a value. It holds no pointers, so that processes can share it. */
struct scaling {
    double scale;
    uint32_t flags;
    uint32_t shortfall;
};

/* A copy of a scaling whose flags another thread may be setting. */
static inline struct scaling hwt_load_scaling(const struct scaling *scaling)
{
    return (struct scaling){scaling->scale, LOAD(scaling->flags), scaling->shortfall};
}

struct outcome {
    struct scaling scaling;
    enum mode mode;
    enum source source;
    struct diagnosis diagnosis; /* why it is unavailable; or only a reason, for when it is partial */
};

static inline bool hwt_is_available(const struct outcome *outcome)
{
    return !(LOAD(outcome->scaling.flags) & SCALING_UNAVAILABLE);
}

static inline void hwt_outcome_refuse(struct outcome *outcome, struct diagnosis diagnosis)
{
    outcome->scaling.flags |= SCALING_UNAVAILABLE;
    outcome->diagnosis = diagnosis;
}

static inline void hwt_outcome_use_rusage(struct outcome *outcome)
{
    outcome->source = SOURCE_RUSAGE;
    outcome->mode = MODE_ALL;
    outcome->scaling = (struct scaling){.scale = 1, .shortfall = SHORTFALL_MISSED};
    outcome->diagnosis.reason =
        "getrusage sees neither children that have not been waited for, nor other threads that have exited";
}

#endif
