#include "format/output.h"

#include "format/result_view.h"
#include "sys/process.h"
#include "sys/storage.h"

static const struct format {
    const char *names[2];
    writer *write;
} formats[] = {
    {{"table", "txt"}, hwt_write_table},      {{"json", "jsonl"}, hwt_write_json},
    {{"yaml", "yml"}, hwt_write_yaml},        {{"csv", "csv"}, hwt_write_csv},
    {{"markdown", "md"}, hwt_write_markdown}, {{"html", "htm"}, hwt_write_html},
};

static const char *rank(void)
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

const char *hwt_expand_path(struct pool *pool, const char *pattern, int pid)
{
    const char *path = "";
    for (const char *mark = strchr(pattern, '%'); mark && strlen(path) < PATH_MAX;
         mark = strchr(pattern, '%')) {
        const char *value = "%";
        if (mark[1] == 'p')
            value = hwt_pool_text(pool, "%d", pid);
        else if (mark[1] == 'h')
            value = hwt_sys_machine(pool).host;
        else if (mark[1] == 'r')
            value = rank();
        path = hwt_pool_text(pool, "%s%.*s%s", path, (int)(mark - pattern), pattern, value);
        pattern = mark + 1 + (mark[1] && strchr("phr%", mark[1]));
    }
    return hwt_pool_text(pool, "%s%s", path, pattern);
}

int hwt_choose_format(const char *name, writer **write, hwtally_error *error)
{
    for (const struct format *format = formats; format < formats + LENGTH(formats); format++) {
        if (hwt_word_index(name, format->names, LENGTH(format->names)) >= 0) {
            *write = format->write;
            return 0;
        }
    }
    return FAIL(error, EINVAL, "unknown format '%.40s'; use " FORMAT_NAMES, name);
}

writer *hwt_output_writer(const struct output *output)
{
    writer *write = output->write;
    const char *ending = output->path ? strrchr(output->path, '.') : NULL;
    if (!write && ending)
        hwt_choose_format(ending + 1, &write, NULL);
    return write ? write : hwt_write_table;
}

const char *hwt_format_name(writer *write)
{
    const struct format *format = formats + LENGTH(formats) - 1;
    while (format > formats && format->write != write)
        format--;
    return format->names[0];
}

static int explain(const struct output *output, int result, hwtally_error *error)
{
    if (result == 0)
        return 0;
    return FAIL(error, -result, "cannot write %.400s: %s",
                hwt_output_is_file(output) ? output->path : "the report", strerror(-result));
}

int hwt_output_check(const struct output *output, hwtally_error *error)
{
    return explain(output, hwt_output_is_file(output) ? hwt_sys_check_writable(output->path) : 0, error);
}

int hwt_output_write(const struct output *output, const struct view *view, hwtally_error *error)
{
    writer *write = hwt_output_writer(output);
    return explain(output,
                   hwt_output_is_file(output) ? hwt_write_to_file(write, view, output->path, &output->clash)
                                              : hwt_write_to_stream(write, view, output->stream),
                   error);
}

int hwt_complain(const hwtally_error *error, int status)
{
    char message[sizeof error->message + 16];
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
    writer *write = NULL;
    int result = hwt_choose_format(format ? format : "table", &write, NULL);
    return result < 0 ? result : hwt_print_set(counters, stream, write, hwt_result_view);
}
