/* The one routine that decides whether a figure got better, got worse, or did not change. */
#ifndef HWT_RESULT_VERDICT_H
#define HWT_RESULT_VERDICT_H

#include "result/document.h"

/* From the least serious to the most. When several verdicts are combined, the most serious wins. */
enum verdict {
    VERDICT_NOT_JUDGED,
    VERDICT_SAME,
    VERDICT_FASTER,
    VERDICT_INCONCLUSIVE,
    VERDICT_CANNOT_COMPARE,
    VERDICT_SLOWER,
    VERDICT_COUNT
};

extern const char *const hwt_verdict_names[VERDICT_COUNT];

/* How the two sides' samples were taken. */
enum design {
    DESIGN_ONE_PROCESS, /* in turns, so that sample i of one side belongs with sample i of the other */
    DESIGN_PROGRAMS,    /* the same, each sample a process of its own */
    DESIGN_SAVED        /* one side after the other, with whatever drift came between */
};

/* Two builds can differ in time by about this fraction only because their code lies at other addresses. */
#define LAYOUT_EFFECT 0.03

struct rules {
    enum design design;
    double threshold;   /* the least change that matters, as a fraction; negative for the defaults */
    const char *judged; /* names separated by commas; nullptr for wall time, CPU time and instructions */
    struct metric_list metrics; /* those that are derived for both sides, besides any ratio that is judged */
    const char *cpu;            /* that both were measured on */
    size_t suite_size;     /* how many results are judged together, and share the risk of a false alarm */
    double drift;          /* how far saved times may differ for no reason, beyond what their samples show */
    double machine_change; /* how much longer the same reference work took on the new side, as a fraction */
    bool may_vary; /* the simulated program did something that can make its counts differ from run to run */
    bool interim;  /* more samples can be had, so give a verdict only where they could not change it */
};

/* How one figure changed. The effect and its interval are fractions of the old value: 0.03 is 3% more. */
struct change {
    const struct figure *before;
    const struct figure *after;
    bool has_effect; /* false if a side has no value, or the two cannot be compared */
    double effect;
    bool has_interval;
    double low; /* the ends of the effect's 95% interval */
    double high;
    double threshold;
    double
        noise; /* how far simulated runs of one side differ, as a fraction; 0 if they repeat, or are real */
    enum verdict verdict;
    const char *reason; /* why it cannot be compared */
};

/* One of the figures must have been measured. The other may be nullptr. */
struct change hwt_judge(struct pool *pool, const struct figure *before, const struct figure *after,
                        const struct rules *rules);

bool hwt_is_judged(struct pool *pool, const struct figure *figure, const struct rules *rules);

/* The first of the names given as `judged` that the result has no value for, or nullptr. */
const char *hwt_judged_but_missing(struct pool *pool, const struct result *result, const struct rules *rules);

/* True at the numbers of pairs where an interim verdict may be asked for. Each look is one more chance of a
 * false alarm, so they are few. */
bool hwt_is_time_to_look(size_t pairs);

/* With fewer pairs than this, not even a change that shows in every one of them could be told from chance. */
size_t hwt_fewest_pairs(const struct rules *rules);

int hwt_verdict_exit_status(enum verdict verdict);

#endif
