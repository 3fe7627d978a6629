/* A progress bar on stderr, if that is a terminal. */
#ifndef HWT_FORMAT_PROGRESS_H
#define HWT_FORMAT_PROGRESS_H

#include "base/compiler.h"

/* Zeroed, it draws nothing. Keep the first three fields up to date. */
struct progress {
    size_t job_count;
    size_t jobs_done;
    const char *label; /* may be nullptr */

    bool is_on;
    bool is_drawn;
    uint64_t drawn_ns;
};

void hwt_progress_turn_on(struct progress *progress);
/* `more` is how many jobs' worth are done besides the whole ones. It may be called often, since it redraws
 * only ten times a second. */
void hwt_progress_draw(struct progress *progress, double more);
/* Call it before writing anything else. */
void hwt_progress_erase(struct progress *progress);

#endif
