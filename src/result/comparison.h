/* Verdicts on whole results. */
#ifndef HWT_RESULT_COMPARISON_H
#define HWT_RESULT_COMPARISON_H

#include "result/compared.h"

/* Set the first group of fields, and zero the rest. It points into the results that it was given. */
struct comparison {
    const char *labels[SIDES]; /* what to call the old side and the new */
    struct rules rules;
    bool allow_new;     /* a result with no old counterpart is only listed */
    bool allow_removed; /* and one with no new counterpart */
    bool any_cpu;       /* results from different CPU models are compared all the same */

    struct pool pool;
    bool commands_took_randomness; /* so the counts of their regions may vary too */
    const char *failure;           /* why the rows are not all that there should be, or nullptr */
    struct compared *rows;
    size_t row_count;
    enum verdict gravest; /* among the rows */
};

/* Both add a row. Failures are recorded in the comparison's pool. */
void hwt_compare_results(struct comparison *comparison, const struct result *before,
                         const struct result *after);
void hwt_refuse_results(struct comparison *comparison, const struct result *before,
                        const struct result *after, const char *cause);

/* A comparison that judged nothing, or was cut short, does not pass. */
enum verdict hwt_verdict_of(const struct comparison *comparison);

/* How two results that are still gathering paired samples compare so far. The fields are a row's. */
struct standing {
    enum verdict verdict;
    double noise;
    double unseen_tail;
};

struct standing hwt_standing_of(const struct rules *rules, const struct result results[SIDES]);

#endif
