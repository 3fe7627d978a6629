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

struct relay {
    FILE *stream;
    int result;
};

static ssize_t pass_on(void *cookie, const char *bytes, size_t length)
{
    struct relay *relay = cookie;
    if (relay->result == 0)
        relay->result = hwt_sys_write_stream(relay->stream, bytes, length);
    return (ssize_t)length;
}

/* stderr has no buffer and may be shared with other processes, so all but a huge report goes out in one
 * piece.
 */
int hwt_write_to_stream(writer *write, const struct view *view, FILE *stream)
{
    const char *terminal = hwt_sys_environment("TERM");
    struct job job = {write, view,
                      hwt_sys_is_terminal(stream) && !hwt_sys_environment("NO_COLOR") &&
                          !(terminal && strcmp(terminal, "dumb") == 0)};
    enum { PIECE_SIZE = 64 << 10 };
    struct relay relay = {.stream = stream};
    char *buffer = malloc(PIECE_SIZE);
    FILE *buffered = buffer ? fopencookie(&relay, "w", (cookie_io_functions_t){.write = pass_on}) : NULL;
    int result = -ENOMEM;
    if (buffered) {
        setvbuf(buffered, buffer, _IOFBF, PIECE_SIZE);
        result = write_in_c_locale(buffered, &job);
        /* What is still in the buffer of a report that failed is of no use. */
        if (relay.result == 0)
            relay.result = result;
        fclose(buffered);
        result = relay.result;
    }
    free(buffer);
    return result;
}

int hwt_write_to_file(writer *write, const struct view *view, const char *path, const struct clash_rule *rule)
{
    return hwt_sys_write_file(path, rule, write_in_c_locale, &(struct job){write, view, false});
}
