/* What a comparison is told about its two sides, and which of their figures it judges. */
#ifndef HWT_RESULT_RULES_H
#define HWT_RESULT_RULES_H

#include "result/document.h"

/* How the two sides' samples were taken. */
enum design {
    DESIGN_ONE_PROCESS, /* in turns, so that sample i of one side belongs with sample i of the other */
    DESIGN_PROGRAMS,    /* the same, but the sides do not share a process */
    DESIGN_SAVED        /* one side after the other, with whatever drift came between */
};

struct rules {
    enum design design;
    double threshold;   /* the least change that matters, as a fraction; negative for the defaults */
    const char *judged; /* names separated by commas; nullptr for wall time, CPU time and instructions */
    struct metric_list metrics; /* those that are derived for both sides, besides any ratio that is judged */
    const char *cpu;            /* that both were measured on */
    size_t suite_size;     /* how many results are judged together, and share the risk of a false alarm */
    double drift;          /* how far saved times may differ for no reason, beyond what their samples show */
    double machine_change; /* how much longer the same reference work took on the new side, as a fraction */
    bool interim; /* more samples can be had, so give a verdict only where they could not change it */

    /* About the result that is being judged. */
    double command_ns; /* how long its old side takes, if it is a command; otherwise 0 */
    bool is_benchmark; /* so a time is the mean of many iterations */
    bool may_vary; /* the simulated program did something that can make its counts differ from run to run */
};

bool hwt_is_judged(struct pool *pool, const struct figure *figure, const struct rules *rules);

/* True if all of the names given as `judged` are of figures that such a result never has. */
bool hwt_judges_only_other_kinds(struct pool *pool, const struct result *result, const struct rules *rules);
/* The first of the names given as `judged` that the result has no value for, or nullptr. */
const char *hwt_judged_but_missing(struct pool *pool, const struct result *result, const struct rules *rules);

#endif
