/* Verdicts on whole results, and on two documents. */
#ifndef HWT_RESULT_COMPARISON_H
#define HWT_RESULT_COMPARISON_H

#include "result/verdict.h"

/* One row of a comparison: a result on its old and new sides, and how each of its figures changed. */
struct compared {
    const struct result *before; /* either may be nullptr */
    const struct result *after;
    struct change *changes;
    size_t change_count;
    enum verdict verdict;
    const char *note;
    struct changed_functions functions; /* if it is slower or faster, and both sides have a profile */
};

/* Set the labels and the rules, and zero the rest. It points into the results that it was given. */
struct comparison {
    struct pool pool;
    const char *labels[2]; /* what to call the old side and the new */
    struct rules rules;
    bool allow_new;                /* a result with no old counterpart is only listed */
    bool any_cpu;                  /* results from different CPU models are compared all the same */
    bool commands_took_randomness; /* so the counts of their regions may vary too */
    struct compared *rows;
    size_t row_count;
    enum verdict verdict;
};

/* Adds a row. Failures are recorded in the comparison's pool. */
void hwt_compare_results(struct comparison *comparison, const struct result *before,
                         const struct result *after);
/* Adds a row for every result of either document, matching them on kind and path. */
void hwt_compare_documents(struct comparison *comparison, const struct document *before,
                           const struct document *after);

/* How two results that are still gathering paired samples compare so far. */
struct standing {
    enum verdict verdict;
    double noise; /* the most that any judged figure has, as in struct change */
};

struct standing hwt_standing_of(const struct rules *rules, const struct result *before,
                                const struct result *after);

#endif
