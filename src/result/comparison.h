/* Verdicts on whole results, and on two documents. */
#ifndef HWT_RESULT_COMPARISON_H
#define HWT_RESULT_COMPARISON_H

#include "result/verdict.h"

/* One row of a comparison: a result on its old and new sides, and how each of its figures changed. */
struct compared {
    const struct result *before; /* either may be NULL */
    const struct result *after;
    struct change *changes;
    size_t change_count;
    enum verdict verdict;
    const char *note;
};

/* Set the labels and the rules, and zero the rest. It points into the results that it was given. */
struct comparison {
    struct pool pool;
    const char *labels[2]; /* what to call the old side and the new */
    struct rules rules;
    bool allow_new; /* a result with no old counterpart is only listed */
    bool any_cpu;   /* results from different CPU models are compared all the same */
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

/* True unless the verdict on two results that are still gathering paired samples is inconclusive. */
bool hwt_is_decided(const struct rules *rules, const struct result *before, const struct result *after);

#endif
