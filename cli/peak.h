/* max-rss: the peak resident memory of a command's largest process. No counter has it, so a meter has this
 * beside its sets. */
#ifndef HWT_CLI_PEAK_H
#define HWT_CLI_PEAK_H

#include "run/options.h"
#include "sys/starter.h"

/* Zeroed, it is closed, and the functions below do nothing. */
struct peak_meter {
    struct starter starter;
    bool is_default_event;

    bool had_leftovers; /* an earlier command's processes were still there at the start */
    bool has_ended;
    bool is_partial;
    uint64_t bytes;
};

/* Opens it if the options name the peak, or with `by_default` if they name no events. It comes once the
 * command's arguments and environment are final, and before any events are parsed, while this process is
 * still small. */
void hwt_peak_open(struct peak_meter *peak, const struct options *options, bool by_default);
/* The list, which may be nullptr, with the peak added if it is a default event. */
const char *hwt_peak_add_by_default(const struct peak_meter *peak, struct pool *pool, const char *events);

/* Just before the command starts, and just after it has been reaped. */
void hwt_peak_start(struct peak_meter *peak);
void hwt_peak_end(struct peak_meter *peak);
/* Gives the result's figures of the peak their value, or none while the command is running. */
void hwt_peak_fill_in(const struct peak_meter *peak, struct result *result);

void hwt_peak_close(struct peak_meter *peak);

#endif
