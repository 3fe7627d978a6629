/* Where a report goes, and in which format. */
#ifndef HWT_FORMAT_OUTPUT_H
#define HWT_FORMAT_OUTPUT_H

#include "format/view.h"

/* For help and messages. It must name every row of the table in output.c. */
#define FORMAT_NAMES "table, json, yaml, csv, markdown or html"

struct output {
    const char *path; /* nullptr or "-" for the stream */
    writer *write;    /* nullptr to go by the path's ending, and else to write a table */
    FILE *stream;
    struct clash_rule clash; /* zero replaces an old file */
};

static inline bool hwt_output_is_file(const struct output *output)
{
    return output->path && strcmp(output->path, "-") != 0;
}

/* True if each write replaces the last, as for a regular file. A stream, pipe or device is only added to. */
static inline bool hwt_output_is_replaced(const struct output *output)
{
    return hwt_output_is_file(output) && !hwt_sys_is_written_in_place(output->path);
}

/* Replaces %p by the pid, %h by the host, %r by the MPI or Slurm rank, and %% by %. */
const char *hwt_expand_path(struct pool *pool, const char *pattern, int pid);

/* Takes a format's name or its file ending, in any letter case. */
int hwt_choose_format(const char *name, writer **write, hwtally_error *error);
writer *hwt_output_writer(const struct output *output);
const char *hwt_format_name(writer *write);

/* Checks that the file can be written. Call it before measuring, so that a bad path does not cost a run. */
int hwt_output_check(const struct output *output, hwtally_error *error);
int hwt_output_write(const struct output *output, const struct view *view, hwtally_error *error);
/* hwt_output_write for results that cannot be measured again. It reports a failure on stderr, and if that was
 * a file's, it prints the results there too, as a table. */
int hwt_output_deliver(const struct output *output, const struct view *view);
/* Prints the message on stderr, and gives the status back. */
int hwt_complain(const hwtally_error *error, int status);

#endif
