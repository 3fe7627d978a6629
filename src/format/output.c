/* The table of output formats, and the choice of a format and a destination for a report. */
#include "format/output.h"

#include "format/result_view.h"
#include "sys/process.h"
#include "sys/storage.h"

/* A row for each format. Either of its two names selects it, as an option or as a file's ending. */
static const struct format {
    const char *name;
    const char *other_name;
    writer *write;
} formats[] = {
    {"table", "txt", hwt_write_table},      {"json", "jsonl", hwt_write_json},
    {"yaml", "yml", hwt_write_yaml},        {"csv", "csv", hwt_write_csv},
    {"markdown", "md", hwt_write_markdown}, {"html", "htm", hwt_write_html},
};

/* This process's rank in an MPI or Slurm job, or "0". */
static const char *job_rank(void)
{
    static const char *const variables[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK",
                                            "MV2_COMM_WORLD_RANK", "SLURM_PROCID"};

    for (size_t i = 0; i < LENGTH(variables); i++) {
        const char *value = hwt_sys_environment(variables[i]);
        if (value && hwt_made_of(value, "0123456789"))
            return value;
    }
    return "0";
}

/* What "%" and this letter stand for, or nullptr if they are no placeholder. */
static const char *placeholder_value(struct pool *pool, char letter, int pid)
{
    switch (letter) {
    case 'p':
        return hwt_pool_text(pool, "%d", pid);
    case 'h':
        return hwt_sys_machine(pool).host;
    case 'r':
        return job_rank();
    case '%':
        return "%";
    default:
        return nullptr;
    }
}

const char *hwt_expand_path(struct pool *pool, const char *pattern, int pid)
{
    const char *path = "";

    while (strlen(path) < PATH_MAX) {
        const char *percent = strchr(pattern, '%');
        if (!percent)
            break;

        const char *value = placeholder_value(pool, percent[1], pid);
        path = hwt_pool_text(pool, "%s%.*s%s", path, (int)(percent - pattern), pattern, value ? value : "%");
        pattern = value ? percent + 2 : percent + 1;
    }

    return hwt_pool_text(pool, "%s%s", path, pattern);
}

int hwt_choose_format(const char *name, writer **write, hwtally_error *error)
{
    for (const struct format *format = formats; format < formats + LENGTH(formats); format++) {
        if (hwt_same_word(name, format->name) || hwt_same_word(name, format->other_name)) {
            *write = format->write;
            return 0;
        }
    }
    return FAIL(error, EINVAL, "unknown format '%.40s'; use " FORMAT_NAMES, name);
}

writer *hwt_output_writer(const struct output *output)
{
    if (output->write)
        return output->write;

    writer *write = hwt_write_table;
    const char *dot = output->path ? strrchr(output->path, '.') : nullptr;
    if (dot)
        hwt_choose_format(dot + 1, &write, nullptr);
    return write;
}

const char *hwt_format_name(writer *write)
{
    for (const struct format *format = formats; format < formats + LENGTH(formats); format++)
        if (format->write == write)
            return format->name;
    return "table";
}

/* Passes on 0 or a negative errno, and for the latter fills in the error. */
static int explain_failure(const struct output *output, int result, hwtally_error *error)
{
    if (result == 0)
        return 0;

    const char *destination = hwt_output_is_file(output) ? output->path : "the report";
    return FAIL(error, -result, "cannot write %.400s: %s", destination, strerror(-result));
}

int hwt_output_check(const struct output *output, hwtally_error *error)
{
    if (!hwt_output_is_file(output))
        return 0;
    return explain_failure(output, hwt_sys_check_writable(output->path), error);
}

int hwt_output_write(const struct output *output, const struct view *view, hwtally_error *error)
{
    writer *write = hwt_output_writer(output);

    int result;
    if (hwt_output_is_file(output))
        result = hwt_write_to_file(write, view, output->path, &output->clash);
    else
        result = hwt_write_to_stream(write, view, output->stream);
    return explain_failure(output, result, error);
}

int hwt_complain(const hwtally_error *error, int status)
{
    char message[sizeof error->message + sizeof "hwtally: \n"];
    int length = snprintf(message, sizeof message, "hwtally: %s\n", error->message);
    hwt_sys_write_stream(stderr, message, (size_t)length);
    return status;
}

int hwt_output_deliver(const struct output *output, const struct view *view)
{
    hwtally_error error;
    int result = hwt_output_write(output, view, &error);
    if (result == 0)
        return 0;

    hwt_complain(&error, 0);
    if (hwt_output_is_file(output) && view->lay_out)
        hwt_write_to_stream(hwt_write_table, view, stderr);
    return result;
}

int hwtally_print_as(hwtally_counters *counters, FILE *stream, const char *format)
{
    writer *write = nullptr;
    int result = hwt_choose_format(format ? format : "table", &write, nullptr);
    if (result < 0)
        return result;

    return hwt_print_set(counters, stream, write, hwt_result_view);
}
