/* A progress bar on stderr, for work that comes in stages of equal weight. */
#ifndef HWT_CLI_PROGRESS_H
#define HWT_CLI_PROGRESS_H

#include "base/compiler.h"

/* Zero it, and keep the first three fields up to date. */
struct progress {
    size_t stage_count;
    size_t stages_done;
    const char *stage_name; /* shown if there are several */
    bool is_drawn;
    uint64_t drawn_ns;
};

/* The context is a struct progress. It may be called often, since it redraws only ten times a second. */
void hwt_progress_draw(void *context, double share_of_stage);
void hwt_progress_erase(const struct progress *progress);

#endif
