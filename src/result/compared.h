/* One row of a comparison: a result on its old and new sides, and how each of its figures changed. */
#ifndef HWT_RESULT_COMPARED_H
#define HWT_RESULT_COMPARED_H

#include "result/verdict.h"

struct compared {
    const struct result *before; /* either may be nullptr */
    const struct result *after;
    struct change *changes;
    size_t change_count;
    enum verdict verdict;
    bool only_tail;     /* the verdict rests on means alone */
    double unseen_tail; /* if it passes: a cost on a smaller share of the calls may have been missed; or 0 */
    double noise;       /* the most that any of its changes has */
    const char *note;
    struct changed_functions functions; /* if it is slower or faster, and both sides have a profile */
};

#endif
