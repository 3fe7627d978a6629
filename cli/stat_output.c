/* Chooses between hwtally's formats and perf's columns, and keeps a file open from one interval to the next
 * so that they can be watched as they come. */
#include "stat_output.h"

#include "format/result_view.h"
#include "perf_columns.h"
#include "sys/storage.h"

static void fail(struct stat_output *output, const hwtally_error *error)
{
    hwt_complain(error, EXIT_STAT_FAILED);
    output->has_failed = true;
}

static int write_as_perf_columns(const struct stat_output *output, const struct document *document)
{
    const struct stat_request *request = output->request;
    struct perf_columns columns = {.document = document, .separator = request->separator};
    if (!request->per_cpu)
        columns.cgroup = request->cgroups;

    struct output destination = output->destination;
    destination.write = hwt_write_perf_columns;
    return hwt_output_deliver(&destination, &(struct view){.subject = &columns});
}

static bool is_written_as_tables(const struct stat_output *output)
{
    writer *write = output->destination.write;
    return !output->request->separator && (write == hwt_write_table || write == hwt_write_markdown);
}

void stat_output_write(struct stat_output *output, const struct document *document)
{
    if (document->continues_stream && is_written_as_tables(output))
        fputc('\n', output->destination.stream);
    if (document->pool.failed) {
        fail(output, &(hwtally_error){ENOMEM, "out of memory"});
        return;
    }

    int result = 0;
    if (output->request->separator) {
        result = write_as_perf_columns(output, document);
    } else {
        struct view view = hwt_result_view(document);
        result = hwt_output_deliver(&output->destination, &view);
    }
    if (result < 0)
        output->has_failed = true;
}

bool stat_output_wants_interval(const struct stat_output *output)
{
    const struct stat_request *request = output->request;
    if (output->has_failed)
        return false;
    return !request->has_interval_count || output->intervals_written < request->interval_count;
}

/* Turns a destination that is a path into an open stream, in the format that the path's ending chose. */
static void open_stream(struct stat_output *output)
{
    struct output *destination = &output->destination;
    destination->write = hwt_output_writer(destination);
    if (!hwt_output_is_file(destination))
        return;

    int result = hwt_sys_open_stream(destination->path, &destination->stream);
    if (result < 0) {
        hwtally_error error;
        hwt_error_set(&error, -result, "cannot write %.400s: %s", destination->path, strerror(-result));
        fail(output, &error);
        return;
    }

    output->owns_stream = true;
    destination->path = nullptr;
}

bool stat_output_begin_interval(struct stat_output *output)
{
    /* The file is opened this late so that an old one stays until there is an interval to replace it. */
    if (output->intervals_written == 0 && !output->has_failed)
        open_stream(output);
    return stat_output_wants_interval(output);
}

void stat_output_write_interval(struct stat_output *output, struct document *document)
{
    document->continues_stream = output->intervals_written > 0;
    stat_output_write(output, document);
    output->intervals_written++;
}

void stat_output_close(struct stat_output *output)
{
    if (output->owns_stream)
        fclose(output->destination.stream);
}
