/* Finding the vendor's names that are most like one that is unknown. Another tool's name for an event is
 * seldom a few letters away from libpfm4's, but it often has the same words, whole or shortened: perf's
 * ex_ret_brn_misp is RETIRED_BRANCH_INSTRUCTIONS_MISPREDICTED. */
#ifndef HWT_EVENT_SIMILAR_H
#define HWT_EVENT_SIMILAR_H

#include "base/text.h"

enum { MOST_SIMILAR_NAMES = 3, SIMILAR_NAME_SIZE = 100 };

/* Set `name`, zero the rest, and offer each candidate. */
struct similar {
    const char *name;
    int scores[MOST_SIMILAR_NAMES]; /* the best first; 0 for none */
    char best[MOST_SIMILAR_NAMES][SIMILAR_NAME_SIZE];
};

void hwt_similar_offer(struct similar *similar, const char *candidate);
/* The best candidates with commas between them, or nullptr if none shares a word with the name. */
const char *hwt_similar_names(struct pool *pool, const struct similar *similar);

#endif
