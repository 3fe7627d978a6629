/* Writing the report of `hwtally stat`, or with -I its stream of reports. */
#ifndef HWT_CLI_STAT_OUTPUT_H
#define HWT_CLI_STAT_OUTPUT_H

#include "format/output.h"
#include "result/document.h"
#include "stat_request.h"

/* Set `request` and `destination`, and zero the rest. A failure is printed on stderr when it happens. */
struct stat_output {
    const struct stat_request *request;
    struct output destination;
    uint64_t intervals_written;
    bool owns_stream;
    bool has_failed;
};

void stat_output_write(struct stat_output *output, const struct document *document);

/* False after a failure, and once --interval-count is reached. */
bool stat_output_wants_interval(const struct stat_output *output);
/* Call it before each interval is taken: it opens the file for the first. False if no more are wanted. */
bool stat_output_begin_interval(struct stat_output *output);
void stat_output_write_interval(struct stat_output *output, struct document *document);

void stat_output_close(struct stat_output *output);

#endif
