/* The bytes of a result file, one buffer at a time. */
#ifndef HWT_CLI_LOAD_INPUT_H
#define HWT_CLI_LOAD_INPUT_H

#include "base/compiler.h"

#include <stdio.h>

enum { LARGEST_RESULT_FILE = 1 << 30, INPUT_BUFFER_SIZE = 64 << 10 };

/* Set `stream`, and zero the rest. A parser consumes bytes by moving `next`. */
struct input {
    FILE *stream;
    char buffer[INPUT_BUFFER_SIZE]; /* has a '\0' at `end` */
    size_t next;                    /* the bytes from here to `end` have not been parsed yet */
    size_t end;
    size_t earlier_bytes; /* in the buffers before this one, as for the lines */
    size_t earlier_lines;
    int read_error; /* a negative errno, or 0 */
};

/* Reads more if the buffer is used up. False at the end of the input, or if it cannot be read. */
bool hwt_input_fill(struct input *input);

/* Where the next byte is in the file: its offset, and its line counted from 1. */
size_t hwt_input_offset(const struct input *input);
size_t hwt_input_line(const struct input *input);

#endif
