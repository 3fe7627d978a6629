/* Runs a format's writer on a view: in the C locale, with colour if a terminal wants it, and into a stream or
 * a file. */
#include "format/view.h"

#include "sys/process.h"
#include "sys/storage.h"

#include <locale.h>
#include <stdlib.h>

struct job {
    writer *write;
    const struct view *view;
    bool colour;
};

int hwt_draw_page(const struct view *view, FILE *stream, page_drawer *draw, const void *context)
{
    struct page page = {.draw = draw, .stream = stream, .context = context};
    view->lay_out(view->subject, &page);
    hwt_page_draw(&page);
    return page.pool.failed ? -ENOMEM : 0;
}

static int write_in_c_locale(FILE *stream, const void *context)
{
    const struct job *job = context;
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return -ENOMEM;

    locale_t before = uselocale(plain);
    int result = job->write(job->view, stream, job->colour);
    uselocale(before);

    freelocale(plain);
    return result;
}

/* The stream behind a buffer of ours. After the first failure, nothing more is written to it. */
struct destination {
    FILE *stream;
    int result;
};

static ssize_t write_to_destination(void *cookie, const char *bytes, size_t length)
{
    struct destination *destination = cookie;
    if (destination->result == 0)
        destination->result = hwt_sys_write_stream(destination->stream, bytes, length);
    return (ssize_t)length;
}

static bool wants_colour(FILE *stream)
{
    if (!hwt_sys_is_terminal(stream) || hwt_sys_environment("NO_COLOR"))
        return false;

    const char *terminal = hwt_sys_environment("TERM");
    return !terminal || strcmp(terminal, "dumb") != 0;
}

/* stderr has no buffer, and other processes may be writing to it too. With a buffer of our own, all but a
 * huge report goes out in one write. */
int hwt_write_to_stream(writer *write, const struct view *view, FILE *stream)
{
    enum { BUFFER_SIZE = 64 * 1024 };
    struct job job = {.write = write, .view = view, .colour = wants_colour(stream)};
    struct destination destination = {.stream = stream};

    char *buffer = malloc(BUFFER_SIZE);
    if (!buffer)
        return -ENOMEM;
    FILE *buffered = fopencookie(&destination, "w", (cookie_io_functions_t){.write = write_to_destination});
    if (!buffered) {
        free(buffer);
        return -ENOMEM;
    }
    setvbuf(buffered, buffer, _IOFBF, BUFFER_SIZE);

    /* The writer's failure is recorded before the close, so that the rest of a broken report is dropped. */
    int result = write_in_c_locale(buffered, &job);
    if (destination.result == 0)
        destination.result = result;

    fclose(buffered);
    free(buffer);
    return destination.result;
}

int hwt_write_to_file(writer *write, const struct view *view, const char *path, const struct clash_rule *rule)
{
    struct job job = {.write = write, .view = view, .colour = false};
    return hwt_sys_write_file(path, rule, write_in_c_locale, &job);
}
