/* Refilling the buffer, with the counts of bytes and lines that the size limit and the messages need. */
#include "load/input.h"

#include <errno.h>
#include <string.h>

static size_t count_lines(const char *bytes, size_t length)
{
    const char *end = bytes + length;
    size_t lines = 0;
    for (;;) {
        const char *newline = memchr(bytes, '\n', (size_t)(end - bytes));
        if (!newline)
            return lines;
        lines++;
        bytes = newline + 1;
    }
}

static int read_buffer(struct input *input)
{
    input->end = fread(input->buffer, 1, sizeof input->buffer - 1, input->stream);
    if (!ferror(input->stream))
        return 0;
    return errno ? -errno : -EIO;
}

bool hwt_input_fill(struct input *input)
{
    if (input->next < input->end)
        return true;

    input->earlier_bytes += input->end;
    input->earlier_lines += count_lines(input->buffer, input->end);
    input->next = 0;
    input->end = 0;

    if (input->earlier_bytes >= LARGEST_RESULT_FILE)
        input->read_error = -EFBIG;
    if (!input->read_error)
        input->read_error = read_buffer(input);
    input->buffer[input->end] = '\0';
    return input->end > 0;
}

size_t hwt_input_offset(const struct input *input)
{
    return input->earlier_bytes + input->next;
}

size_t hwt_input_line(const struct input *input)
{
    return input->earlier_lines + count_lines(input->buffer, input->next) + 1;
}
